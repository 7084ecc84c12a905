// Package top is --top: it passes on only the rows with the largest first aggregates.
package top

import (
	"bytes"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// ranking keeps the best rows of a window. Rows arrive in key order, which breaks ties.
//
// Writers send it entries whose key is the window, one of the kinds below and, for a rankedRow, the
// first aggregate, so encoded that the largest sorts first.
type ranking struct {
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
	longEnd   // its last entry, with the start and end of its first aggregate as offsets
)

// Rows is Rows for only the rows of each window with the largest first aggregates, largest first.
// It can be finished any number of times, and holds nothing in between.
func Rows(plan *aggregate.Plan, format aggregate.RowFormat, limit int64, resources memory.Resources, write func([]byte) error) aggregate.Output {
	t := newRanking(plan, limit, resources, write)
	output := t.output(func(out *[]byte) aggregate.Writer {
		w := &topWriter{top: t, entries: out, row: memory.Scratch(), rank: memory.Scratch()}
		w.RowWriter = aggregate.NewRowWriter(plan, format, &w.row)
		return w
	})
	output.OnlyRows, output.OnlyBest = true, limit
	return output
}

func newRanking(plan *aggregate.Plan, limit int64, resources memory.Resources, write func([]byte) error) *ranking {
	t := &ranking{limit: limit, write: write, long: longRows{dir: resources.TempDir}}
	t.best = extsort.NewLimiter(extsort.Config{Resources: resources}, extsort.Limit{Count: limit, Uncounted: hasCutRank})
	if plan.Windowed && !plan.Sessions {
		t.windowSize = aggregate.WindowSize
	}
	return t
}

func (t *ranking) output(newWriter func(out *[]byte) aggregate.Writer) aggregate.Output {
	return aggregate.Output{NewWriter: newWriter, Write: func(entries []byte) error { return aggregate.EachEntry(entries, t.add) }, AtEnd: t.finish}
}

type topWriter struct {
	*aggregate.RowWriter
	top       *ranking
	entries   *[]byte
	row, rank []byte
}

func (w *topWriter) Begin(whole []byte, state aggregate.State) {
	w.row, w.rank = w.row[:0], append(w.rank[:0], whole[:w.top.windowSize]...)
	w.RowWriter.Begin(whole, state)
}

func (w *topWriter) Item(next *aggregate.Item) {
	w.RowWriter.Item(next)
	if len(w.row) >= longRowSize {
		w.sendPiece()
	}
}

func (w *topWriter) sendPiece() {
	kind := byte(longPiece)
	if w.KeepAll {
		kind = keptText
	}
	*w.entries = aggregate.AppendEntry(*w.entries, append(w.rank, kind), w.row)
	w.Taken, w.row = w.Taken+len(w.row), w.row[:0]
}

func (w *topWriter) End() {
	w.RowWriter.End()
	switch {
	case w.KeepAll:
		w.sendPiece()
	case w.Taken+len(w.row) >= longRowSize:
		w.sendPiece()
		value := appendOffsets(w.row, int64(w.ValueStart), int64(w.ValueEnd))
		*w.entries = aggregate.AppendEntry(*w.entries, append(w.rank, longEnd), value)
	default:
		w.sendRanked()
	}
}

func (w *topWriter) sendRanked() {
	w.rank = appendRank(append(w.rank, rankedRow), w.FirstValue())
	cutoff := w.top.best.Cutoff()
	if cutoff == nil || !bytes.HasPrefix(cutoff, w.rank[:w.top.windowSize]) || bytes.Compare(w.rank, cutoff) < 0 {
		*w.entries = aggregate.AppendEntry(*w.entries, w.rank, w.row)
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

func (t *ranking) add(head, text []byte) error {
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
	row := t.long.endRow(offsetAt(text, 0), offsetAt(text, 1))
	value, err := t.long.valuePiece(nil, row, 0)
	if err != nil {
		return err
	}
	return t.best.Add(appendRank(append(bytes.Clone(t.window), rankedRow), value), row.encode())
}

func (t *ranking) endWindow() error {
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
		t.places++
		if t.places > t.limit {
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
func (t *ranking) printLong(rows []longRow) error {
	if err := t.long.sort(rows); err != nil {
		return err
	}
	for _, row := range rows {
		t.places++
		if t.places > t.limit {
			break
		}
		if err := t.long.eachPiece(row, t.print); err != nil {
			return err
		}
	}
	return nil
}

func (t *ranking) print(text []byte) error {
	if t.lines = append(t.lines, text...); len(t.lines) < aggregate.StageSize {
		return nil
	}
	return t.flush()
}

func (t *ranking) flush() error {
	lines := t.lines
	t.lines = t.lines[:0]
	return t.write(lines)
}

func (t *ranking) finish() error {
	defer t.best.Close()
	if err := t.endWindow(); err != nil {
		return err
	}
	return t.flush()
}
