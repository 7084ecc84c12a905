// Package panes counts each record once, however many sliding windows hold it.
package panes

import (
	"math/bits"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/expr"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

// Buckets relates times, the buckets in which records are counted, and windows. A bucket is a pane or
// a window, and is known by its start. Each thread needs its own.
type Buckets struct {
	calendar *window.Calendar
	slides   bool
	arePanes bool

	pane   int64
	starts []int64 // of the buckets of pane

	bucket  int64
	covered []Interval // the windows of bucket
}

// Interval is a window, which holds its start but not its end.
type Interval struct{ Start, End int64 }

// NewBuckets returns the buckets of a plan with windows.
func NewBuckets(plan *aggregate.Plan, windows window.Spec) *Buckets {
	return &Buckets{calendar: window.NewCalendar(windows), slides: windows.Slides(), arePanes: plan.UsesPanes(windows)}
}

// Of returns the buckets of a time.
func (b *Buckets) Of(t int64) []int64 {
	pane := b.calendar.Pane(t)
	if pane == b.pane && len(b.starts) > 0 {
		return b.starts
	}
	b.pane, b.starts = pane, b.starts[:0]
	if b.arePanes || !b.slides {
		b.starts = append(b.starts, pane)
		return b.starts
	}
	for start := range b.calendar.Covering(pane) {
		b.starts = append(b.starts, start)
	}
	return b.starts
}

// Windows returns those that the bucket of a key counts for.
func (b *Buckets) Windows(whole []byte) []Interval {
	bucket := aggregate.Window(whole)
	if bucket == b.bucket && len(b.covered) > 0 {
		return b.covered
	}
	b.bucket, b.covered = bucket, b.covered[:0]
	if !b.arePanes {
		b.covered = append(b.covered, Interval{bucket, b.calendar.End(bucket)})
		return b.covered
	}
	for start, end := range b.calendar.Covering(bucket) {
		b.covered = append(b.covered, Interval{start, end})
	}
	return b.covered
}

// Merger merges the states of panes into those of windows. Each thread has its own share of the windows.
type Merger struct {
	collector *collect.Collector
	tables    []*collect.Table

	data   []byte
	queues [][]task // for each table
	queued int
}

// task is a piece of a pane's state that is to be merged into a window.
type task struct {
	windowStart   int64
	fields, piece expr.Span
}

// NewMerger returns an empty merger, which the caller must close.
func NewMerger(plan *aggregate.Plan, resources memory.Resources) *Merger {
	m := &Merger{collector: collect.NewCollector(plan, resources, resources.Threads), queues: make([][]task, resources.Threads)}
	for range resources.Threads {
		m.tables = append(m.tables, m.collector.NewTable())
	}
	return m
}

// Add merges a piece of a pane's state into some windows.
func (m *Merger) Add(windows []Interval, paneKey, piece []byte) error {
	if len(windows) == 0 || len(piece) == 0 {
		return nil
	}
	keep := func(text []byte) expr.Span {
		m.data = append(m.data, text...)
		return expr.Span{From: uint32(len(m.data) - len(text)), To: uint32(len(m.data))}
	}
	task := task{fields: keep(paneKey[aggregate.WindowSize:]), piece: keep(piece)}
	for _, w := range windows {
		thread, _ := bits.Mul64(uint64(w.Start)*key.GoldenRatio, uint64(len(m.queues)))
		task.windowStart = w.Start
		m.queues[thread] = append(m.queues[thread], task)
	}
	m.queued += len(windows)
	if m.queued < 1<<15 && len(m.data) < memory.MiB {
		return nil
	}
	return m.work()
}

func (m *Merger) work() error {
	var threads errgroup.Group
	for thread, table := range m.tables {
		threads.Go(func() error {
			whole := memory.Scratch()
			for _, task := range m.queues[thread] {
				whole = append(aggregate.AppendWindow(whole[:0], task.windowStart), m.data[task.fields.From:task.fields.To]...)
				if err := table.Absorb(whole, m.data[task.piece.From:task.piece.To], 1); err != nil { // with panes, order does not matter
					return err
				}
			}
			m.queues[thread] = m.queues[thread][:0]
			return nil
		})
	}
	err := threads.Wait()
	m.data, m.queued = m.data[:0], 0
	return err
}

// Fill is that of a Collector.
func (m *Merger) Fill(windows window.Spec) { m.collector.Fill(windows) }

// Drain is that of a Collector.
func (m *Merger) Drain(output aggregate.Output) error {
	if err := m.work(); err != nil {
		return err
	}
	return m.collector.Drain(output)
}

// Close frees the merger's memory and its spill files.
func (m *Merger) Close() { m.collector.Close() }
