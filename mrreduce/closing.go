package mrreduce

import (
	"maps"
	"math"
	"time"

	"mrtools/internal/memory"
	"mrtools/mrreduce/aggregate"
)

// futureAllowance is how far ahead of the clock a record may be, and still advance event time.
const futureAllowance = 5 * time.Minute

// never is later than every time.
const never = math.MaxInt64 / 2

// marks says how far time has come. They are stored with the state.
type marks struct {
	Newest  int64           `json:"newest"`            // the latest time seen, which is event time once the reader has caught up
	Closed  int64           `json:"closed"`            // the windows that end by this time are closed
	Flushed map[int64]int64 `json:"flushed,omitempty"` // so are these later ones, from start to end
	NextEnd int64           `json:"next_end"`          // the first end of an open window that has records
}

func newMarks() *marks {
	return &marks{Newest: aggregate.NoTime, Closed: aggregate.NoTime, NextEnd: never}
}

func (m *marks) isClosed(start, end int64) bool {
	if end <= m.Closed {
		return true
	}
	_, flushed := m.Flushed[start]
	return flushed
}

// closer is the policy with windows. It holds the state of each key in each bucket that an open window
// still needs.
type closer struct {
	*job
	marks     *marks
	before    marks // at the start of the tick
	closing   bool
	nextEnd   int64
	late, due []aggregate.Interval // of the key being visited

	buckets *aggregate.Buckets
	merger  *merger
	output  aggregate.Output
	printer *aggregate.Combiner   // if buckets are windows
	panes   *aggregate.PaneMerger // if they are not
}

func (j *job) newCloser(marks *marks, resources memory.Resources) *closer {
	c := &closer{job: j, marks: marks, buckets: j.newBuckets(), merger: newMerger(j.plan)}
	if j.usesPanes() {
		resources = resources.Share(2)
		c.panes = j.newPaneMerger(resources)
	}
	c.output = j.rows(resources, func() aggregate.Margins { return j.windowMargins(c.before.isClosed) })
	c.printer = aggregate.NewCombiner(j.plan, c.output)
	return c
}

func (c *closer) begin(now moment, newest int64) (due bool) {
	m := c.marks
	c.before, c.closing = *m, now.closing
	if m.Newest = max(m.Newest, newest); now.caughtUp {
		m.Closed = max(m.Closed, m.Newest-c.Grace.Milliseconds())
	}
	if now.caughtUp && c.Idle != nil {
		m.Closed = max(m.Closed, now.clock.Add(-*c.Idle).UnixMilli())
	}
	m.Flushed = map[int64]int64{}
	maps.Copy(m.Flushed, c.before.Flushed)
	maps.DeleteFunc(m.Flushed, func(_, end int64) bool { return end <= m.Closed })
	c.nextEnd = never
	return c.closing || m.NextEnd <= m.Closed
}

func (c *closer) visit(key, held, fresh []byte) (hold []byte, err error) {
	state, err := c.merger.merge(held, fresh)
	if err != nil {
		return nil, err
	}
	c.late, c.due = c.late[:0], c.due[:0]
	for _, w := range c.buckets.Windows(key) {
		switch {
		case c.before.isClosed(w.Start, w.End):
			c.late = append(c.late, w)
		case w.End <= c.marks.Closed:
			c.due = append(c.due, w)
		case c.closing:
			c.due, c.marks.Flushed[w.Start] = append(c.due, w), w.End
		default:
			hold, c.nextEnd = state, min(c.nextEnd, w.End)
		}
	}
	if err := c.print(c.late, key, fresh); err != nil {
		return nil, err
	}
	return hold, c.print(c.due, key, state)
}

func (c *closer) print(windows []aggregate.Interval, key, state []byte) error {
	if c.panes != nil {
		return c.panes.Add(windows, key, state)
	}
	if len(windows) == 0 || len(state) == 0 {
		return nil
	}
	return c.printer.Write(key, state, nil)
}

func (c *closer) end() (err error) {
	if c.marks.NextEnd = c.nextEnd; c.panes != nil {
		err = c.panes.Drain(c.output)
	} else {
		err = c.printer.Flush()
	}
	if err != nil {
		return err
	}
	return c.output.Finish()
}
