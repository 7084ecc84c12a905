package aggregate

import "mrtools/internal/memory"

// Ranks returns the output that passes each key to use, with bytes that sort as Top orders the rows.
// The first aggregate must not be a list. Saved states hold ranks, so their encoding must never change.
func Ranks(plan *Plan, use func(key, rank []byte) error) Output {
	return Output{
		newWriter: func(out *[]byte) writer {
			w := &rankWriter{entries: out, row: memory.Scratch(), rank: memory.Scratch()}
			w.rowWriter = newRowWriter(plan, RowFormat{}, &w.row)
			return w
		},
		write: func(entries []byte) error { return EachEntry(entries, use) },
	}
}

type rankWriter struct {
	*rowWriter
	entries        *[]byte
	key, row, rank []byte
}

func (w *rankWriter) begin(key []byte, state cellView) {
	w.key, w.row = key, w.row[:0]
	w.rowWriter.begin(key, state)
}

func (w *rankWriter) item(next *item) {
	if !w.plan.lanes[next.lane].isList() {
		w.rowWriter.item(next)
	}
}

func (w *rankWriter) end() {
	w.rowWriter.end()
	w.rank = appendRank(w.rank[:0], w.firstValue())
	*w.entries = AppendEntry(*w.entries, w.key, w.rank)
}
