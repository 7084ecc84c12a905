package seglog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/memory"
	"mrtools/internal/store"
)

// Retention says how much of a log to keep. The zero value keeps all.
type Retention struct {
	Age  time.Duration `json:"age,omitempty"`  // of a segment's last write
	Size int64         `json:"size,omitempty"` // of all partitions together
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

// Expire deletes the segments that are not to be retained, oldest first. A partition's newest segment
// stays, since its name holds the partition's offset; if it is too old, another is started.
func (l *Log) Expire(r Retention) error {
	if r == (Retention{}) {
		return nil
	}
	// Deleting comes first, since a new segment may need the room.
	outdated, err := l.deleteExpired(r)
	if err != nil || len(outdated) == 0 {
		return err
	}
	for _, p := range outdated {
		if err := newAppender(p, r).append(nil); err != nil {
			return err
		}
	}
	_, err = l.deleteExpired(r)
	return err
}

// deleteExpired returns the partitions whose newest segments are too old.
func (l *Log) deleteExpired(r Retention) (outdated []Partition, err error) {
	var candidates []Segment
	var total int64
	for _, p := range l.All() {
		segments, err := p.Segments()
		if err != nil {
			return nil, err
		}
		var modified time.Time
		for i, s := range segments {
			// Even if the clock was set back, a partition must expire from its start.
			if s.Modified.After(modified) {
				modified = s.Modified
			}
			s.Modified, total = modified, total+s.Size
			if i < len(segments)-1 {
				candidates = append(candidates, s)
			} else if s.Size > 0 && r.tooOld(s) {
				outdated = append(outdated, p)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b Segment) int { return a.Modified.Compare(b.Modified) })
	for _, s := range candidates {
		if !r.tooOld(s) && (r.Size == 0 || total <= r.Size) {
			break
		}
		err := locked(filepath.Dir(s.Path), func(*os.File) error { return os.Remove(s.Path) })
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, store.Named(s.Path, err)
		}
		total -= s.Size
	}
	return outdated, nil
}

func (r Retention) tooOld(s Segment) bool { return r.Age > 0 && time.Since(s.Modified) > r.Age }
