package aggregate

import (
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

func placeExtreme(sign int) func(*Plan, Spec) printer {
	return func(p *Plan, spec Spec) printer {
		wrap := func(c numberCell) extremeCell { return extremeCell{c, sign, p.kindOf(c.input)} }
		return wrap(placeNumber(p, cellID{spec.Op, spec.Field}, func(c numberCell) cell { return wrap(c) })).print
	}
}

// extremeCell keeps the least number, if sign is -1, or the greatest. Its count stops at 1.
// It may keep a time instead (extremetimes.go).
type extremeCell struct {
	numberCell
	sign int
	kind *expr.OrderedKind
}

func (c extremeCell) add(s *Storage, rows []uint32, b *Batch) {
	if b.HoldsTimes(c.input) {
		c.addTimes(s, rows, b)
		return
	}
	cells, values := s.Rows.Bytes[8*c.at:], &b.Numbers[c.input]
	for i := 0; i < len(rows); i++ {
		if values.Wide == nil {
			i += skipNoBetter(cells, rows[i:], values.Units[i:], values.Scale, c.sign)
		}
		if i < len(rows) && !values.IsEmpty(i) {
			c.offer(State{s, int(rows[i])}, values.At(i))
		}
	}
}

// skipNoBetter returns how many units are, at a glance, no better than those of their cells.
//
//go:noinline
func skipNoBetter(cells []byte, rows []uint32, units []int64, scale, sign int) int {
	units = units[:len(rows)]
	filled, flip := 1<<scaleBits|uint64(scale), int64(sign>>1) // inverted numbers are in reverse order
	counts := cells[8:]
	for i, row := range rows {
		if memory.Word(counts, 8*int(row)) != filled || units[i]^flip > int64(memory.Word(cells, 8*int(row)))^flip {
			return i
		}
	}
	return len(rows)
}

func (c extremeCell) offer(state State, n decimal.Number) {
	best, count := c.get(state)
	if count == 0 || n.Compare(best) == c.sign {
		c.words(state)[1] |= 1 << scaleBits
		c.set(state, n)
		return
	}
	// Later numbers are likely to have this one's scale, and compare faster if the cell has it too.
	_, scale, _ := n.Small()
	if same, ok := best.AddSmall(decimal.New(0, scale)); ok {
		c.set(state, same)
	}
}

func (c extremeCell) merge(state State, src *Decoder, ordinal uint64) {
	switch count := src.Uvarint(); {
	case count == 0:
	case ordinal != 0 && !c.kind.Admit(count == holdsTime):
		src.refuse(ErrMixed)
	case count == holdsTime:
		c.mergeTime(state, src)
	default:
		c.offer(state, src.number(ordinal != 0))
	}
}

func (c extremeCell) encode(dst []byte, state State, portable bool) []byte {
	if stored := c.storedTime(state); stored != nil {
		return appendStoredTime(dst, stored)
	}
	return c.numberCell.encode(dst, state, portable)
}

func (c extremeCell) print(dst []byte, state State) []byte {
	if stored := c.storedTime(state); stored != nil {
		_, written := cutStoredTime(stored)
		return append(dst, written...)
	}
	return c.numberCell.print(dst, state)
}
