package cli

import "mrtools/internal/expr/spec"

// Expressions makes the options --where, --set, --if, --check, --var and --tz, in that order. They only keep their
// values, which package expr checks. The last three are brief.
func Expressions(o *spec.Options) []Option {
	addStep := func(step spec.Step) func(string) error {
		return func(text string) error {
			step.Text = text
			o.Steps = append(o.Steps, step)
			return nil
		}
	}
	return append([]Option{
		Strings(&o.Where, "--where TEST", "keep if FIELD OP VALUE; OP is = != == < <= > >= ~ !~"),
		Func("--set NAME=EXPR", "replace or add the field NAME", addStep(spec.Step{})),
		Func("--if EXPR", "keep the records for which EXPR holds", addStep(spec.Step{IsFilter: true})),
	}, Briefly(
		Func("--check EXPR", "a record for which EXPR does not hold is bad input", addStep(spec.Step{IsCheck: true})),
		Strings(&o.Vars, "--var NAME=TEXT", "a constant for expressions"),
		Name(&o.Zone, "--tz ZONE", "the zone of times that name none"),
	)...)
}
