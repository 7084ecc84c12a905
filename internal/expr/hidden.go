package expr

import (
	"bytes"
	"slices"

	"mrtools/internal/vector"
)

// Reset empties a column, and keeps its memory.
func (c *Column) Reset() {
	*c = Column{Texts: Texts{Data: c.Texts.Data[:0], Spans: c.Texts.Spans[:0]}, Numbers: c.Numbers[:0], Empty: c.Empty[:0]}
}

func withLength[T any](values []T, length int) []T {
	return slices.Grow(values, max(0, length-len(values)))[:length]
}

// storeNumbers sets some rows of a column that has so many.
func (c *Column) storeNumbers(numbers *Numbers, rows []uint32, length int) {
	c.Numbers, c.Empty = withLength(c.Numbers, length), withLength(c.Empty, length)
	for i, row := range rows {
		c.Numbers[row], c.Empty[row] = numbers.At(i), numbers.IsEmpty(i)
	}
}

// storeTexts keeps one copy of a long text that neighbours share.
func (c *Column) storeTexts(texts *Texts, rows []uint32, length int) {
	const long = 256
	data, spans := c.Texts.Data, withLength(c.Texts.Spans, length)
	var last Span
	for i, row := range rows {
		span := texts.Spans[i]
		if span.To-span.From < long || !bytes.Equal(texts.At(i), data[last.From:last.To]) {
			last.From = uint32(len(data))
			data = vector.AppendSpan(data, texts.Data, span)
			last.To = uint32(len(data))
		}
		spans[row] = last
	}
	c.Texts = Texts{Data: padded(data), Spans: spans}
}

// Gatherer makes vectors of some rows of columns.
type Gatherer struct {
	step  step
	scope scope
}

// Numbers is valid until the next call. There may be up to BatchRows rows.
func (g *Gatherer) Numbers(c *Column, rows []uint32) *Numbers {
	g.scope.rows, g.step.scope = rows, &g.scope
	c.loadNumbers(&g.step)
	return &g.step.out.numbers
}

// Texts is like Numbers.
func (g *Gatherer) Texts(c *Column, rows []uint32) *Texts {
	g.scope.rows, g.step.scope = rows, &g.scope
	c.loadTexts(&g.step)
	return &g.step.out.texts
}

func (c *Column) loadTexts(s *step) {
	out := s.newSpans(c.Texts.Data)
	for i, row := range s.scope.rows {
		out[i] = c.Texts.Spans[row]
	}
}

func (c *Column) loadNumbers(s *step) {
	rows := s.scope.rows
	if !c.loadUnits(s) {
		out := s.newWide()
		for i, row := range rows {
			out[i] = c.Numbers[row]
		}
		s.narrow()
	}
	for i, row := range rows {
		if c.Empty[row] {
			s.empties()[i] = true
		}
	}
}

// loadUnits is the fast path, for small numbers of one scale. A zero goes with any.
func (c *Column) loadUnits(s *step) bool {
	out, common, bound := s.newUnits(0, 0), -1, uint64(0)
	for i, row := range s.scope.rows {
		units, scale, small := c.Numbers[row].Small()
		if scale != common && units != 0 || !small {
			if common >= 0 || !small {
				return false
			}
			common = scale
		}
		out[i], bound = units, bound|magnitude(units)
	}
	s.out.numbers.Scale, s.out.numbers.Bound = max(common, 0), bound
	return common <= maxScale && bound < maxBound
}
