package encode

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// group is a row group that waits in the backlog.
type group struct {
	firstRow int64 // from 1
	rows     int
	chunks   []chunk
	err      error
}

type chunk struct {
	Type
	meta   format.ColumnMetaData
	pages  extent
	fields extent // as they were spelled, each with an LF, in case the type has to be widened
}

// worker is the memory in which one row group is encoded.
type worker struct {
	*Writer
	lines   []byte
	table   record.Table
	columns []vector.Texts // an LF follows each field
	encoder chunkEncoder
}

func (w *worker) encodeGroup(g *group) error {
	if err := w.transpose(w.lines, g); err != nil {
		return err
	}
	g.chunks = make([]chunk, len(w.columns))
	for i := range g.chunks {
		if err := w.encodeChunk(g, i, &w.columns[i]); err != nil {
			return err
		}
	}
	return nil
}

// transpose copies the lines' fields to their columns, from a piece that fits the cache at a time.
func (w *worker) transpose(lines []byte, g *group) error {
	const piece = 16 * memory.KiB
	for i := range w.columns {
		w.columns[i].Data = w.columns[i].Data[:0]
		w.columns[i].Spans = slices.Grow(w.columns[i].Spans[:0], g.rows)
	}
	t := &w.table
	for ; len(lines) > 0; lines = lines[len(t.Data):] {
		end := min(piece, len(lines)-1)
		t.Index(lines[:end+bytes.IndexByte(lines[end:], '\n')+1], '\t', '\n')
		for row := range t.Len() {
			if t.Width(row) > len(w.columns) {
				return hint.Errorf("choose the fields with mrmap -f", "row %d of the output has %d fields, but the Parquet file has %d columns",
					g.firstRow+int64(len(w.columns[0].Spans)+row), t.Width(row), len(w.columns))
			}
		}
		for i := range w.columns {
			appendColumn(&w.columns[i], t, uint32(i))
		}
	}
	return nil
}

// appendColumn appends one field of each row, which is empty where the row is too short.
func appendColumn(out *vector.Texts, t *record.Table, column uint32) {
	data := out.Data[:cap(out.Data)]
	at := len(out.Data)
	known := len(out.Spans)
	out.Spans = slices.Grow(out.Spans, t.Len())[:known+t.Len()]
	spans, starts, rows := out.Spans[known:], t.Starts, t.Rows
	for row := range spans {
		from, size := 0, 0
		if field := rows[row] + column; field < rows[row+1] {
			from, size = int(starts[field]), int(starts[field+1]-starts[field]-1)
		}
		if at+size+memory.Padding >= len(data) {
			data = append(make([]byte, 0, 2*(at+size+memory.Padding)), data[:at]...)
			data = data[:cap(data)]
		}
		if size <= 32 {
			memory.Move32(data, at, t.Data, from)
		} else {
			copy(data[at:], t.Data[from:from+size])
		}
		spans[row], data[at+size] = vector.Span{From: uint32(at), To: uint32(at + size)}, '\n'
		at += size + 1
	}
	out.Data = data[:at]
}

// encodeChunk stores a column as the narrowest type that it and all earlier chunks are known to fit.
func (w *worker) encodeChunk(g *group, column int, fields *vector.Texts) (err error) {
	e, c, declared := &w.encoder, &g.chunks[column], w.declared[column]
	known := w.narrow(column, nil)
	if known.best().holdsFractions() { // a chunk of whole numbers comes here again if it has to
		known = w.narrow(column, new(known.noteSpellings(fields)))
	}
	if row := e.parse(fields, known.best(), declared.IsChosen); row >= 0 && declared.IsChosen {
		return hint.Errorf("give the column another type in --types, or none", "row %d of the output: column %s: %.60q does not fit the type %v",
			g.firstRow+int64(row), declared.Name, fields.At(row), declared.Type)
	} else if row >= 0 {
		w.narrow(column, new(known.widenFor(fields, &e.values)))
	}
	if err := e.encode(); err != nil {
		return fmt.Errorf("column %s: %w", declared.Name, err)
	}
	c.Type, c.meta = e.Type, e.meta
	if c.pages, err = w.backlog.add(e.out); err != nil || c.fields.size > 0 || declared.IsChosen || c.isFinal() {
		return err
	}
	c.fields, err = w.backlog.add(fields.Data)
	return err
}

// isFinal reports whether the pages stay right whatever comes later. Those of text are those of binary too.
func (c *chunk) isFinal() bool { return c.class == text || c.class == blob }

// widen encodes a chunk again.
func (w *worker) widen(g *group, column int) (err error) {
	fields := &w.columns[column]
	if fields.Data, err = w.backlog.read(fields.Data, g.chunks[column].fields); err != nil {
		return err
	}
	w.table.Index(fields.Data, '\n', '\n')
	fields.Spans = fields.Spans[:0]
	for row := range w.table.Len() {
		fields.Spans = append(fields.Spans, vector.Span{From: w.table.Starts[row], To: w.table.Starts[row+1] - 1})
	}
	return w.encodeChunk(g, column, fields)
}
