package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Named words a system error as "name: cause", with the name that the user knows.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	} else if link, ok := errors.AsType[*os.LinkError](err); ok {
		err = link.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// SyncDir makes the names in a directory durable, where the system has a way to.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) { // a drop box: writable, but not readable
		return nil
	} else if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}

// Flusher starts to write a growing file to disk, so that the final fsync has little left to wait for.
type Flusher struct{ written, flushed int64 }

// Wrote notes that n more bytes were appended to file.
func (f *Flusher) Wrote(file *os.File, n int) {
	const stride = 8 << 20
	if f.written += int64(n); f.written-f.flushed >= stride {
		startWriteback(file, f.flushed, f.written-f.flushed)
		f.flushed = f.written
	}
}
