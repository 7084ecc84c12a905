package cli

import "mrtools/internal/expr/spec"

// Expressions makes the options --where, --set, --if, --var and --tz, in that order. They only keep their
// values, which package expr checks. The last two are brief.
func Expressions(o *spec.Options) []Option {
	addStep := func(isFilter bool) func(string) error {
		return func(text string) error {
			o.Steps = append(o.Steps, spec.Step{IsFilter: isFilter, Text: text})
			return nil
		}
	}
	return append([]Option{
		Strings(&o.Where, "--where TEST", "keep if FIELD OP VALUE; OP is = != == < <= > >= ~ !~"),
		Func("--set NAME=EXPR", "replace or add the field NAME", addStep(false)),
		Func("--if EXPR", "keep the records for which EXPR holds", addStep(true)),
	}, Briefly(
		Strings(&o.Vars, "--var NAME=TEXT", "a constant for expressions"),
		Name(&o.Zone, "--tz ZONE", "the zone of times that name none"),
	)...)
}
