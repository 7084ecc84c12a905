package mrmap

import (
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// outputAtOnce is about how much a stage makes before it passes that on, if its output can dwarf its input.
const outputAtOnce = 2 * memory.MiB

// selection is the records and fields to keep.
type selection struct {
	program *expr.Program
	pieces  []piece // nil keeps whole lines
	usesAll bool    // a later stage looks at every field
}

// piece is some of the input's columns, or one that is computed.
type piece struct {
	schema.Range
	handle int         // of a computed column in the program, or -1
	texts  *expr.Texts // one thread's values for that handle
}

func newSelection(program *expr.Program, fields schema.List) selection {
	s := selection{program: program}
	for _, r := range fields {
		last := len(s.pieces) - 1
		switch {
		case program.Computed(r.First):
			s.pieces = append(s.pieces, piece{handle: program.Texts(r.First)})
		case last >= 0 && s.pieces[last].handle < 0 && s.pieces[last].End == r.First:
			s.pieces[last].End = r.End
		default:
			s.pieces = append(s.pieces, piece{Range: r, handle: -1})
		}
	}
	return s
}

// selector applies a selection for one thread, to a batch of rows at a time.
type selector struct {
	selection
	evaluator *expr.Evaluator
	table     record.Table
	accepted  []uint32
	waiting   []uint32 // of those, the ones that are not yet evaluated
	fault     error    // comes after all of them
}

func (s selection) newSelector() *selector {
	sel := &selector{selection: s, evaluator: s.program.NewEvaluator()}
	sel.pieces = slices.Clone(s.pieces)
	for i, p := range sel.pieces {
		if p.handle >= 0 {
			sel.pieces[i].texts = sel.evaluator.Texts(p.handle)
		}
	}
	return sel
}

func (s *selector) start(block *record.Block) {
	if s.usesAll {
		s.table.ScanAll(block, s.program.Need())
	} else {
		s.table.Scan(block, s.program.Need())
	}
	s.accepted, s.fault = s.table.AppendAccepted(s.accepted[:0])
	s.waiting = s.accepted
}

// next returns the rows of the next batch that pass the filters.
func (s *selector) next() (rows []uint32) {
	var earlier error
	if rows, s.waiting, earlier = s.evaluator.Run(&s.table, s.waiting); earlier != nil {
		s.fault = earlier
	}
	return rows
}

func (s selection) newStage() record.Stage {
	sel := s.newSelector()
	return func(in, out *record.Block) error {
		if len(sel.waiting) == 0 {
			sel.start(in)
		}
		for len(sel.waiting) > 0 {
			if len(out.Data) > outputAtOnce {
				return errMore
			}
			rows := sel.next()
			out.ParentRows = append(out.ParentRows, rows...)
			if s.pieces == nil {
				out.Data = appendLines(out.Data, &sel.table, rows)
			} else {
				out.Data = sel.appendFields(out.Data, rows, 0)
			}
		}
		return sel.fault
	}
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

// appendFields appends a line of the chosen fields for each of a batch's rows, from one of them on.
func (s *selector) appendFields(out []byte, rows []uint32, from int) []byte {
	for {
		var size int
		size, from = s.copyFields(out[len(out):cap(out)], rows, from)
		out = out[:len(out)+size]
		if from == len(rows) {
			return out
		}
		room := 2*cap(out) + min(len(s.table.Data), record.BlockSize) + memory.Padding
		out = append(make([]byte, 0, room), out...) // slices.Grow would touch every page
	}
}

// copyFields returns the size of the rows that fit, and the first that does not. It copies by moves of a fixed
// size, and makes no call, which would cost more than a short field does.
func (s *selector) copyFields(out []byte, rows []uint32, i int) (size, stopped int) {
	const move = 32
	t, separator := &s.table, s.table.Block.Origin.Format.Separator
	for ; i < len(rows); i++ {
		starts, n := t.Starts[t.Rows[rows[i]]:t.Rows[rows[i]+1]+1], size
		for j := range s.pieces {
			p, data := &s.pieces[j], t.Data
			var from, end int // with a byte for the separator
			if p.texts != nil {
				data, from, end = p.texts.Data, int(p.texts.Spans[i].From), int(p.texts.Spans[i].To)+1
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
