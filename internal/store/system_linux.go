package store

import (
	"os"

	"golang.org/x/sys/unix"
)

func openNameless(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
}

// EnlargePipe lets a pipe hold several blocks, where the system allows. Other files are left alone.
func EnlargePipe(file *os.File) {
	control(file, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) })
}

// Discard gives back the disk space of a range that will not be read again, where the system allows.
func Discard(file *os.File, offset, length int64) {
	control(file, func(fd int) {
		_ = unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
	})
}

func startWriteback(file *os.File, offset, length int64) {
	control(file, func(fd int) { _ = unix.SyncFileRange(fd, offset, length, unix.SYNC_FILE_RANGE_WRITE) })
}

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
