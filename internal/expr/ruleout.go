package expr

import (
	"slices"

	"mrtools/internal/expr/spec"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Screen tells from the values of a few fields that no record with them can pass some options' filters.
// It is made without an input, since its purpose is that inputs are not opened.
type Screen struct {
	origin *record.Origin
	tests  []screenTest
}

// screenTest is a condition that every record must meet, and the fields on which alone it depends.
type screenTest struct {
	*Evaluator
	columns []int
}

// NewScreen returns nil if nothing can be ruled out: the options have no filter, a --check that must see every record,
// or a mistake, which comes up again with the input.
func NewScreen(o spec.Options, nulls record.Nulls) *Screen {
	s := &Screen{origin: &record.Origin{Format: record.TSV, Dialect: record.Dialect{Raw: true, Nulls: nulls}}}
	s.origin.DeclareKeyed(nil, true) // so that any name is a field
	o.Period = spec.Period{}
	p, err := Compile(o, s.origin)
	if err != nil || slices.ContainsFunc(o.Steps, func(step spec.Step) bool { return step.IsCheck }) {
		return nil
	}
	for _, a := range p.actions {
		if !a.isFilter {
			continue
		}
		for _, condition := range a.node.conjuncts() {
			if columns, onlyColumns := condition.columns(nil, map[*node]bool{}); onlyColumns && columns != nil {
				s.tests = append(s.tests, screenTest{p.newEvaluator([]action{{condition, true}}, nil), columns})
			}
		}
	}
	if s.tests == nil {
		return nil
	}
	return s
}

func (n *node) conjuncts() []*node {
	if n.control != and {
		return []*node{n}
	}
	return append(n.args[0].conjuncts(), n.args[1].conjuncts()...)
}

// RulesOut takes the fields that some records share, by their exact names. A test that finds one bad decides nothing.
func (s *Screen) RulesOut(fields map[string][]byte) bool {
	var line []byte
	for _, name := range s.origin.Names() {
		line = append(append(line, fields[name]...), '\t')
	}
	var table record.Table
	table.Scan(&record.Block{Origin: s.origin, Data: slices.Grow(append(line, '\n'), 2*memory.Padding)}, s.origin.Width())
	isUnknown := func(column int) bool { _, known := fields[s.origin.Column(column).Name]; return !known }
	return slices.ContainsFunc(s.tests, func(test screenTest) bool {
		if slices.ContainsFunc(test.columns, isUnknown) {
			return false
		}
		passed, _, fault := test.Run(&table, []uint32{0})
		return fault == nil && len(passed) == 0
	})
}
