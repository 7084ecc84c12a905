package mrreduce

import (
	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

// usesPanes reports whether records are counted in panes, which are merged into windows later. Merging
// would lose the order of records in different panes, so where that matters, each record is counted in
// each of its windows.
func (j *job) usesPanes() bool { return j.Window.Slides() && !j.plan.NeedsOrder() }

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

func (j *job) newBuckets() *buckets {
	return &buckets{calendar: window.NewCalendar(j.Window), slides: j.Window.Slides(), arePanes: j.usesPanes()}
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

// paneMerger merges the states of panes into those of windows.
type paneMerger struct {
	*absorber
	key []byte
}

func (m *paneMerger) add(windowStart int64, paneKey, piece []byte) error {
	m.key = append(aggregate.AppendWindow(m.key[:0], windowStart), paneKey[aggregate.WindowSize:]...)
	return m.absorb(m.key, piece)
}

// mergePanes prints the windows of the collected panes.
func (j *job) mergePanes(panes *aggregate.Collector, resources memory.Resources) error {
	merger, buckets := paneMerger{absorber: newAbsorber(j.plan, resources)}, j.newBuckets()
	defer merger.collector.Close()
	err := panes.Drain(aggregate.Entries(j.plan, func(key, piece []byte) error {
		for _, w := range buckets.windows(key) {
			if err := merger.add(w.start, key, piece); err != nil {
				return err
			}
		}
		return nil
	}))
	if err != nil {
		return err
	}
	panes.Close() // its memory goes to the output
	return j.withOutput(resources, merger.collector.Drain)
}
