package pivot

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Writer takes rows in key order, each a label, a value of the field and its aggregates. For each label it
// writes one row, with the aggregates of every value.
type Writer struct {
	table  *Table
	values []column // in byte order, as a label's rows are
	absent []byte   // the aggregates of no records
	write  func([]byte) error

	unfinished []byte // the start of a row
	label      []byte // with its last separator
	started    bool
	next       int         // the first of the values that the label may yet have
	cells      []expr.Span // for each column, its aggregates in text; empty if there are none
	text       []byte
	out        []byte
}

type column struct {
	value string
	index int
}

// NewWriter returns a writer for when all keys have been noted. absent is the line of aggregates for no records.
func (t *Table) NewWriter(absent []byte, write func([]byte) error) *Writer {
	w := &Writer{table: t, absent: absent, write: write, cells: make([]expr.Span, len(t.values))}
	for index, value := range t.Values() {
		w.values = append(w.values, column{value, index})
	}
	slices.SortFunc(w.values, func(a, b column) int { return strings.Compare(a.value, b.value) })
	return w
}

// Write takes rows, which may be cut anywhere.
func (w *Writer) Write(rows []byte) error {
	for {
		end := bytes.IndexByte(rows, '\n') + 1
		if end == 0 {
			w.unfinished = append(w.unfinished, rows...)
			return nil
		}
		row := rows[:end]
		if len(w.unfinished) > 0 {
			row = append(w.unfinished, row...)
			w.unfinished = row[:0]
		}
		if err := w.add(row); err != nil {
			return err
		}
		rows = rows[end:]
	}
}

// add takes a row with its LF.
func (w *Writer) add(row []byte) error {
	separator, valueEnd := w.table.keys.Separator, len(row)
	for range w.table.aggregates {
		valueEnd = bytes.LastIndexByte(row[:valueEnd], separator)
	}
	label := row[:bytes.LastIndexByte(row[:valueEnd], separator)+1]
	if !w.started || !bytes.Equal(label, w.label) {
		if err := w.endRow(aggregate.StageSize); err != nil {
			return err
		}
		w.label, w.started, w.next = append(w.label[:0], label...), true, 0
	}
	from := len(w.text)
	if w.text = append(w.text, row[valueEnd+1:]...); len(w.text) > record.MaxLine {
		return fmt.Errorf("a row of --pivot is longer than the limit of %d MiB", record.MaxLine/memory.MiB)
	}
	for w.values[w.next].value != string(row[len(label):valueEnd]) {
		w.next++
	}
	w.cells[w.values[w.next].index] = expr.Span{From: uint32(from), To: uint32(len(w.text))}
	return nil
}

// endRow ends the present row, if there is one, and writes the rows so far if they have at least so many bytes.
func (w *Writer) endRow(least int) error {
	if !w.started {
		return nil
	}
	w.out = append(w.out, w.label...)
	out := w.out
	for _, cell := range w.cells {
		if cell.To > 0 {
			out = append(out, w.text[cell.From:cell.To]...)
		} else {
			out = append(out, w.absent...)
		}
		out[len(out)-1] = w.table.keys.Separator
	}
	out[len(out)-1] = '\n'
	clear(w.cells)
	w.out, w.text, w.started = out, w.text[:0], false
	if len(out) < least {
		return nil
	}
	w.out = out[:0]
	return w.write(out)
}

// Flush writes the last row.
func (w *Writer) Flush() error { return w.endRow(0) }
