package aggregate

import (
	"math"

	"mrtools/internal/decimal"
	"mrtools/internal/vector"
)

// oneRowCell is a cell that can take a whole batch into one state, and keep its work in registers meanwhile.
type oneRowCell interface {
	// addAll reports whether it has.
	addAll(state State, b *Batch) bool
}

// AddToOneRow is AddToCells for a batch whose records all go to one row.
func (p *Plan) AddToOneRow(s *Storage, row uint32, b *Batch) {
	s.sameRow = s.sameRow[:0]
	for _, c := range p.cells {
		if whole, ok := c.(oneRowCell); ok && whole.addAll(s.State(row), b) {
			continue
		}
		for len(s.sameRow) < len(b.Rows) {
			s.sameRow = append(s.sameRow, row)
		}
		c.add(s, s.sameRow, b)
	}
}

func (c countCell) addAll(state State, b *Batch) bool {
	*state.Word(c.at) += uint64(len(b.Rows))
	return true
}

func (tallyCell) addAll(State, *Batch) bool { return true }

func (c sumCell) addAll(state State, b *Batch) bool {
	values := &b.Numbers[c.input]
	if values.Wide != nil || values.Bound > math.MaxInt64/uint64(len(b.Rows)) {
		return false
	}
	if count := len(b.Rows) - values.CountEmpty(); count > 0 { // an empty number is 0
		c.includeProduct(state, vector.TotalsOf(values.Units[:len(b.Rows)]).Sum, 1, values.Scale, uint64(count))
	}
	return true
}

func (squaresCell) addAll(State, *Batch) bool { return false }

func (c extremeCell) addAll(state State, b *Batch) bool {
	values := &b.Numbers[c.input]
	if values.Wide != nil || values.Empty != nil || b.HoldsTimes(c.input) {
		return false
	}
	totals := vector.TotalsOf(values.Units[:len(b.Rows)])
	best := totals.Greatest
	if c.sign < 0 {
		best = totals.Least
	}
	c.offer(state, decimal.New(best, values.Scale))
	return true
}
