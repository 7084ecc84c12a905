package parquet

import (
	"fmt"

	"mrtools/internal/vector"
)

// column is one chosen field, at a window of its rows. It only moves forward.
type column struct {
	window
	from, to int64 // the window's rows in the row group

	field     *node
	chunks    []*chunk
	assembler assembler    // if the field is nested
	printed   vector.Store // for lines
}

// bind makes it a field of another file, and keeps its buffers.
func (c *column) bind(field *node) {
	c.field = field
	for len(c.chunks) < len(field.leaves) {
		c.chunks = append(c.chunks, new(chunk))
	}
	c.chunks = c.chunks[:len(field.leaves)]
	for i, l := range field.leaves {
		c.chunks[i].values.leaf, c.chunks[i].nested = l, field.shape != scalar
	}
	c.assembler.root, c.assembler.chunks = field, c.chunks
	if field.shape == constant {
		c.pool = &pool{leaf: assembled, count: 1, dictionary: dictionaries.Add(1)}
		c.pool.stored = vector.Texts{Data: append(padded(nil, len(field.text))[:0], field.text...), Spans: []vector.Span{{To: uint32(len(field.text))}}}
		c.pool.texts, c.pool.printed = c.pool.stored, done
	}
}

var zeros [windowSize]uint32

// cover moves the window so that it has the row first, and if it has to move, no row after last.
func (c *column) cover(first, last int64) (err error) {
	if first < c.to {
		return nil
	}
	if c.field.shape == constant {
		c.codes, c.hasNulls = zeros[:min(last+1-first, windowSize)], false
	} else if c.field.shape != scalar {
		c.window, err = c.assembler.read(first-c.to, int(min(last+1-first, windowSize)))
	} else if err = c.chunks[0].skip(first - c.to); err == nil {
		err = c.chunks[0].fill(last + 1 - first)
		c.window = c.chunks[0].window
	}
	c.from, c.to = first, first+int64(len(c.codes))
	return c.blame(err)
}

// codesOf returns the codes of some of the window's rows, which count from base.
func (c *column) codesOf(base int64, rows []uint32, store *vector.Store) []uint32 {
	if len(rows) == 0 {
		return nil
	}
	offset := uint32(c.from - base) // may wrap around, as the subtractions do
	if first := rows[0]; int(rows[len(rows)-1]-first) == len(rows)-1 {
		return c.codes[first-offset:][:len(rows)]
	}
	out, codes := vector.Resize(&store.Codes, len(rows)), c.codes
	for i, row := range rows[:len(out)] {
		out[i] = codes[row-offset]
	}
	return out
}

// finish checks that a nested column which has been read to the end of a row group has nothing left.
func (c *column) finish(rows int64) error {
	for _, chunk := range c.chunks {
		if c.to == rows && chunk.nested && (chunk.left > 0 || len(chunk.codes) > 0) {
			return c.blame(damaged("a column has more rows than its row group"))
		}
	}
	return nil
}

func (c *column) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %q: %w", c.field.name, err)
}
