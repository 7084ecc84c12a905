// Package encode writes lines of TSV as a Parquet file.
//
// A column's type is the narrowest that loses nothing in the whole output, and so is known only at the end. Each row
// group is encoded at once, with the types that are known so far, and waits in a temporary file. If a late value widens
// a type, that column's earlier chunks are encoded again from their spellings, which wait there too.
package encode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/memory"
	"mrtools/internal/spool"
	"mrtools/internal/vector"
)

// A row group ends at so many rows, or with the line that reaches a size between these.
const (
	groupRows                     = 6 * pageRows
	leastGroupSize, mostGroupSize = memory.MiB, 16 * memory.MiB
)

// Writer takes lines of TSV, in which an empty field is null. Nothing reaches its output before Close.
type Writer struct {
	out       io.Writer
	declared  []Column
	backlog   backlog
	groupSize int

	groups  []*group
	filling *worker // has the lines of the next group
	rows    int     // in those
	written int64

	idle    chan *worker
	working sync.WaitGroup
	failed  atomic.Bool

	mu         sync.Mutex
	candidates []candidates // for each column
}

// NewWriter returns a writer of at least one column. A budget of 0 sets no limit. Close or Abort must follow.
func NewWriter(out io.Writer, columns []Column, resources memory.Resources) *Writer {
	const leastWorkers, mostWorkers, costPerByte = 2, 9, 5 // one worker is being filled
	affordable := int(cmp.Or(resources.Budget, math.MaxInt64) / costPerByte)
	w := &Writer{out: out, declared: columns, backlog: backlog{spill: spool.NewSpill(resources.TempDir)}, groupSize: min(max(affordable/leastWorkers, leastGroupSize), mostGroupSize)}
	w.idle = make(chan *worker, max(leastWorkers, min(resources.Threads+1, affordable/w.groupSize, mostWorkers)))
	for _, c := range columns {
		w.candidates = append(w.candidates, newCandidates(c))
	}
	for range cap(w.idle) {
		w.idle <- &worker{Writer: w, columns: make([]vector.Texts, len(columns))}
	}
	w.filling = <-w.idle
	return w
}

// narrow returns a column's candidates, after it has dropped any that others lack.
func (w *Writer) narrow(column int, others *candidates) candidates {
	w.mu.Lock()
	defer w.mu.Unlock()
	if others != nil {
		w.candidates[column] = w.candidates[column].merge(*others)
	}
	return w.candidates[column]
}

// Write takes any pieces of lines. The file does not depend on where they are cut.
func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if w.failed.Load() {
			return 0, w.wait()
		}
		size, rows, isFull := w.measure(rest)
		lines := &w.filling.lines
		if len(*lines)+size > cap(*lines) && len(*lines) > w.groupSize/64 { // a small output stays small
			*lines = append(memory.NewHuge(max(w.groupSize+w.groupSize/8, 2*(len(*lines)+size)))[:0], *lines...)
		}
		*lines = append(*lines, rest[:size]...)
		rest = rest[size:]
		w.rows += rows
		if isFull {
			w.endGroup()
		}
	}
	return len(p), nil
}

// measure returns how much of some text belongs to the group that is being filled.
func (w *Writer) measure(text []byte) (size, rows int, isFull bool) {
	if room := max(0, w.groupSize-len(w.filling.lines)); room < len(text) {
		if end := bytes.IndexByte(text[room:], '\n'); end >= 0 {
			text, isFull = text[:room+end+1], true
		}
	}
	if rows = bytes.Count(text, []byte{'\n'}); w.rows+rows < groupRows {
		return len(text), rows, isFull
	}
	for range groupRows - w.rows {
		size += bytes.IndexByte(text[size:], '\n') + 1
	}
	return size, groupRows - w.rows, true
}

func (w *Writer) endGroup() {
	g := &group{firstRow: w.written + 1, rows: w.rows}
	w.groups = append(w.groups, g)
	w.written += int64(w.rows)
	w.rows = 0
	w.filling.lines = slices.Grow(w.filling.lines, memory.Padding)
	w.start(g, func(with *worker) error { return with.encodeGroup(g) })
}

// start gives work to the worker that was filling, and waits for another.
func (w *Writer) start(g *group, work func(*worker) error) {
	busy := w.filling
	w.working.Go(func() {
		if g.err = work(busy); g.err != nil {
			w.failed.Store(true)
		}
		busy.lines = busy.lines[:0]
		w.idle <- busy
	})
	w.filling = <-w.idle
}

// wait returns the earliest error.
func (w *Writer) wait() error {
	w.working.Wait()
	for _, g := range w.groups {
		if g.err != nil {
			return g.err
		}
	}
	return nil
}

// Abort drops what has been written.
func (w *Writer) Abort() {
	w.working.Wait()
	w.backlog.spill.Close()
}

// Close writes the file.
func (w *Writer) Close() error {
	defer w.Abort()
	if lines := w.filling.lines; len(lines) > 0 && lines[len(lines)-1] != '\n' {
		w.filling.lines, w.rows = append(w.filling.lines, '\n'), w.rows+1
	}
	if w.rows > 0 {
		w.endGroup()
	}
	types, err := w.settle()
	if err != nil {
		return err
	}
	return w.writeFile(types)
}

// settle widens chunks until all have their column's type. A chunk may not fit that, and so widen it again.
func (w *Writer) settle() (types []Type, err error) {
	for settled := false; !settled; {
		if err := w.wait(); err != nil {
			return nil, err
		}
		settled, types = true, nil
		for i := range w.candidates {
			types = append(types, w.typeOf(i))
		}
		for _, g := range w.groups {
			var behind []int
			for i, c := range g.chunks {
				if c.Type != types[i] && !c.isFinal() {
					behind = append(behind, i)
				}
			}
			if behind != nil {
				settled = false
				w.start(g, func(with *worker) (err error) {
					for i := 0; i < len(behind) && err == nil; i++ {
						err = with.widen(g, behind[i])
					}
					return err
				})
			}
		}
	}
	return types, nil
}

// typeOf returns the type that a column has so far. One of which nothing is known becomes text.
func (w *Writer) typeOf(column int) Type {
	hasValues := func(g *group) bool { return g.chunks[column].meta.Statistics.NullCount < int64(g.rows) }
	if w.declared[column].Type.class == none && !slices.ContainsFunc(w.groups, hasValues) {
		w.candidates[column] = onlyText()
	}
	return w.candidates[column].best()
}

const magic = "PAR1"

func (w *Writer) writeFile(types []Type) (err error) {
	meta := format.FileMetaData{Version: 1, NumRows: w.written, CreatedBy: "mrtools version 1.0.0 (build 0)", RowGroups: []format.RowGroup{}}
	meta.Schema = append(meta.Schema, format.SchemaElement{Name: "schema", NumChildren: given(int32(len(types)))})
	for i, t := range types {
		meta.Schema = append(meta.Schema, t.element(w.declared[i].Name))
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	if _, err := io.WriteString(w.out, magic); err != nil {
		return err
	}
	offset, buffer := int64(len(magic)), []byte(nil)
	for number, g := range w.groups {
		stored := format.RowGroup{NumRows: int64(g.rows), FileOffset: offset, Ordinal: int16(min(number, 1<<15-1))}
		for i, c := range g.chunks {
			if buffer, err = w.backlog.read(buffer, c.pages); err != nil {
				return err
			} else if _, err := w.out.Write(buffer); err != nil {
				return err
			}
			if c.meta.DataPageOffset > 0 {
				c.meta.DictionaryPageOffset = offset
			}
			c.meta.PathInSchema = []string{w.declared[i].Name}
			c.meta.DataPageOffset = offset + c.meta.DataPageOffset
			stored.Columns = append(stored.Columns, format.ColumnChunk{MetaData: c.meta})
			offset += int64(len(buffer))
			stored.TotalByteSize += c.meta.TotalUncompressedSize
		}
		stored.TotalCompressedSize = offset - stored.FileOffset
		meta.RowGroups = append(meta.RowGroups, stored)
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err == nil {
		_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	}
	return err
}
