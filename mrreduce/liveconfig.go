package mrreduce

import (
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/mrreduce/aggregate"
)

// Live holds the options for input that never ends.
type Live struct {
	Every time.Duration // 0 if there are no ticks
	State string        // the path of the state, or ""
	Flush bool
	Grace time.Duration
	Idle  *time.Duration
	TTL   time.Duration // 0 keeps keys for ever
	Batch batch.Info
}

func (l *Live) isLive() bool { return l.Every > 0 || l.State != "" }

// horizon is the latest time that can advance event time.
func (q *query) horizon() int64 { return (&job{query: q}).now().Add(futureAllowance).UnixMilli() }

// extraColumns names what a row has before and after its window, key and aggregates.
func (l *Live) extraColumns(windowed bool) (before, after []string) {
	switch {
	case !l.isLive():
		return nil, nil
	case windowed:
		return nil, []string{"status"}
	}
	return []string{"time"}, nil
}

// runLive is --every and --state. The function run opens the input and the output, and commits the latter.
func runLive(q *query, run func(reduce func(*job) error) error) error {
	j := &job{query: q}
	opened := func(reduce func(*input.Reader) error) error {
		return run(func(open *job) error {
			*j, q.Resources = *open, open.resources
			return reduce(j.in)
		})
	}
	if q.State != "" {
		return j.withState(opened)
	}
	return opened(j.reduceAtTicks)
}

func (j *job) divide() (own, forOutput memory.Resources) { return j.divideBudget(j.resources) }
func (j *job) newBuckets() *aggregate.Buckets            { return aggregate.NewBuckets(j.plan, j.Window) }
func (j *job) newPaneMerger(r memory.Resources) *aggregate.PaneMerger {
	return aggregate.NewPaneMerger(j.plan, r)
}

func (j *job) withOutput(r memory.Resources, fill func(aggregate.Output) error) error {
	return j.print(r, fill)
}

func (j *job) windowMargins(isLate func(start, end int64) bool) aggregate.Margins {
	return j.printer.windowMargins(func(start, end int64) (string, bool) {
		if isLate(start, end) {
			return "late", true
		}
		return "ontime", false
	})
}
