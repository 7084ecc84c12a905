package aggregate

import "mrtools/internal/memory"

// TopStates is States for the keys that Top would print, and any whose states are long. Its input must
// hold all there is of each of its keys.
func TopStates(plan *Plan, frame Frame, format RowFormat, limit int64, resources memory.Resources, write func([]byte) error) Output {
	t := newTop(plan, limit, resources, write)
	return t.output(func(out *[]byte) writer {
		w := &topStateWriter{sender: topWriter{top: t, entries: out, row: memory.Scratch(), rank: memory.Scratch()}, row: memory.Scratch()}
		w.sender.rowWriter = newRowWriter(plan, format, &w.row)
		w.states = stateWriter{plan: plan, frame: frame, out: &w.sender.row, piece: memory.Scratch()}
		return w
	})
}

// topStateWriter prints each row only to rank it. Its sender passes on the state's lines in place of the row.
type topStateWriter struct {
	sender topWriter
	states stateWriter
	row    []byte
}

func (w *topStateWriter) begin(key []byte, state cellView) {
	w.row, w.sender.keepAll = w.row[:0], false
	w.sender.begin(key, state)
	w.states.begin(key, state)
}

func (w *topStateWriter) item(next *item) {
	if !w.sender.keepAll {
		w.sender.rowWriter.item(next)
	}
	w.states.item(next)
	if len(w.sender.row) > 0 {
		w.sender.keepAll = true
		w.sender.sendPiece()
	}
}

func (w *topStateWriter) end() {
	w.states.end()
	if w.sender.keepAll {
		w.sender.sendPiece()
		return
	}
	w.sender.rowWriter.end()
	w.sender.sendRanked()
}
