package follow

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"mrtools/internal/store"
)

const (
	// sweepPeriod is how often every source is looked at, for the changes that no watcher reports,
	// such as those made over NFS.
	sweepPeriod = time.Second
	// blindPeriod replaces it where there is no watcher.
	blindPeriod = 25 * time.Millisecond
	// leastPause lets a busy writer's lines gather.
	leastPause = 2 * time.Millisecond
)

// Stream passes lines to sink as they are written, until that fails or nobody reads stdout any more.
func (r *Reader) Stream(sink Sink) error {
	r.watcher = newWatcher()
	defer r.watcher.close()
	var nextSweep time.Time
	for news := (news{}); ; {
		started := time.Now()
		if news.names || !started.Before(nextSweep) {
			if _, err := r.Poll(sink); err != nil {
				return err
			}
			nextSweep = time.Now().Add(sweepPeriod)
			if r.watcher.blind {
				nextSweep = time.Now().Add(min(max(blindPeriod, 100*time.Since(started)), sweepPeriod))
			}
		} else if err := r.pollWritten(sink, news.written); err != nil {
			return err
		}
		clear(r.unsynced)
		time.Sleep(leastPause)
		if news = r.watcher.wait(time.Until(nextSweep)); news.closedStdout {
			return store.ErrClosedStdout
		}
	}
}

// news is what a watcher has seen.
type news struct {
	written      []string // the paths of files
	names        bool     // a file was made, moved or deleted, or events were lost
	closedStdout bool
}

func (r *Reader) pollWritten(sink Sink, paths []string) error {
	r.begin(sink)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if s := r.byPath[path]; s != nil && r.active[string(s.state().Path)] == s {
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
