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

// changeTimeOf returns when a file's inode last changed, which unlike its time of writing cannot be set.
func changeTimeOf(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctimespec.Nano()
	}
	return 0
}

// watcher sees nothing, so the sources are polled.
type watcher struct{ blind bool }

func newWatcher() *watcher { return &watcher{blind: true} }

func (*watcher) add(string) {}

func (*watcher) wait(timeout time.Duration) events {
	return events{closedStdout: await([]unix.PollFd{{Fd: 1}}, timeout)}
}

func (*watcher) close() {}
