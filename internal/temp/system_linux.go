package temp

import (
	"os"

	"golang.org/x/sys/unix"
)

// MemoryFile opens a nameless file in memory or, where the system has none, as File does.
func MemoryFile(dir string) (*os.File, error) {
	fd, err := unix.MemfdCreate("mrtools", unix.MFD_CLOEXEC)
	if err != nil {
		return File(dir)
	}
	return os.NewFile(uintptr(fd), "file in memory"), nil
}

func openNameless(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
}

// Discard gives back the disk space of a range that will not be read again, where the system allows.
func Discard(file *os.File, offset, length int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

func isInMemory(dir string) bool {
	var system unix.Statfs_t
	return unix.Statfs(dir, &system) == nil && (system.Type == unix.TMPFS_MAGIC || system.Type == unix.RAMFS_MAGIC)
}
