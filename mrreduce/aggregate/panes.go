package aggregate

import (
	"math/bits"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/expr"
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

// UsesPanes reports whether records are counted in panes, which are merged into windows later. Merging
// would lose the order of records in different panes, so where that matters, each record is counted in
// each of its windows.
func (p *Plan) UsesPanes(windows window.Spec) bool { return windows.Slides() && !p.ordered }

// NewBuckets returns the buckets of a plan with windows.
func NewBuckets(plan *Plan, windows window.Spec) *Buckets {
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
func (b *Buckets) Windows(key []byte) []Interval {
	bucket := Window(key)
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

// PaneMerger merges the states of panes into those of windows. Each thread has its own share of the windows.
type PaneMerger struct {
	collector *Collector
	tables    []*Table

	data   []byte
	queues [][]paneTask // for each table
	queued int
}

// paneTask is a piece of a pane's state that is to be merged into a window.
type paneTask struct {
	windowStart   int64
	fields, piece expr.Span
}

// NewPaneMerger returns an empty merger, which the caller must close.
func NewPaneMerger(plan *Plan, resources memory.Resources) *PaneMerger {
	m := &PaneMerger{collector: NewCollector(plan, resources, resources.Threads), queues: make([][]paneTask, resources.Threads)}
	for range resources.Threads {
		m.tables = append(m.tables, m.collector.NewTable())
	}
	return m
}

// Add merges a piece of a pane's state into some windows.
func (m *PaneMerger) Add(windows []Interval, paneKey, piece []byte) error {
	if len(windows) == 0 || len(piece) == 0 {
		return nil
	}
	keep := func(text []byte) expr.Span {
		m.data = append(m.data, text...)
		return expr.Span{From: uint32(len(m.data) - len(text)), To: uint32(len(m.data))}
	}
	task := paneTask{fields: keep(paneKey[WindowSize:]), piece: keep(piece)}
	for _, w := range windows {
		thread, _ := bits.Mul64(uint64(w.Start)*goldenRatio, uint64(len(m.queues)))
		task.windowStart = w.Start
		m.queues[thread] = append(m.queues[thread], task)
	}
	if m.queued += len(windows); m.queued < 1<<15 && len(m.data) < memory.MiB {
		return nil
	}
	return m.work()
}

func (m *PaneMerger) work() error {
	var threads errgroup.Group
	for thread, table := range m.tables {
		threads.Go(func() error {
			key := memory.Scratch()
			for _, task := range m.queues[thread] {
				key = append(AppendWindow(key[:0], task.windowStart), within(m.data, task.fields)...)
				if err := table.Absorb(key, within(m.data, task.piece), 1); err != nil { // with panes, order does not matter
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
func (m *PaneMerger) Fill(windows window.Spec) { m.collector.Fill(windows) }

// Drain is that of a Collector.
func (m *PaneMerger) Drain(output Output) error {
	if err := m.work(); err != nil {
		return err
	}
	return m.collector.Drain(output)
}

// Close frees the merger's memory and its spill files.
func (m *PaneMerger) Close() { m.collector.Close() }
