package expr

import (
	"cmp"
	"slices"

	"mrtools/internal/expr/spec"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Names returns the names of an input's columns that the options use, and then some expressions and lists of fields.
// Those of --set and --var are not among them. It returns nil if there is a mistake, which Check reports.
func Names(o spec.Options, expressions []string, lists ...string) []string {
	if !o.Period.IsZero() {
		lists = append(lists, cmp.Or(o.Period.Field, "time"))
	}
	o.Steps, o.Period = slices.Clone(o.Steps), spec.Period{}
	for _, text := range expressions {
		o.Steps = append(o.Steps, spec.Step{Text: "${ }=" + text})
	}
	p, err := Compile(o, &record.Origin{Format: record.TSV})
	if err != nil {
		return nil
	}
	return p.Names(lists...)
}

// Names is that function for a program that has been compiled with no input.
func (p *Program) Names(lists ...string) []string {
	for _, list := range lists {
		_, _ = p.ParseList(list) // a mistake comes up again with the input
	}
	return slices.DeleteFunc(slices.Clone(p.unknown), schema.IsNumeric)
}
