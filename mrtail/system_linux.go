package mrtail

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserve allocates blocks beyond a file's end, where the system allows. The writes find out if there is no room.
func reserve(file *os.File, offset, length int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length)
}
