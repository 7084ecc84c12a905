package selection

import (
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Projection is some fields, bound to the program that computes those of --set. Threads may share it.
type Projection struct {
	pieces []piece // nil keeps whole lines
}

// piece is some of the input's columns, or one that is computed.
type piece struct {
	schema.Range
	handle int         // of a computed column in the program, or -1
	texts  *expr.Texts // one thread's values for that handle
}

// Project declares the computed fields as outputs of the program. nil fields stand for whole lines.
func Project(program *expr.Program, fields schema.List) (p Projection) {
	for _, r := range fields {
		last := len(p.pieces) - 1
		switch {
		case program.Computed(r.First):
			p.pieces = append(p.pieces, piece{handle: program.Texts(r.First)})
		case last >= 0 && p.pieces[last].handle < 0 && p.pieces[last].End == r.First:
			p.pieces[last].End = r.End
		default:
			p.pieces = append(p.pieces, piece{Range: r, handle: -1})
		}
	}
	return p
}

// HasFields reports whether fields were chosen, and not whole lines.
func (p Projection) HasFields() bool { return p.pieces != nil }

// Writer writes a projection for one thread.
type Writer struct{ Projection }

// NewWriter returns the writer for the rows of an evaluator.
func (p Projection) NewWriter(evaluator *expr.Evaluator) *Writer {
	p.pieces = slices.Clone(p.pieces)
	for i := range p.pieces {
		if piece := &p.pieces[i]; piece.handle >= 0 {
			piece.texts = evaluator.Texts(piece.handle)
		}
	}
	return &Writer{p}
}

// Append appends a line for each of the rows that the evaluator has just kept.
func (w *Writer) Append(out []byte, t *record.Table, rows []uint32) []byte {
	if !w.HasFields() {
		return appendLines(out, t, rows)
	}
	return w.AppendFrom(out, t, rows, 0)
}

// appendLines appends whole rows.
func appendLines(out []byte, t *record.Table, rows []uint32) []byte {
	for i := 0; i < len(rows); {
		first := rows[i]
		for i++; i < len(rows) && rows[i] == rows[i-1]+1; i++ { //nolint:revive // neighbours are copied together
		}
		out = append(out, t.Data[t.Starts[t.Rows[first]]:t.Starts[t.Rows[rows[i-1]+1]]]...)
	}
	return out
}

// AppendFrom is Append for the rows from one of them on, and for a projection that has fields.
func (w *Writer) AppendFrom(out []byte, t *record.Table, rows []uint32, from int) []byte {
	for {
		var size int
		size, from = w.copyFields(out[len(out):cap(out)], t, rows, from)
		out = out[:len(out)+size]
		if from == len(rows) {
			return out
		}
		room := 2*cap(out) + min(len(t.Data), record.BlockSize) + memory.Padding
		out = append(make([]byte, 0, room), out...) // slices.Grow would touch every page
	}
}

// copyFields returns the size of the rows that fit, and the first that does not. It copies by moves of a fixed
// size, and makes no call, which would cost more than a short field does.
func (w *Writer) copyFields(out []byte, t *record.Table, rows []uint32, i int) (size, stopped int) {
	const move = 32
	separator := t.Block.Origin.Format.Separator
	for ; i < len(rows); i++ {
		starts, n := t.Starts[t.Rows[rows[i]]:t.Rows[rows[i]+1]+1], size
		for j := range w.pieces {
			p, data := &w.pieces[j], t.Data
			var from, end int // with a byte for the separator
			if p.texts != nil {
				data = p.texts.Data
				from = int(p.texts.Spans[i].From)
				end = int(p.texts.Spans[i].To) + 1
			} else if from, end = int(starts[p.First]), int(starts[min(uint(p.End), uint(len(starts)-1))]); from == end { // Open is the largest uint
				continue
			}
			next := n + end - from
			if next+move > len(out) {
				return size, i
			}
			for ; from < end; from, n = from+move, n+move {
				memory.Move32(out, n, data, from)
			}
			out[next-1], n = separator, next
		}
		if n = max(n, size+1); n > len(out) { // --drop may leave no field
			return size, i
		}
		out[n-1], size = '\n', n
	}
	return size, i
}
