package follow

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/record"
)

// poller is a family or a partition.
type poller interface {
	poll() error
	state() *tracked
}

// tracked is a stored source that one of this run's operands stands for.
type tracked struct {
	*Source
	reader  *Reader
	operand *operand
	placed  bool // it has cursors, or had no files when it was scanned
	isBack  bool // it had gone, and what it had learned of its copies has not been kept
	first   bool // the run's Start applies to it

	// Of the file that was last read:
	header  *record.Origin
	title   int64 // the lines before its first record
	titleOf fileID

	advanced   bool // this poll has moved a cursor
	lag        int64
	warnedOfCR bool

	fault    error // why its last scan stopped
	retryAt  time.Time
	reported string // the last fault that Stream has warned of
}

type fileID struct {
	inode uint64
	birth int64
}

func (t *tracked) state() *tracked { return t }

// shown spells the path of one of the source's files as the user spelled the source.
func (t *tracked) shown(path string) string {
	relative, err := filepath.Rel(filepath.Dir(string(t.Path)), path)
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return filepath.Join(filepath.Dir(string(t.Name)), relative)
}

// pollSource returns only the sink's errors. Any other stops this source alone.
func (r *Reader) pollSource(s poller) error {
	t, started := s.state(), time.Now()
	if !r.isActive(s) || r.Patient && started.Before(t.retryAt) {
		return nil
	}
	before, placed := *t.Source, t.placed
	before.Cursors = slices.Clone(t.Cursors)
	err := r.pollSettled(s)
	r.changed = r.changed || placed != t.placed || !before.Missing.Equal(t.Missing) || before.Forgotten != t.Forgotten || before.Scheme != t.Scheme ||
		!slices.Equal(before.Patterns, t.Patterns) || !slices.Equal(before.Cursors, t.Cursors)
	t.fault = nil
	switch {
	case err == nil:
		t.reported = ""
	case errors.As(err, new(sinkError)):
		return err
	case errors.Is(err, errGrowing), errors.Is(err, ErrLater):
		r.behind = true
	case errors.Is(err, errChanged):
		t.fault = err
	default:
		// A source that has stopped must not take the time of those that go on.
		t.fault, t.retryAt = err, time.Now().Add(min(20*time.Since(started), time.Minute))
	}
	return nil
}

// errRescan means that a scan has learned something that calls for another at once.
var errRescan = errors.New("its files have to be listed again")

// pollSettled waits out a rotation in progress.
func (r *Reader) pollSettled(s poller) error {
	const mostRescans = 100 // each needs a new pattern, or a cursor that has changed hands
	for pause, rescans := time.Millisecond, 0; ; {
		if !s.state().placed {
			r.awaitFileClock()
		}
		switch err := s.poll(); {
		case errors.Is(err, errRescan) && rescans < mostRescans:
			rescans++
		case errors.Is(err, errChanged) && pause <= 2*time.Second && !errors.As(err, new(sinkError)):
			time.Sleep(pause)
			pause, r.pollStart = 2*pause, time.Now()
		default:
			return err
		}
	}
}
