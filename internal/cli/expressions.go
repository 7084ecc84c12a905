package cli

import "mrtools/internal/expr/spec"

// Expressions makes the options --where, --set, --if, --check, --since, --until, --var and --tz, in that order. They only keep their
// values, which package expr checks. The last five are brief.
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
		Since(&o.Period),
		Until(&o.Period),
		Strings(&o.Vars, "--var NAME=TEXT", "a constant for expressions"),
		Name(&o.Zone, "--tz ZONE", "the zone of times that name none"),
	)...)
}

// Since makes the option --since.
func Since(p *spec.Period) Option {
	return Name(&p.Since, "--since T", "only records from the time T, or T ago, such as 15m")
}

// Until makes the option --until.
func Until(p *spec.Period) Option { return Name(&p.Until, "--until T", "only records before T") }

// PeriodField makes the options --time and --time-format, for a tool that needs them only for --since and --until.
func PeriodField(p *spec.Period) []Option {
	return Briefly(
		Name(&p.Field, "--time FIELD", "with --since or --until: the field with the time"),
		Name(&p.Format, "--time-format STRPTIME", "read that time in this format"),
	)
}
