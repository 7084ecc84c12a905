package aggregate

import (
	"bytes"
	"encoding/binary"

	"mrtools/internal/extsort"
	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// top keeps the best rows of a window. Rows arrive in key order, which breaks ties.
//
// Writers send it entries whose key is the window, one of the kinds below and, for a rankedRow, the
// first aggregate, so encoded that the largest sorts first.
type top struct {
	limit      int64
	windowSize int
	write      func([]byte) error

	window []byte
	best   *extsort.Limiter
	long   longRows
	places int64 // that the window has used
	lines  []byte
}

const (
	rankedRow = iota
	keptText  // all or part of a row that is printed in any case
	longPiece // of a row that is too long to hold
	longEnd   // its last entry, with the start and end of its first aggregate as uvarints
)

// Top is Rows for only the rows of each window with the largest first aggregates, largest first.
// It can be finished any number of times, and holds nothing in between.
func Top(plan *Plan, format RowFormat, limit int64, resources memory.Resources, write func([]byte) error) Output {
	t := newTop(plan, limit, resources, write)
	output := t.output(func(out *[]byte) writer {
		w := &topWriter{top: t, entries: out, row: memory.Scratch(), rank: memory.Scratch()}
		w.rowWriter = newRowWriter(plan, format, &w.row)
		return w
	})
	output.onlyRows = true
	return output
}

func newTop(plan *Plan, limit int64, resources memory.Resources, write func([]byte) error) *top {
	t := &top{limit: limit, write: write, long: longRows{dir: resources.TempDir}}
	t.best = extsort.NewLimiter(extsort.Config{Resources: resources}, extsort.Limit{Count: limit, Uncounted: hasCutRank})
	if plan.Windowed && !plan.Sessions {
		t.windowSize = WindowSize
	}
	return t
}

func (t *top) output(newWriter func(out *[]byte) writer) Output {
	return Output{newWriter: newWriter, write: func(entries []byte) error { return EachEntry(entries, t.add) }, finish: t.finish}
}

type topWriter struct {
	*rowWriter
	top       *top
	entries   *[]byte
	row, rank []byte
}

func (w *topWriter) begin(whole []byte, state cellView) {
	w.row, w.rank = w.row[:0], append(w.rank[:0], whole[:w.top.windowSize]...)
	w.rowWriter.begin(whole, state)
}

func (w *topWriter) item(next *item) {
	w.rowWriter.item(next)
	if len(w.row) >= longRowSize {
		w.sendPiece()
	}
}

func (w *topWriter) sendPiece() {
	kind := byte(longPiece)
	if w.keepAll {
		kind = keptText
	}
	*w.entries = AppendEntry(*w.entries, append(w.rank, kind), w.row)
	w.taken, w.row = w.taken+len(w.row), w.row[:0]
}

func (w *topWriter) end() {
	w.rowWriter.end()
	switch {
	case w.keepAll:
		w.sendPiece()
	case w.taken+len(w.row) >= longRowSize:
		w.sendPiece()
		value := binary.AppendUvarint(binary.AppendUvarint(w.row, uint64(w.valueStart)), uint64(w.valueEnd))
		*w.entries = AppendEntry(*w.entries, append(w.rank, longEnd), value)
	default:
		w.sendRanked()
	}
}

func (w *topWriter) sendRanked() {
	w.rank = appendRank(append(w.rank, rankedRow), w.firstValue())
	cutoff := w.top.best.Cutoff()
	if cutoff == nil || !bytes.HasPrefix(cutoff, w.rank[:w.top.windowSize]) || bytes.Compare(w.rank, cutoff) < 0 {
		*w.entries = AppendEntry(*w.entries, w.rank, w.row)
	}
}

// appendRank puts numbers first, then other texts, each from the largest down, and the empty value last.
func appendRank(dst, value []byte) []byte {
	start := len(dst)
	rank, err := key.AppendNumber(append(dst, 1), value)
	if err != nil || len(bytes.TrimSpace(value)) == 0 || len(value) >= longRowSize {
		rank = key.AppendText(append(dst, 0), value)
	}
	key.Invert(rank[start:])
	return rank
}

func (t *top) add(head, text []byte) error {
	if window := head[:t.windowSize]; !bytes.Equal(window, t.window) {
		if err := t.endWindow(); err != nil {
			return err
		}
		t.window = append(t.window[:0], window...)
	}
	switch head[t.windowSize] {
	case rankedRow:
		return t.best.Add(head, text)
	case keptText:
		return t.print(text)
	case longPiece:
		return t.long.add(text)
	}
	src := decoder{rest: text}
	row := t.long.endRow(int64(src.uvarint()), int64(src.uvarint()))
	value, err := t.long.valuePiece(nil, row, 0)
	if err != nil {
		return err
	}
	return t.best.Add(appendRank(append(bytes.Clone(t.window), rankedRow), value), row.encode())
}

func (t *top) endWindow() error {
	defer t.long.close()
	t.places = 0
	var tied []longRow // whose first aggregates start alike, and must be compared in full
	var tiedRank []byte
	err := t.best.Drain(func(rank, candidate []byte) error {
		if len(tied) > 0 && !bytes.Equal(rank, tiedRank) {
			if err := t.printLong(tied); err != nil {
				return err
			}
			tied = tied[:0]
		}
		if row, isLong := decodeLongRow(candidate); isLong && row.hasCutRank() {
			tied, tiedRank = append(tied, row), append(tiedRank[:0], rank...)
			return nil
		} else if isLong {
			return t.printLong([]longRow{row})
		}
		if t.places++; t.places > t.limit {
			return nil
		}
		return t.print(candidate)
	})
	if err != nil {
		return err
	}
	return t.printLong(tied)
}

// printLong prints the best of some rows, as far as there are places left.
func (t *top) printLong(rows []longRow) error {
	if err := t.long.sort(rows); err != nil {
		return err
	}
	for _, row := range rows {
		if t.places++; t.places > t.limit {
			break
		}
		if err := t.long.eachPiece(row, t.print); err != nil {
			return err
		}
	}
	return nil
}

func (t *top) print(text []byte) error {
	if t.lines = append(t.lines, text...); len(t.lines) < stageSize {
		return nil
	}
	return t.flush()
}

func (t *top) flush() error {
	lines := t.lines
	t.lines = t.lines[:0]
	return t.write(lines)
}

func (t *top) finish() error {
	defer t.best.Close()
	if err := t.endWindow(); err != nil {
		return err
	}
	return t.flush()
}
