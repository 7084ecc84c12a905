package aggregate

import (
	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

func placeExtreme(sign int) func(*Plan, Spec) printer {
	return func(p *Plan, spec Spec) printer {
		c := placeNumber(p, cellID{spec.Op, spec.Field}, func(c numberCell) cell { return extremeCell{c, sign} })
		return c.print
	}
}

// extremeCell keeps the least number, if sign is -1, or the greatest. Its count stops at 1.
type extremeCell struct {
	numberCell
	sign int
}

func (c extremeCell) add(s *Storage, rows []uint32, b *Batch) {
	cells, values := s.Rows.Bytes[8*c.at:], &b.Numbers[c.input]
	for i := 0; i < len(rows); i++ {
		if values.Wide == nil {
			i += skipNoBetter(cells, rows[i:], values.Units[i:], values.Scale, c.sign)
		}
		if i < len(rows) && !IsEmpty(values.Empty, i) {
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
	if count := src.Uvarint(); count > 0 {
		c.offer(state, src.number(ordinal != 0))
	}
}
