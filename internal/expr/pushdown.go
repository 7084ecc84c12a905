package expr

import (
	"slices"
	"time"

	"mrtools/internal/record"
	"mrtools/internal/vector"
	"mrtools/internal/window"
)

// TakeConditions removes the first filters, as far as they depend on columns alone, and returns them for a columnar
// reader to apply. It stops at an option that may find bad input, which must see the rows that they would drop.
func (p *Program) TakeConditions() (conditions []record.Condition) {
	for len(p.actions) > 0 {
		first := p.actions[0]
		columns, onlyColumns := first.node.columns(nil, map[*node]bool{})
		switch {
		case first.isFilter && first.node.control == and:
			p.actions = slices.Replace(p.actions, 0, 1, action{first.node.args[0], true}, action{first.node.args[1], true})
			continue
		case first.isFilter && onlyColumns:
			conditions = append(conditions, record.Condition{Columns: columns, AnyOf: p.alternatives(first.node), NewTest: p.newTest(first)})
		case first.isFilter || !first.node.isConstant:
			return conditions
		}
		p.actions = p.actions[1:]
	}
	return conditions
}

// LeavesRecordsAlone reports whether no option tests or evaluates anything, and times are read in UTC.
func (p *Program) LeavesRecordsAlone() bool { return len(p.actions) == 0 && p.zone == time.UTC }

// columns adds those that a node depends on, and reports whether it depends on nothing else.
func (n *node) columns(found []int, seen map[*node]bool) (_ []int, onlyColumns bool) {
	switch {
	case seen[n] || n.isConstant:
		return found, true
	case n.isStoredText():
		found = append(found, n.column)
	case len(n.args) == 0:
		return found, false
	}
	seen[n], onlyColumns = true, true
	for i := 0; i < len(n.args) && onlyColumns; i++ {
		found, onlyColumns = n.args[i].columns(found, seen)
	}
	return found, onlyColumns
}

func (n *node) isStoredText() bool { return n.isColumn && len(n.args) == 0 }

func (n *node) isStoredNumber() bool { return n.name == readNumbersName && n.args[0].isStoredText() }

// alternatives returns the comparisons of which a test needs any one, or nil if it is not made of such.
func (p *Program) alternatives(test *node) (all []record.Comparison) {
	if test.control == or {
		left, right := p.alternatives(test.args[0]), p.alternatives(test.args[1])
		if left == nil || right == nil {
			return nil
		}
		return append(left, right...)
	}
	comparisons := test.anyOf
	if comparisons == nil {
		comparisons = []*comparison{test.comparison}
	}
	for _, c := range comparisons {
		described := p.describe(c)
		if described == nil {
			return nil
		}
		all = append(all, *described)
	}
	return all
}

// describe returns nil unless stored values can be compared in the place of texts.
func (p *Program) describe(c *comparison) *record.Comparison {
	if c == nil || len(p.origin.Nulls.Texts) > 0 {
		return nil
	}
	described := &record.Comparison{Less: c.holds&less != 0, Equal: c.holds&equal != 0, Greater: c.holds&greater != 0}
	switch c.as {
	case asNumbers:
		described.As, described.Number = record.AsNumbers, c.constant.number
	case asBytes:
		described.As, described.Text = record.AsBytes, c.constant.text
	case asTimes:
		bound, err := p.newComparedTimes().readBound(c.constant.text)
		if err != nil || p.zone == window.UnknownZone {
			return nil
		}
		described.As, described.Local = record.AsTimes, p.zone != time.UTC
		described.Number = seconds(bound)
	}
	return described
}

func (p *Program) newTest(filter action) func() record.Test {
	return func() record.Test {
		e := p.newEvaluator([]action{filter}, nil)
		var table record.Table
		var passed []uint32
		return func(block *record.Block, rows []uint32) (_ []uint32, err error) {
			table.Block, passed = block, passed[:0]
			for len(rows) > 0 {
				var kept []uint32
				kept, rows, err = e.Run(&table, rows)
				passed = append(passed, kept...)
			}
			return passed, err
		}
	}
}

// ExpectVectors lets the evaluators that are made from now on run on a table whose block has Vectors.
func (p *Program) ExpectVectors() { p.expectsVectors, p.exactWidth = true, false }

// startStored returns the step of a column's texts or numbers, which a block with Vectors gives as they are.
func startStored(s *step) func() {
	var store vector.Store
	column := s.node.column
	readTexts := func(into *step) {
		if source := s.table.Block.Vectors; source != nil {
			into.out.texts = source.Texts(column, s.scope.rows, &store)
		} else {
			readColumn(into)
		}
	}
	if s.node.isStoredText() {
		return func() { readTexts(s) }
	}
	texts := &step{Evaluator: s.Evaluator, node: s.node.args[0], scope: s.scope}
	column, s.in = texts.node.column, []*result{&texts.out}
	return func() {
		if source := s.table.Block.Vectors; source != nil {
			var ok bool
			if s.out.numbers, ok = source.Numbers(column, s.scope.rows, &store); ok {
				return
			}
		}
		readTexts(texts)
		readNumbers(s)
	}
}
