package parquet

import (
	"bytes"
	"fmt"
	"slices"

	"mrtools/internal/delegate"
)

// column gives the cells of one chosen field, or of a run of fields that stay empty.
type column struct {
	cells          // those not yet in a line
	verbatim bool  // they may hold a TAB, LF or CR
	field    *node // nil for empty fields
	chunks   []*chunk

	assembler *assembler // nil unless the field is nested
	made      cells
}

func newColumns(f *File, chosen []int) (columns []*column) {
	for len(chosen) > 0 {
		empty := slices.IndexFunc(chosen, func(index int) bool { return index != delegate.NoColumn })
		switch empty {
		case 0:
			columns, chosen = append(columns, newColumn(f.fields[chosen[0]])), chosen[1:]
		case -1:
			empty = len(chosen)
			fallthrough
		default:
			tabs := padded(bytes.Repeat([]byte{'\t'}, empty-1), empty-1)
			columns = append(columns, &column{made: cells{tabs, slices.Repeat([]span{{0, uint32(len(tabs))}}, batchSize)}})
			chosen = chosen[empty:]
		}
	}
	return columns
}

func newColumn(field *node) *column {
	c := &column{field: field, verbatim: field.shape == scalar && field.leaves[0].print == nil && field.leaves[0].kind == delegate.Text}
	for _, l := range field.leaves {
		c.chunks = append(c.chunks, &chunk{values: values{leaf: l}, nested: field.shape != scalar})
	}
	if field.shape != scalar {
		c.assembler = &assembler{root: field, chunks: c.chunks}
	}
	return c
}

// fill makes the cells of at least one more row. A nested column makes no more than the rows that are wanted.
func (c *column) fill(wanted int64) (err error) {
	switch {
	case c.field == nil:
		c.cells = c.made
	case c.assembler != nil:
		c.made.spans = c.made.spans[:0]
		err = c.assembler.appendRows(&c.made, int(min(wanted, batchSize)))
		c.cells = c.made
	default:
		only := c.chunks[0]
		if len(only.spans) == 0 {
			err = only.fill()
		}
		c.cells, only.spans = only.cells, nil
	}
	return c.blame(err)
}

// skip passes over rows. It needs leaves that do not repeat, so that each has one entry for a row.
func (c *column) skip(rows int64) error {
	made := min(rows, int64(len(c.spans)))
	c.spans = c.spans[made:]
	for _, chunk := range c.chunks {
		if err := chunk.skip(rows - made); err != nil {
			return c.blame(err)
		}
	}
	return nil
}

// finish checks that nothing is left at the end of a row group.
func (c *column) finish() error {
	for _, chunk := range c.chunks {
		if chunk.left > 0 || len(chunk.spans) > 0 {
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
