package mrreduce

import (
	"math/bits"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
)

// buckets relates times, the buckets in which records are counted, and windows. A bucket is a pane or
// a window, and is known by its start. Each thread needs its own.
type buckets struct {
	calendar *window.Calendar
	slides   bool
	arePanes bool

	pane   int64
	starts []int64 // of the buckets of pane

	bucket  int64
	covered []interval // the windows of bucket
}

type interval struct{ start, end int64 }

func newBuckets(q *query) *buckets {
	return &buckets{calendar: window.NewCalendar(q.Window), slides: q.Window.Slides(), arePanes: q.usesPanes()}
}

// of returns the buckets of a time.
func (b *buckets) of(t int64) []int64 {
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

// windows returns those that the bucket of a key counts for.
func (b *buckets) windows(key []byte) []interval {
	bucket := aggregate.Window(key)
	if bucket == b.bucket && len(b.covered) > 0 {
		return b.covered
	}
	b.bucket, b.covered = bucket, b.covered[:0]
	if !b.arePanes {
		b.covered = append(b.covered, interval{bucket, b.calendar.End(bucket)})
		return b.covered
	}
	for start, end := range b.calendar.Covering(bucket) {
		b.covered = append(b.covered, interval{start, end})
	}
	return b.covered
}

// paneMerger merges the states of panes into those of windows. Each thread has its own share of the windows.
type paneMerger struct {
	collector *aggregate.Collector
	tables    []*aggregate.Table

	data   []byte
	queues [][]paneTask // for each table
	queued int
}

// paneTask is a piece of a pane's state that is to be merged into a window.
type paneTask struct {
	windowStart   int64
	fields, piece aggregate.Span
}

func newPaneMerger(plan *aggregate.Plan, resources memory.Resources) *paneMerger {
	m := &paneMerger{collector: aggregate.NewCollector(plan, resources, resources.Threads), queues: make([][]paneTask, resources.Threads)}
	for range resources.Threads {
		m.tables = append(m.tables, m.collector.NewTable())
	}
	return m
}

func (m *paneMerger) add(windows []interval, paneKey, piece []byte) error {
	if len(windows) == 0 || len(piece) == 0 {
		return nil
	}
	keep := func(text []byte) aggregate.Span {
		m.data = append(m.data, text...)
		return aggregate.Span{Start: uint32(len(m.data) - len(text)), End: uint32(len(m.data))}
	}
	task := paneTask{fields: keep(paneKey[aggregate.WindowSize:]), piece: keep(piece)}
	for _, w := range windows {
		thread, _ := bits.Mul64(uint64(w.start)*0x9e3779b97f4a7c15, uint64(len(m.queues)))
		task.windowStart = w.start
		m.queues[thread] = append(m.queues[thread], task)
	}
	if m.queued += len(windows); m.queued < 1<<15 && len(m.data) < memory.MiB {
		return nil
	}
	return m.work()
}

func (m *paneMerger) work() error {
	var threads errgroup.Group
	for thread, table := range m.tables {
		threads.Go(func() error {
			key := memory.Scratch()
			for _, task := range m.queues[thread] {
				key = append(aggregate.AppendWindow(key[:0], task.windowStart), task.fields.In(m.data)...)
				if err := table.Absorb(key, task.piece.In(m.data), 1); err != nil { // with panes, order does not matter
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

func (m *paneMerger) drain(output aggregate.Output) error {
	if err := m.work(); err != nil {
		return err
	}
	return m.collector.Drain(output)
}

// printPanes prints the windows of the collected panes.
func printPanes(j *job, panes *aggregate.Collector, resources memory.Resources) error {
	merger, buckets := newPaneMerger(j.plan, resources), newBuckets(j.query)
	defer merger.collector.Close()
	err := panes.Drain(aggregate.Entries(j.plan, func(key, piece []byte) error { return merger.add(buckets.windows(key), key, piece) }))
	if err != nil {
		return err
	}
	panes.Close() // its memory goes to the output
	return j.printer.print(resources, merger.drain)
}
