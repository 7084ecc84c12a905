// Package vector holds the values of one column, for a batch of rows.
package vector

import (
	"bytes"

	"github.com/parquet-go/bitpack/unsafecast"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

// Numbers is a number for each row. Mostly they are small integers at one scale, and since their size is known
// beforehand, a loop over them needs no test for overflow.
type Numbers struct {
	Units []int64 // a number is its units / 10^Scale
	Scale int     // at most 18
	Bound uint64  // no units are further from 0; it is below 2^62

	Wide  []decimal.Number // if it is not nil, it replaces the three above
	Empty []bool           // may be nil if none is; an empty number is 0
}

// At returns the number for a row.
func (n *Numbers) At(i int) decimal.Number {
	if n.Wide != nil {
		return n.Wide[i]
	}
	return decimal.New(n.Units[i], n.Scale)
}

// IsEmpty reports whether a row has no number.
func (n *Numbers) IsEmpty(i int) bool { return n.Empty != nil && n.Empty[i] }

// CountEmpty returns how many rows have no number.
func (n *Numbers) CountEmpty() int { return bytes.Count(unsafecast.Slice[byte](n.Empty), []byte{1}) }

// Span is the bytes from From up to To.
type Span struct{ From, To uint32 }

// Texts is a text for each row.
type Texts struct {
	Data  []byte // memory.Padding bytes beyond it may be read
	Spans []Span
}

// At returns the text for a row.
func (t *Texts) At(i int) []byte { return t.Data[t.Spans[i].From:t.Spans[i].To] }

// Size returns the bytes of all texts.
func (t *Texts) Size() (size int) {
	for _, span := range t.Spans {
		size += int(span.To - span.From)
	}
	return size
}

// AppendSpan is append for a text that is followed by padding. A short one is copied with no call.
func AppendSpan(dst, data []byte, span Span) []byte {
	if length := int(span.To - span.From); length <= 32 && cap(dst)-len(dst) >= 32 {
		memory.Move32(dst, len(dst), data, int(span.From))
		return dst[:len(dst)+length]
	}
	return append(dst, data[span.From:span.To]...)
}
