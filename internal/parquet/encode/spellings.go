package encode

import (
	"math/bits"
	"slices"

	"mrtools/internal/vector"
)

// spellings is how a column writes what look like numbers. They may be versions or codes, where 1.10 is not 1.1.
// Each mask has a bit for each count of decimals.
type spellings struct {
	matter  bool
	written uint64
	shorter uint64 // the counts that values would have without some of their last zeros
}

// holdsFractions reports whether a type stores a number with a point by its value alone.
func (t Type) holdsFractions() bool { return t.isOpen || t.class == floating }

// ruleOut reports whether a type could make one value of two texts, or would add zeros to a fraction where a double need not.
func (s spellings) ruleOut(t Type) bool {
	mayMerge, scalesDiffer := s.written&s.shorter != 0, bits.OnesCount64(s.written>>1) > 1
	addsZeros := scalesDiffer && t.isOpen && t.size == wordDigits
	return mayMerge && t.holdsFractions() || addsZeros
}

// noteSpellings returns the candidates that the spellings of some more values leave. A bare 0 goes with any.
func (c candidates) noteSpellings(fields *vector.Texts) candidates {
	if !c.spellings.matter || !slices.ContainsFunc(c.types, Type.holdsFractions) {
		return c
	}
	s := c.spellings
	for _, span := range fields.Spans {
		field := fields.Data[span.From:span.To]
		digits := len(field) // where the last run of them starts
		for digits > 0 && isDigit(field[digits-1]) {
			digits--
		}
		switch {
		case digits > 0 && field[digits-1] == '.':
			const most = 63
			decimals, needed := len(field)-digits, len(field)-digits
			for needed > 0 && field[digits+needed-1] == '0' {
				needed--
			}
			s.written |= 1 << min(decimals, most)
			s.shorter |= 1<<min(decimals, most) - 1<<min(needed, most)
		case digits == 0 && len(field) > 0 && string(field) != "0", digits == 1 && field[0] == '-':
			s.written |= 1
		}
	}
	c.spellings = s
	return c.merge(c)
}
