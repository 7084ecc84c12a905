package store

import (
	"errors"
	"os"
	"syscall"
)

// Lock waits for an exclusive lock on an open file, which lasts until the file is closed.
func Lock(file *os.File) error {
	for {
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}
