package aggregate

import (
	"bytes"
	"sync/atomic"

	"mrtools/internal/extsort"
	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// top keeps the best rows of a window. A candidate's rank is its window, a byte that says whether it is
// to be kept in any case, and then its first aggregate, so encoded that the largest sorts first.
// Rows arrive in key order, which breaks ties.
type top struct {
	limit  int64
	prefix int // the length of a rank before the aggregate
	write  func([]byte) error

	window            []byte
	candidates, spare *extsort.Sorter
	weight, threshold int64
	cutoff            atomic.Pointer[[]byte] // the rank that a row of its window must beat
	lines             []byte
}

// leastWeight is how many short rows are gathered before the worst are thrown out.
const leastWeight = 1 << 10

// Top is Rows for only the rows of each window with the largest first aggregates, largest first.
// It can be finished any number of times, and holds nothing in between.
func Top(plan *Plan, format RowFormat, limit int64, resources memory.Resources, write func([]byte) error) Output {
	config := extsort.Config{Resources: resources.Share(2)}
	t := &top{limit: limit, prefix: 1, write: write, candidates: extsort.New(config), spare: extsort.New(config), threshold: leastWeight}
	if plan.Windowed {
		t.prefix += WindowSize
	}
	return Output{
		newWriter: func(out *[]byte) writer {
			w := &topWriter{top: t, entries: out, row: memory.Scratch(), rank: memory.Scratch()}
			w.rowWriter = newRowWriter(plan, format, &w.row)
			return w
		},
		write:  func(entries []byte) error { return EachEntry(entries, t.add) },
		finish: t.finish,
	}
}

type topWriter struct {
	*rowWriter
	top       *top
	entries   *[]byte
	row, rank []byte
}

func (w *topWriter) begin(whole []byte, state cellView) {
	window, _ := w.plan.Cut(whole)
	w.row, w.rank = w.row[:0], append(w.rank[:0], window...)
	w.rowWriter.begin(whole, state)
}

func (w *topWriter) end() {
	if w.rowWriter.end(); w.keepAll {
		w.rank = append(w.rank, 1)
	} else {
		w.rank = appendRank(append(w.rank, 0), w.firstValue.In(w.row))
	}
	cutoff := w.top.cutoff.Load()
	if cutoff == nil || !bytes.HasPrefix(*cutoff, w.rank[:w.top.prefix]) || bytes.Compare(w.rank, *cutoff) < 0 {
		*w.entries = AppendEntry(*w.entries, w.rank, w.row)
	}
}

// appendRank puts numbers first, then other texts, each from the largest down, and the empty value last.
func appendRank(dst, value []byte) []byte {
	start := len(dst)
	rank, err := key.AppendNumber(append(dst, 1), value)
	if err != nil || len(bytes.TrimSpace(value)) == 0 {
		rank = key.AppendText(append(dst, 0), value)
	}
	key.Invert(rank[start:])
	return rank
}

func (t *top) add(rank, row []byte) error {
	if !bytes.Equal(rank[:t.prefix], t.window) {
		if err := t.endWindow(); err != nil {
			return err
		}
		t.window = append(t.window, rank[:t.prefix]...)
	}
	if rank[t.prefix-1] == 1 {
		return t.print(rank, row)
	}
	t.weight += weightOf(row)
	if err := t.candidates.Add(rank, row); err != nil || t.weight < t.threshold {
		return err
	}
	t.weight = 0
	err := t.drainBest(func(rank, row []byte) error {
		t.weight += weightOf(row)
		return t.spare.Add(rank, row)
	})
	t.candidates, t.spare, t.threshold = t.spare, t.candidates, max(leastWeight, 4*t.weight)
	return err
}

// weightOf counts long rows for more, so that few of them are held.
func weightOf(row []byte) int64 { return int64(1 + len(row)/1024) }

func (t *top) drainBest(use func(rank, row []byte) error) error {
	var place int64
	return t.candidates.Drain(extsort.Each(func(rank, row []byte) error {
		if place++; place > t.limit {
			return nil
		}
		if place == t.limit {
			t.cutoff.Store(new(bytes.Clone(rank)))
		}
		return use(rank, row)
	}))
}

func (t *top) endWindow() error {
	t.window, t.weight, t.threshold = t.window[:0], 0, leastWeight
	return t.drainBest(t.print)
}

func (t *top) print(_, row []byte) error {
	if t.lines = append(t.lines, row...); len(t.lines) < stageSize {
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
	defer t.candidates.Close()
	defer t.spare.Close()
	defer t.cutoff.Store(nil)
	if err := t.endWindow(); err != nil {
		return err
	}
	return t.flush()
}
