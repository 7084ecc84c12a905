package live

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"mrtools/internal/aggregate"
)

// futureAllowance is how far ahead of the clock a record may be, and still be taken for the present.
const futureAllowance = 5 * time.Minute

// leastStray is how far ahead of all others a record must be, at least, to be taken for a stray.
const leastStray = time.Hour

// never is later than every time.
const never = math.MaxInt64 / 2

// marks say how far time has come. They know a window by its end.
//
// A window is open, then closed but kept for --revise, and then forgotten. Most pass these steps in order
// of time, but --flush closes later ones too, and so does a clock that is ahead for a while.
type marks struct {
	Newest    int64 `json:"newest"`              // event time, once the reader has caught up
	Closed    int64 `json:"closed"`              // the windows up to here are closed
	Printed   spans `json:"printed,omitempty"`   // so are these, which include every window that has had a row
	Forgotten int64 `json:"forgotten"`           // the windows up to here are forgotten
	Discarded spans `json:"discarded,omitempty"` // so are these
	NextEnd   int64 `json:"next_end"`            // the first open window that has records

	BeforeJump *int64 `json:"before_jump,omitempty"` // Newest without a record that may yet prove a stray
}

func newMarks() *marks {
	return &marks{Newest: aggregate.NoTime, Closed: aggregate.NoTime, Forgotten: aggregate.NoTime, NextEnd: never}
}

func (m *marks) isClosed(end int64) bool { return end <= m.Closed || m.Printed.has(end) }

func (m *marks) isForgotten(end int64) bool { return end <= m.Forgotten || m.Discarded.has(end) }

// rewind takes back what a clock that was ahead has done.
func (m *marks) rewind(clock int64) {
	m.reopenAfter(clock)
	if m.Newest > clock+futureAllowance.Milliseconds() {
		m.Newest = m.Closed
	}
}

// reopenAfter opens the windows after a time again, unless they have had a row.
func (m *marks) reopenAfter(t int64) {
	if m.Closed <= t {
		return
	}
	m.Closed = aggregate.NoTime
	if past := m.Printed.within(aggregate.NoTime, t); len(past) > 0 {
		m.Closed = past[len(past)-1].Last
	}
	m.Discarded = m.Discarded.union(m.Printed.within(m.Closed, m.Forgotten))
	m.Forgotten = min(m.Forgotten, m.Closed)
}

// advance moves the marks on for a tick.
func (m *marks) advance(now moment, o *Options) {
	clock := now.clock.UnixMilli()
	m.Newest = min(m.Newest, clock)
	if now.caughtUp {
		m.Closed = max(m.Closed, m.Newest-o.Grace.Milliseconds())
	}
	if now.caughtUp && o.Idle != nil {
		m.Closed = max(m.Closed, clock-o.Idle.Milliseconds())
	}
	m.Forgotten = max(m.Forgotten, m.Closed-o.Revise.Milliseconds())
	m.Discarded = m.Discarded.within(m.Forgotten, never)
}

// spans are ranges of times, in order and apart.
type spans []span

type span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func (s spans) search(t int64) (i int, found bool) {
	i = sort.Search(len(s), func(i int) bool { return s[i].Last >= t })
	return i, i < len(s) && s[i].First <= t
}

func (s spans) has(t int64) bool {
	_, found := s.search(t)
	return found
}

func (s *spans) add(t int64) {
	if i, found := s.search(t); !found {
		*s = slices.Insert(*s, i, span{t, t})
	}
}

// within returns a copy of what lies after one time and up to another.
func (s spans) within(after, upTo int64) (part spans) {
	for _, whole := range s {
		if cut := (span{max(whole.First, after+1), min(whole.Last, upTo)}); cut.First <= cut.Last {
			part = append(part, cut)
		}
	}
	return part
}

func (s spans) union(other spans) (all spans) {
	for _, next := range slices.SortedFunc(slices.Values(slices.Concat(s, other)), func(a, b span) int { return cmp.Compare(a.First, b.First) }) {
		if last := len(all) - 1; last >= 0 && next.First <= all[last].Last {
			all[last].Last = max(all[last].Last, next.Last)
		} else {
			all = append(all, next)
		}
	}
	return all
}

// coarsen fills the gaps up to a time, apart from the latest and the widest. A clock's jump is one of those.
func (s spans) coarsen(upTo int64) spans {
	const keptGaps = 16
	n, _ := s.search(upTo)
	n -= keptGaps
	if n <= 2*keptGaps {
		return s
	}
	gap := func(i int) int64 { return s[i].First - s[i-1].Last }
	var gaps []int64
	for i := 1; i < n; i++ {
		gaps = append(gaps, gap(i))
	}
	slices.Sort(gaps)
	coarse := spans{s[0]}
	for i := 1; i < n; i++ {
		if gap(i) > gaps[len(gaps)-1-keptGaps] {
			coarse = append(coarse, s[i])
		}
		coarse[len(coarse)-1].Last = s[i].Last
	}
	return append(coarse, s[n:]...)
}
