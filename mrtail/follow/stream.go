package follow

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"mrtools/internal/store"
)

// leastPause lets a busy writer's lines gather.
const leastPause = 2 * time.Millisecond

// sweepPeriod is how often every source is looked at. With a watcher that is only for the changes
// that it misses, such as those made over NFS. The period grows so that idle files stay cheap.
func (r *Reader) sweepPeriod() time.Duration {
	if r.watcher.blind {
		return max(25*time.Millisecond, time.Duration(len(r.sources))*time.Millisecond/2)
	}
	return max(time.Second, time.Duration(len(r.sources))*2*time.Millisecond)
}

// Stream passes lines to sink as they are written, until that fails, every source has stopped,
// or nobody reads stdout any more.
func (r *Reader) Stream(sink Sink) error {
	r.watcher = newWatcher()
	defer r.watcher.close()
	var nextSweep time.Time
	for seen := (events{}); ; {
		var err error
		if seen.names || !time.Now().Before(nextSweep) {
			_, err = r.Poll(sink)
			nextSweep = time.Now().Add(r.sweepPeriod())
		} else {
			err = r.pollWritten(sink, seen.written)
		}
		if stopped, ok := errors.AsType[*SourceError](err); ok && !stopped.All {
			r.warnOfFaults()
		} else if err != nil {
			return err
		}
		clear(r.unsynced)
		time.Sleep(leastPause)
		if seen = r.watcher.wait(time.Until(nextSweep)); seen.closedStdout {
			return store.ErrClosedStdout
		}
	}
}

func (r *Reader) warnOfFaults() {
	for _, s := range r.sources {
		if t := s.state(); t.fault != nil && t.fault.Error() != t.reported {
			t.reported = t.fault.Error()
			r.Warn(t.fault)
		}
	}
}

// events is what a watcher has seen.
type events struct {
	written      []string // the paths of files
	names        bool     // a file was made, moved or deleted, or events were lost
	closedStdout bool
}

func (r *Reader) pollWritten(sink Sink, paths []string) error {
	r.begin(sink)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if s := r.byPath[path]; s != nil && r.isActive(s) {
			if err := r.pollSource(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) watch(dir string) {
	if r.watcher != nil {
		r.watcher.add(dir)
	}
}

// await waits until one of the descriptors, of which the first is stdout, has something to report.
func await(fds []unix.PollFd, timeout time.Duration) (closedStdout bool) {
	_, err := unix.Poll(fds, int(max(timeout, 0).Milliseconds())+1)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
