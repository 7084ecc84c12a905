package aggregate

import (
	"encoding/binary"
	"math/big"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

func layoutSum(p *Plan, spec Spec) column  { return column{print: placeSum(p, spec.Field).print} }
func layoutMean(p *Plan, spec Spec) column { return column{print: placeSum(p, spec.Field).printMean} }

func layoutDeviation(p *Plan, spec Spec) column {
	sum := placeSum(p, spec.Field)
	squares := placeNumber(p, cellID{"squares", spec.Field}, func(c numberCell) cell { return squaresCell{sumCell{c}} })
	return column{print: deviation{sum, squares}.print}
}

func placeSum(p *Plan, field string) numberCell {
	return placeNumber(p, cellID{"sum", field}, func(c numberCell) cell { return sumCell{c} })
}

func placeNumber(p *Plan, id cellID, wrap func(numberCell) cell) numberCell {
	input := indexOf(&p.NumberFields, id.field)
	return numberCell{p.place(id, numberWords, func(at int) cell { return wrap(numberCell{at, input}) }), input}
}

// numberCell holds a number, and how many values went into it. Its words are the units, and the count
// above the scale. Under wideScale the first word locates a decimal.Total: its offset, above its room.
type numberCell struct{ at, input int }

const (
	numberWords = 2
	scaleBits   = 16
	wideScale   = 1<<scaleBits - 1
	roomBits    = 16
)

func (c numberCell) words(state cellView) *[numberWords]uint64 {
	return (*[numberWords]uint64)(state.rows.words[state.row+c.at:])
}

// get returns the number, which is valid until the cell changes, and the count.
func (c numberCell) get(state cellView) (n decimal.Number, count uint64) {
	words := c.words(state)
	if scale := words[1] & wideScale; scale != wideScale {
		return decimal.New(int64(words[0]), int(scale)), words[1] >> scaleBits
	}
	return state.total(words[0]).Number(), words[1] >> scaleBits
}

// set replaces the number, and keeps the count.
func (c numberCell) set(state cellView, n decimal.Number) {
	words := c.words(state)
	if units, scale, small := n.Small(); small && words[1]&wideScale != wideScale {
		words[0], words[1] = uint64(units), words[1]&^wideScale|uint64(scale)
		return
	}
	c.setWide(state, state.adder.Add(nil, n))
}

func (s *storage) total(place uint64) decimal.Total {
	return memory.View[big.Word](s.extras.bytes[8*(place>>roomBits):][:8*uint16(place)])
}

func (c numberCell) setWide(state cellView, total decimal.Total) {
	words := c.words(state)
	if words[1]&wideScale != wideScale || len(total) > int(uint16(words[0])) {
		room := len(total) + 1
		words[0], words[1] = uint64(state.extras.allot(8*room)/8<<roomBits|room), words[1]|wideScale
	}
	copy(state.total(words[0]), total)
}

// addWide adds a × b to the number, which it first moves to a total unless it is in one.
func (c numberCell) addWide(state cellView, a, b decimal.Number) {
	words := c.words(state)
	if words[1]&wideScale != wideScale {
		small, _ := c.get(state)
		c.setWide(state, state.adder.Add(nil, small))
	}
	if total := state.total(words[0]); !total.AddInPlace(a, b) {
		c.setWide(state, state.adder.AddProduct(total, a, b))
	}
}

// prefetchTotals spares a wait for each wide number. Other cells make it fetch what nobody needs.
func (c numberCell) prefetchTotals(s *storage, rows []uint32) {
	if s.extras.used < heapArena {
		return
	}
	s.places = s.places[:0]
	for _, row := range rows {
		s.places = append(s.places, uint32(s.rows.words[int(row)+c.at]>>roomBits))
	}
	memory.Prefetch(s.extras.words, s.places, 0)
	memory.Prefetch(s.extras.words, s.places, 3)
}

func (c numberCell) encode(dst []byte, state cellView, portable bool) []byte {
	n, count := c.get(state)
	if dst = binary.AppendUvarint(dst, count); count == 0 {
		return dst
	}
	if portable {
		n = n.Trimmed()
	}
	return n.AppendBinary(dst)
}

func decodeNumber(src *decoder) (n decimal.Number, count uint64) {
	if count = src.uvarint(); count == 0 {
		return n, 0
	}
	var ok bool
	if n, src.rest, ok = decimal.CutBinary(src.rest); !ok {
		src.fail()
	}
	return n, count
}

func (c numberCell) print(dst []byte, state cellView) []byte {
	if n, count := c.get(state); count > 0 {
		return n.Append(dst)
	}
	return dst
}

func (c numberCell) printMean(dst []byte, state cellView) []byte {
	if sum, count := c.get(state); count > 0 {
		return sum.Div(int64(count)).Append(dst)
	}
	return dst
}

type sumCell struct{ numberCell }

func (c sumCell) add(s *storage, rows []uint32, b *Batch) {
	c.prefetchTotals(s, rows)
	values := &b.Numbers[c.input]
	if values.Wide == nil {
		c.addUnits(s, rows, values.Units, values.Scale, values.Empty)
		return
	}
	for i, row := range rows {
		if !isEmpty(values.Empty, i) {
			c.include(cellView{s, int(row)}, values.Wide[i], 1)
		}
	}
}

func (c sumCell) addUnits(s *storage, rows []uint32, units []int64, scale int, empty []bool) {
	words := s.rows.words[c.at:]
	for i := 0; i < len(rows); i++ {
		if empty == nil {
			i += addSmall(words, rows[i:], units[i:], scale)
		} else if empty[i] || addSmall(words, rows[i:i+1], units[i:], scale) > 0 {
			continue
		}
		if i < len(rows) {
			c.include(cellView{s, int(rows[i])}, decimal.New(units[i], scale), 1)
		}
	}
}

// addSmall adds units until it meets a cell of another scale, or one that would overflow, and returns how
// many it has added. With no call in it, the loop keeps all that it needs in registers.
func addSmall(words []uint64, rows []uint32, units []int64, scale int) int {
	units = units[:len(rows)]
	for i, row := range rows {
		cell := words[row:][:numberWords]
		before := int64(cell[0])
		sum := before + units[i]
		if cell[1] == 0 { // it is new, so any scale will do
			cell[1] = uint64(scale)
		}
		if uint16(cell[1]) != uint16(scale) || (sum^before)&(sum^units[i]) < 0 {
			return i
		}
		cell[0], cell[1] = uint64(sum), cell[1]+1<<scaleBits
	}
	return len(rows)
}

func (c sumCell) include(state cellView, n decimal.Number, count uint64) {
	words := c.words(state)
	words[1] += count << scaleBits
	if scale := words[1] & wideScale; scale != wideScale {
		if sum, ok := decimal.New(int64(words[0]), int(scale)).AddSmall(n); ok {
			c.set(state, sum)
			return
		}
	}
	c.addWide(state, n, decimal.New(1, 0))
}

func (c sumCell) merge(state cellView, src *decoder, _ uint64) {
	n, count := decodeNumber(src)
	c.include(state, n, count)
}

// squaresCell sums the squares of the values.
type squaresCell struct{ sumCell }

func (c squaresCell) add(s *storage, rows []uint32, b *Batch) {
	c.prefetchTotals(s, rows)
	values := &b.Numbers[c.input]
	if values.Wide == nil && values.Bound < 1<<31 {
		s.squares = s.squares[:0]
		for _, units := range values.Units {
			s.squares = append(s.squares, units*units)
		}
		c.addUnits(s, rows, s.squares, 2*values.Scale, values.Empty)
		return
	}
	for i, row := range rows {
		if isEmpty(values.Empty, i) {
			continue
		}
		state, value := cellView{s, int(row)}, values.At(i)
		if square, ok := value.MulSmall(value); ok {
			c.include(state, square, 1)
			continue
		}
		c.words(state)[1] += 1 << scaleBits
		c.addWide(state, value, value)
	}
}

// deviation is the sample standard deviation. Its sums are exact, so their difference loses nothing.
type deviation struct{ sum, squares numberCell }

func (d deviation) print(dst []byte, state cellView) []byte {
	sum, count := d.sum.get(state)
	if count < 2 {
		return dst
	}
	squares, _ := d.squares.get(state)
	n := decimal.New(int64(count), 0)
	spread := squares.Mul(n).Sub(sum.Mul(sum))
	if spread.Sign() <= 0 {
		return append(dst, '0')
	}
	return spread.RootOfRatio(n.Mul(decimal.New(int64(count)-1, 0))).Append(dst)
}
