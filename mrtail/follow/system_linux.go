package follow

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// birthOf tells a file from an earlier one with the same inode. It is 0 if the system does not keep it.
func birthOf(file *os.File) int64 {
	var stat unix.Statx_t
	if unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*int64(time.Second) + int64(stat.Btime.Nsec)
}

// fileClock is the clock that stamps files. It lags behind the true one by up to a tick.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // Linux has had it since 2.6.32
	return time.Unix(now.Unix())
}

// changeTimeOf returns when a file's inode last changed, which unlike its time of writing cannot be set.
func changeTimeOf(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return 0
}

// watcher learns of changes in directories from inotify.
type watcher struct {
	fd     int
	dirs   map[int32]string
	blind  bool // some directory could not be watched
	buffer []byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	return &watcher{fd: fd, dirs: map[int32]string{}, blind: err != nil, buffer: make([]byte, 64<<10)}
}

// add may be called again for the same path, which may by then be another directory.
func (w *watcher) add(dir string) {
	id, err := unix.InotifyAddWatch(w.fd, dir, unix.IN_MODIFY|unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE)
	if err == nil {
		w.dirs[int32(id)] = dir
	} else if !isAbsent(err) {
		w.blind = true
	}
}

func (w *watcher) wait(timeout time.Duration) (seen events) {
	seen.closedStdout = await([]unix.PollFd{{Fd: 1}, {Fd: int32(w.fd), Events: unix.POLLIN}}, timeout)
	size, _ := unix.Read(w.fd, w.buffer)
	for rest := w.buffer[:max(size, 0)]; len(rest) > 0; {
		word := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
		id := int32(word(0))
		mask := word(1)
		end := unix.SizeofInotifyEvent + int(word(3))
		if mask&unix.IN_MODIFY != 0 {
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			seen.written = append(seen.written, filepath.Join(w.dirs[id], string(name)))
		} else {
			seen.names = true
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(w.dirs, id)
		}
		rest = rest[end:]
	}
	return seen
}

func (w *watcher) close() { _ = unix.Close(w.fd) }
