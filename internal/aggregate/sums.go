package aggregate

import (
	"encoding/binary"

	"mrtools/internal/decimal"
	"mrtools/internal/vector"
)

func placeSum(p *Plan, spec Spec) printer  { return sumOf(p, spec.Field).print }
func placeMean(p *Plan, spec Spec) printer { return sumOf(p, spec.Field).printMean }

func placeDeviation(p *Plan, spec Spec) printer {
	sum := sumOf(p, spec.Field)
	squares := placeNumber(p, cellID{"squares", spec.Field}, func(c numberCell) cell { return squaresCell{sumCell{c}} })
	return deviation{sum, squares}.print
}

func sumOf(p *Plan, field string) numberCell {
	return placeNumber(p, cellID{"sum", field}, func(c numberCell) cell { return sumCell{c} })
}

func (c numberCell) printMean(dst []byte, state State) []byte {
	if sum, count := c.get(state); count > 0 {
		return sum.Div(int64(count)).Append(dst)
	}
	return dst
}

type sumCell struct{ numberCell }

func (c sumCell) add(s *Storage, rows []uint32, b *Batch) {
	c.prefetchLongs(s, rows)
	values := &b.Numbers[c.input]
	if values.Wide == nil {
		c.addUnits(s, rows, values.Units, values.Scale, values.Empty)
		return
	}
	for i, row := range rows {
		if !values.IsEmpty(i) {
			c.include(State{s, int(row)}, values.Wide[i], 1)
		}
	}
}

func (c sumCell) addUnits(s *Storage, rows []uint32, units []int64, scale int, empty []bool) {
	if empty != nil {
		rows, units = s.dropEmpty(rows, units, empty)
	}
	words := s.Rows.Words[c.at:]
	for i := 0; i < len(rows); i++ {
		i += addSmall(words, rows[i:], units[i:], scale)
		if i < len(rows) {
			c.includeProduct(State{s, int(rows[i])}, units[i], 1, scale, 1)
		}
	}
}

// dropEmpty has no branch, which empty numbers here and there would mispredict.
func (s *Storage) dropEmpty(rows []uint32, units []int64, empty []bool) ([]uint32, []int64) {
	keptRows := vector.Resize(&s.filled.rows, len(rows))
	keptUnits := vector.Resize(&s.filled.units, len(rows))
	kept := 0
	for i, row := range rows {
		keptRows[kept], keptUnits[kept] = row, units[i]
		if !empty[i] {
			kept++
		}
	}
	return keptRows[:kept], keptUnits[:kept]
}

// addSmall adds units until it meets a cell of another scale, or one that would overflow, and returns how
// many it has added. With no call in it, the loop keeps all that it needs in registers.
func addSmall(words []uint64, rows []uint32, units []int64, scale int) int {
	units = units[:len(rows)]
	for i, row := range rows {
		at := int(row)
		counted, before := words[at+1], int64(words[at])
		sum := before + units[i]
		if uint16(counted) != uint16(scale) {
			if counted != 0 {
				return i
			}
			counted = uint64(scale) // it is new, so any scale will do
		}
		if (sum^before)&(sum^units[i]) < 0 {
			return i
		}
		words[at], words[at+1] = uint64(sum), counted+1<<scaleBits
	}
	return len(rows)
}

// include adds n, the sum of so many values.
func (c sumCell) include(state State, n decimal.Number, count uint64) {
	if units, scale, small := n.Small(); small {
		c.includeProduct(state, units, 1, scale, count)
		return
	}
	c.words(state)[1] += count << scaleBits
	c.addWide(state, n)
}

// includeProduct is include for a × b / 10^scale.
func (c sumCell) includeProduct(state State, a, b int64, scale int, count uint64) {
	words := c.words(state)
	words[1] += count << scaleBits
	switch own := words[1] & wideScale; {
	case own == longScale && state.long(words[0]).AddProduct(a, b, int(uint16(words[0]))-scale):
		return
	case own < longScale:
		product, productFits := decimal.MulUnits(a, b)
		if sum, sumScale, fits := decimal.AddUnits(int64(words[0]), int(own), product, scale); fits && productFits {
			words[0], words[1] = uint64(sum), words[1]&^wideScale|uint64(sumScale)
			return
		}
	}
	var product decimal.Long
	product.AddProduct(a, b, 0)
	c.addLong(state, &product, scale)
}

// addLong adds term / 10^scale, and may change term.
func (c sumCell) addLong(state State, term *decimal.Long, scale int) {
	words := c.words(state)
	if own := words[1] & wideScale; own < longScale {
		units := int64(words[0])
		words[0] = uint64(state.Extras.Allocate(longSize)/8)<<roomBits | own
		words[1] = words[1]&^wideScale | longScale
		state.long(words[0]).AddProduct(units, 1, 0)
	}
	if words[1]&wideScale == longScale {
		sum, own := state.long(words[0]), int(uint16(words[0]))
		if own < scale && sum.Shift(scale-own) {
			words[0], own = words[0]+uint64(scale-own), scale
		} else if scale < own && term.Shift(own-scale) {
			scale = own
		}
		if own == scale && sum.Add(term) {
			return
		}
	}
	c.addWide(state, term.Number(scale))
}

// addWide adds n to the number, which it first moves to a total unless it is in one.
func (c sumCell) addWide(state State, n decimal.Number) {
	words := c.words(state)
	if words[1]&wideScale != wideScale {
		before, _ := c.get(state)
		c.setWide(state, state.adder.Add(nil, before))
	}
	c.setWide(state, state.adder.Add(state.total(words[0]), n))
}

func (c sumCell) merge(state State, src *Decoder, ordinal uint64) {
	count := src.Uvarint()
	switch {
	case count == 0:
	case ordinal == 0 && src.Rest[0] == longForm:
		var term decimal.Long
		for i := range term {
			term[i] = binary.LittleEndian.Uint64(src.Rest[3+8*i:])
		}
		c.words(state)[1] += count << scaleBits
		c.addLong(state, &term, int(binary.LittleEndian.Uint16(src.Rest[1:])))
		src.Rest = src.Rest[3+longSize:]
	case ordinal == 0 && src.Rest[0] < longForm && c.words(state)[1] == 0:
		units, scale := src.smallNumber()
		*c.words(state) = [numberWords]uint64{uint64(units), count<<scaleBits | uint64(scale)}
	default:
		c.include(state, src.number(ordinal != 0), count)
	}
}

// squaresCell sums the squares of the values.
type squaresCell struct{ sumCell }

func (c squaresCell) add(s *Storage, rows []uint32, b *Batch) {
	c.prefetchLongs(s, rows)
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
		if values.IsEmpty(i) {
			continue
		}
		state, value := State{s, int(row)}, values.At(i)
		if units, scale, small := value.Small(); small {
			c.includeProduct(state, units, units, 2*scale, 1)
		} else {
			c.include(state, value.Mul(value), 1)
		}
	}
}

// deviation is the sample standard deviation. Its sums are exact, so their difference loses nothing.
type deviation struct{ sum, squares numberCell }

func (d deviation) print(dst []byte, state State) []byte {
	sum, count := d.sum.get(state)
	if count < 2 {
		return dst
	}
	squares, _ := d.squares.get(state)
	return decimal.Deviation(sum, squares, int64(count)).Append(dst)
}
