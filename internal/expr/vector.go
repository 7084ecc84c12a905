package expr

import (
	"math/bits"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// The columns of values that go in and come out.
type (
	Numbers = vector.Numbers
	Texts   = vector.Texts
	Span    = vector.Span
)

const (
	maxScale = 18
	maxBound = 1 << 62 // two bounds below it can be added
)

// result is the values of a node, in its form. They may lie in the store of another step.
type result struct {
	numbers Numbers
	texts   Texts
	tests   []uint8 // 1 or 0
}

// store is the memory in which a step makes its values.
type store struct {
	units []int64
	wide  []decimal.Number
	empty []bool
	data  []byte
	spans []Span
	tests []uint8
}

func (s *step) newTests() []uint8 {
	s.out.tests = vector.Resize(&s.store.tests, len(s.scope.rows))
	return s.out.tests
}

func (s *step) newUnits(scale int, bound uint64) []int64 {
	s.out.numbers = Numbers{Units: vector.Resize(&s.store.units, len(s.scope.rows)), Scale: scale, Bound: bound}
	return s.out.numbers.Units
}

func (s *step) newWide() []decimal.Number {
	s.out.numbers = Numbers{Wide: vector.Resize(&s.store.wide, len(s.scope.rows))}
	return s.out.numbers.Wide
}

// empties returns the marks of the empty numbers, for the step to add to.
func (s *step) empties() []bool {
	if s.out.numbers.Empty == nil {
		s.out.numbers.Empty = vector.Resize(&s.store.empty, len(s.scope.rows))
		clear(s.out.numbers.Empty)
	}
	return s.out.numbers.Empty
}

// inheritEmpty makes units empty wherever an argument's are.
func (s *step) inheritEmpty() {
	for _, in := range s.in {
		if in.numbers.Empty == nil {
			continue
		}
		empty, units := s.empties(), s.out.numbers.Units
		for i, isEmpty := range in.numbers.Empty {
			empty[i] = bit(empty[i])|bit(isEmpty) != 0
			units[i] &= int64(bit(isEmpty)) - 1
		}
	}
}

// narrow turns the step's wide numbers into units, if they fit at one scale.
func (s *step) narrow() {
	wide, common := s.out.numbers.Wide, 0
	for _, number := range wide {
		_, scale, small := number.Small()
		if !small || scale > maxScale {
			return
		}
		common = max(common, scale)
	}
	out, bound := vector.Resize(&s.store.units, len(wide)), uint64(0)
	for i, number := range wide {
		units, scale, _ := number.Small()
		factor := decimal.Power(common - scale)
		size, ok := boundOfProduct(magnitude(units), uint64(factor))
		if !ok {
			return
		}
		out[i], bound = units*factor, bound|size
	}
	s.out.numbers = Numbers{Units: out, Scale: common, Bound: bound, Empty: s.out.numbers.Empty}
}

func magnitude(units int64) uint64 { return uint64(max(units, -units)) }

func boundOfProduct(a, b uint64) (bound uint64, ok bool) {
	high, low := bits.Mul64(a, b)
	return low, high == 0 && low < maxBound
}

// alignment brings two vectors of units to one scale.
type alignment struct {
	scale   int
	factors [2]int64
	bounds  [2]uint64
}

func align(a, b *Numbers) (common alignment, ok bool) {
	common.scale = max(a.Scale, b.Scale)
	for side, n := range [...]*Numbers{a, b} {
		common.factors[side] = decimal.Power(common.scale - n.Scale)
		if common.bounds[side], ok = boundOfProduct(n.Bound, uint64(common.factors[side])); !ok || n.Wide != nil {
			return common, false
		}
	}
	return common, true
}

// newSpans returns the spans of texts that are parts of others.
func (s *step) newSpans(data []byte) []Span {
	s.out.texts = Texts{Data: data, Spans: vector.Resize(&s.store.spans, len(s.scope.rows))}
	return s.out.texts.Spans
}

// newTexts returns a buffer to append texts to, and their spans. endTexts takes the buffer back.
func (s *step) newTexts() ([]byte, []Span) { return s.store.data[:0], s.newSpans(nil) }

func (s *step) endTexts(data []byte) {
	s.room -= len(data)
	s.endUncounted(data)
}

func (s *step) endUncounted(data []byte) {
	s.store.data = padded(data)
	s.out.texts.Data = s.store.data
}

// spendOn takes room for a copy of some texts, and reports whether there was enough.
func (s *step) spendOn(texts *Texts) bool {
	if s.node.form == textForm {
		s.room -= texts.Size()
	}
	return s.room >= 0
}

func padded(data []byte) []byte { return slices.Grow(data, memory.Padding) }
