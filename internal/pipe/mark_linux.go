package pipe

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Both ends of an anonymous pipe share one inode, whose mode nothing else uses. So a tool marks its stdout at its
// start, and takes the mark away when it has succeeded. A mark that is still there at the end of the input means that
// the writer failed or was killed, even by kill -9.
//
// Several tools may write to one pipe, so the mark is a count: the sticky bit for the first, and a binary number in
// bits that grant no access for the others. A full count stays as it is.
var countBits = [...]uint32{unix.S_IXOTH, unix.S_IXGRP, unix.S_IXUSR, unix.S_ISGID, unix.S_ISUID}

var mark struct {
	sync.Mutex
	made bool
}

// MarkStdout says that this process has yet to finish its output. Where that cannot be said, it does nothing.
func MarkStdout() {
	mark.Lock()
	defer mark.Unlock()
	mark.made = isAnonymous(1) && count(1, +1)
}

// UnmarkStdout says that the output is whole.
func UnmarkStdout() {
	mark.Lock()
	defer mark.Unlock()
	if mark.made {
		count(1, -1)
	}
	mark.made = false
}

// WriterFailed reports whether a pipe that has ended is still marked.
func WriterFailed(pipe *os.File) (failed bool) {
	control(pipe, func(fd int) {
		var stat unix.Stat_t
		failed = unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_ISVTX != 0 && isAnonymous(fd)
	})
	return failed
}

// isAnonymous leaves out named FIFOs, whose mode would outlast the pipeline.
func isAnonymous(fd int) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(fd, &system) == nil && system.Type == unix.PIPEFS_MAGIC
}

func count(fd, change int) (done bool) {
	// Unlike flock, this kind of lock works between processes that share a descriptor.
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(uintptr(fd), unix.F_SETLKW, &lock) == nil {
		defer unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_UNLCK}) //nolint:errcheck // it ends with the process
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return false
	}
	mode, others := stat.Mode&0o666, change-1
	if stat.Mode&unix.S_ISVTX != 0 {
		others++
		for i, bit := range countBits {
			if stat.Mode&bit != 0 {
				others += 1 << i
			}
		}
	}
	if others >= 0 {
		mode |= unix.S_ISVTX
		for i, bit := range countBits {
			mode |= bit * uint32(others>>i&1)
		}
	}
	return others < 1<<len(countBits) && unix.Fchmod(fd, mode) == nil
}
