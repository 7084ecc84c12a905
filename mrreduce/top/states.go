package top

import (
	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
)

// States is States for the keys that Top would print, and any whose states are long. Its input must
// hold all there is of each of its keys.
func States(plan *aggregate.Plan, frame aggregate.Frame, format aggregate.RowFormat, limit int64, resources memory.Resources, write func([]byte) error) aggregate.Output {
	t := newRanking(plan, limit, resources, write)
	return t.output(func(out *[]byte) aggregate.Writer {
		w := &topStateWriter{sender: topWriter{top: t, entries: out, row: memory.Scratch(), rank: memory.Scratch()}, row: memory.Scratch()}
		w.sender.RowWriter = aggregate.NewRowWriter(plan, format, &w.row)
		w.states = aggregate.StateWriter{Plan: plan, Frame: frame, Out: &w.sender.row, Piece: memory.Scratch()}
		return w
	})
}

// topStateWriter prints each row only to rank it. Its sender passes on the state's lines in place of the row.
type topStateWriter struct {
	sender topWriter
	states aggregate.StateWriter
	row    []byte
}

func (w *topStateWriter) Begin(key []byte, state aggregate.State) {
	w.row, w.sender.KeepAll = w.row[:0], false
	w.sender.Begin(key, state)
	w.states.Begin(key, state)
}

func (w *topStateWriter) Item(next *aggregate.Item) {
	if !w.sender.KeepAll {
		w.sender.RowWriter.Item(next)
	}
	w.states.Item(next)
	if len(w.sender.row) > 0 {
		w.sender.KeepAll = true
		w.sender.sendPiece()
	}
}

func (w *topStateWriter) End() {
	w.states.End()
	if w.sender.KeepAll {
		w.sender.sendPiece()
		return
	}
	w.sender.RowWriter.End()
	w.sender.sendRanked()
}
