package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// MemoryFile opens a nameless file in memory or, where the system has none, as Temp does.
func MemoryFile(dir string) (*os.File, error) {
	fd, err := unix.MemfdCreate("mrtools", unix.MFD_CLOEXEC)
	if err != nil {
		return Temp(dir)
	}
	return os.NewFile(uintptr(fd), "file in memory"), nil
}
