package seglog

import (
	"errors"
	"os"
	"slices"
	"time"

	"mrtools/internal/memory"
	"mrtools/internal/store"
)

// Retention says how much of a log to keep. The zero value keeps all.
type Retention struct {
	Age  time.Duration // of a segment's last write
	Size int64         // of all partitions together
}

// Only whole segments expire, so they are kept to about this fraction of what is retained.
const segmentsRetained = 8

const (
	largestSegment  = 128 * memory.MiB
	smallestSegment = memory.KiB
)

func (r Retention) segmentSize(partitions int) int64 {
	if r.Size == 0 {
		return largestSegment
	}
	return min(max(r.Size/int64(segmentsRetained*partitions), smallestSegment), largestSegment)
}

// stale reports whether a segment was last written in an earlier period than the present one.
// Ending it then lets a quiet partition's lines expire too.
func (r Retention) stale(modified time.Time) bool {
	period := r.Age / segmentsRetained
	return period > 0 && modified.Before(time.Now().Truncate(period))
}

// expire deletes the segments that are not to be retained, oldest first. A partition's newest segment
// stays, since its name holds the partition's offset.
func (w *Writer) expire() error {
	if w.retention == (Retention{}) {
		return nil
	}
	type candidate struct {
		Segment
		dir string
	}
	var candidates []candidate
	var total int64
	for _, a := range w.queues {
		segments, err := a.endIfExpired()
		if err != nil {
			return err
		}
		var modified time.Time
		for i, s := range segments {
			// Even if the clock was set back, a partition must expire from its start.
			if s.Modified.After(modified) {
				modified = s.Modified
			}
			if s.Modified, total = modified, total+s.Size; i < len(segments)-1 {
				candidates = append(candidates, candidate{s, a.Dir()})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.Modified.Compare(b.Modified) })
	for _, c := range candidates {
		if !w.retention.tooOld(c.Segment) && (w.retention.Size == 0 || total <= w.retention.Size) {
			break
		}
		if err := locked(c.dir, func() error { return os.Remove(c.Path) }); err != nil && !errors.Is(err, os.ErrNotExist) {
			return store.Named(c.Path, err)
		}
		total -= c.Size
	}
	return nil
}

func (r Retention) tooOld(s Segment) bool { return r.Age > 0 && time.Since(s.Modified) > r.Age }

// endIfExpired starts a new segment if the newest is too old, and returns the segments.
func (a *appender) endIfExpired() ([]Segment, error) {
	segments, err := a.Segments()
	if err != nil {
		return nil, err
	}
	if newest := segments[len(segments)-1]; newest.Size == 0 || !a.retention.tooOld(newest) {
		return segments, nil
	}
	if err := a.append(nil); err != nil {
		return nil, err
	}
	return a.Segments()
}
