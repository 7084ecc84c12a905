package top

import (
	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
)

// Ranks returns the output that passes each key to use, with bytes that sort as Top orders the rows.
// The first aggregate must not be a list. Saved states hold ranks, so their encoding must never change.
func Ranks(plan *aggregate.Plan, use func(key, rank []byte) error) aggregate.Output {
	return aggregate.Output{
		NewWriter: func(out *[]byte) aggregate.Writer {
			w := &rankWriter{plan: plan, entries: out, row: memory.Scratch(), rank: memory.Scratch()}
			w.RowWriter = aggregate.NewRowWriter(plan, aggregate.RowFormat{}, &w.row)
			return w
		},
		Write: func(entries []byte) error { return aggregate.EachEntry(entries, use) },
	}
}

type rankWriter struct {
	*aggregate.RowWriter
	plan           *aggregate.Plan
	entries        *[]byte
	key, row, rank []byte
}

func (w *rankWriter) Begin(key []byte, state aggregate.State) {
	w.key, w.row = key, w.row[:0]
	w.RowWriter.Begin(key, state)
}

func (w *rankWriter) Item(next *aggregate.Item) {
	if !w.plan.Lists[next.List].IsJoined {
		w.RowWriter.Item(next)
	}
}

func (w *rankWriter) End() {
	w.RowWriter.End()
	w.rank = appendRank(w.rank[:0], w.FirstValue())
	*w.entries = aggregate.AppendEntry(*w.entries, w.key, w.rank)
}
