package mrwindow

import (
	"errors"
	"slices"
	"sync"

	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// chunk is a stretch of the ordered records, on its way through the stages. All that it has for a record is
// indexed by the record's row, which stays the same when others are left out.
type chunk struct {
	block     record.Block
	table     record.Table
	isScanned bool
	rows      []uint32 // those that are still kept
	marks     []mark
	places    []place
	times     []window.Time // of --order; empty unless a frame needs them
	columns   []expr.Column // the arguments and the results of the window functions
	longest   int           // of the results that many rows may share

	// Of the stage at hand.
	firstKey, lastKey []byte // the sort keys at its ends, until the first stage has compared them
	dropped           mark   // the strongest of the rows that were left out after the last kept one
	origin            record.Origin
	skips             record.Skips
	err               error

	out     []byte
	waiting []uint32 // the rows that are not yet in out
}

// mark says how a record differs from the kept one before it.
type mark uint8

const (
	tied      mark = iota
	nextOrder      // the same key, and another value of --order
	nextKey
)

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// newChunk returns an empty chunk with so many columns.
func newChunk(columns int) *chunk {
	c, _ := chunks.Get().(*chunk)
	c.block = record.Block{Data: c.block.Data[:0], Origin: &c.origin}
	c.rows = c.rows[:0]
	c.marks = c.marks[:0]
	c.places = c.places[:0]
	c.times = c.times[:0]
	c.columns = resize(c.columns, columns)
	for i := range c.columns {
		c.columns[i].Reset()
	}
	c.isScanned = false
	c.longest = 0
	c.dropped = tied
	c.skips = record.Skips{}
	c.err = nil
	return c
}

func (c *chunk) recycle() { chunks.Put(c) }

// resize returns a slice of n values, which keeps those that fit its capacity.
func resize[T any](values []T, n int) []T {
	return slices.Grow(values[:cap(values)], max(0, n-cap(values)))[:n]
}

// scan finds the fields of the lines, which have been checked before.
func (c *chunk) scan(origin *record.Origin) {
	c.origin, c.isScanned = *origin, true
	c.block.Data = slices.Grow(c.block.Data, memory.Padding)
	c.table.Scan(&c.block, 0)
}

// keep leaves out all rows but some. The marks of the others pass on to the next that is kept.
func (c *chunk) keep(kept []uint32) {
	if len(kept) == len(c.rows) {
		return
	}
	strongest, next := tied, 0
	for _, row := range c.rows {
		strongest = max(strongest, c.marks[row])
		if next < len(kept) && row == kept[next] {
			c.marks[row], strongest = strongest, tied
			next++
		}
	}
	c.rows, c.dropped = append(c.rows[:0], kept...), strongest
}

// markFirst strengthens the mark of the first row that is kept or, if there is none, of the next chunk's.
func (c *chunk) markFirst(m mark) {
	first := &c.dropped
	if len(c.rows) > 0 {
		first = &c.marks[c.rows[0]]
	}
	*first = max(*first, m)
}

// numberResult makes a column one of numbers, to be filled in.
func (c *chunk) numberResult(column int) (numbers []decimal.Number, empty []bool) {
	result := &c.columns[column]
	result.Numbers = resize(result.Numbers, len(c.marks))
	result.Empty = resize(result.Empty, len(c.marks))
	clear(result.Empty)
	return result.Numbers, result.Empty
}

// textResult makes a column one of texts, all empty. It starts with a copy of some data, so that spans of that hold.
func (c *chunk) textResult(column int, data []byte) *expr.Texts {
	result := &c.columns[column].Texts
	result.Data, result.Spans = append(result.Data[:0], data...), resize(result.Spans, len(c.marks))
	clear(result.Spans)
	return result
}

// appendText adds a text to the data of some others, and returns its span.
func appendText(texts *expr.Texts, text string) expr.Span {
	from := uint32(len(texts.Data))
	texts.Data = append(texts.Data, text...)
	return expr.Span{From: from, To: uint32(len(texts.Data))}
}

// noteLongest is for a result whose texts many rows may share.
func (c *chunk) noteLongest(span expr.Span) { c.longest = max(c.longest, int(span.To-span.From)) }

// checkSize refuses results that have come near to what a span can address.
func checkSize(texts *expr.Texts) error {
	if len(texts.Data) > memory.GiB {
		return errors.New("a window function makes more than 1 GiB of text for neighbouring records")
	}
	return nil
}
