package follow

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// birthOf tells a file from an earlier one with the same inode. It is 0 if the system does not keep it.
func birthOf(file *os.File) int64 {
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return 0
	}
	return max(stat.Btim.Nano(), 0)
}

// fileClock is the clock that stamps files.
func fileClock() time.Time { return time.Now() }

// wasTouched reports whether a file's last change looks like that of touch, which also sets the time of access.
func wasTouched(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Atimespec == stat.Mtimespec
}

// watcher sees nothing, so the sources are polled.
type watcher struct{ blind bool }

func newWatcher() *watcher { return &watcher{blind: true} }

func (*watcher) add(string) {}

func (*watcher) wait(timeout time.Duration) events {
	return events{closedStdout: await([]unix.PollFd{{Fd: 1}}, timeout)}
}

func (*watcher) close() {}
