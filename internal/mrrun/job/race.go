package job

import (
	"slices"
	"time"
)

// Try is an attempt that is running.
type Try struct {
	*Entry
	Host  *Host
	Size  int64 // of its input
	Began time.Time
}

// pace is the attempts at one kind of task that have succeeded on one host.
type pace struct {
	took        time.Duration
	size, count int64
}

// expected takes the longer of two guesses: that time goes with size, and that it does not.
func (p pace) expected(size int64) time.Duration {
	return max(p.took/time.Duration(p.count), time.Duration(float64(p.took)*float64(size)/float64(max(p.size, 1))))
}

// Succeeded tells the scheduler how fast a host is.
func (t Try) Succeeded(now time.Time) {
	p := &t.Host.paces[t.Kind]
	p.took += now.Sub(t.Began)
	p.size += t.Size
	p.count++
}

// Race starts a second attempt at the oldest task that a free slot of another host would have finished well before now.
// It returns nil if there is none. It is for when Next has nothing, and so for the end of a phase.
func (s *Scheduler) Race(running []Try, now time.Time) (*Entry, *Host) {
	const margin = 200 * time.Millisecond // quick tasks vary by more than their own length
	slices.SortFunc(running, func(a, b Try) int { return a.Began.Compare(b.Began) })
	for _, try := range running {
		// Parts that are left have their places, so that those of two jobs meet.
		hasItsHost := try.Pin != nil || s.Leaves && try.Kind == Reduce
		if try.Running > 1 || hasItsHost || try.Kind == Each || !s.ready(try.Entry) {
			continue
		}
		for _, h := range s.working {
			p := h.paces[try.Kind]
			mayTake := h != try.Host && h.Running < h.Slots && !slices.Contains(try.failedOn, h)
			if mayTake && p.count > 0 && now.Sub(try.Began) > p.expected(try.Size)*3/2+margin {
				return s.begin(try.Entry, h)
			}
		}
	}
	return nil, nil
}
