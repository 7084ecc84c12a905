package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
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

// Temp opens a file in dir ("" for $TMPDIR) that has no name, so that nothing can leave it behind.
func Temp(dir string) (*os.File, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	file, err := openNameless(dir)
	if err != nil { // not every file system has nameless files
		var forget func()
		forget, err = cleanup.Make(func() (func(), error) {
			if file, err = os.CreateTemp(dir, "mrtools-"); err != nil {
				return nil, err
			}
			return func() {}, os.Remove(file.Name())
		})
		if err == nil {
			forget()
		}
	}
	return file, TempError(dir, err)
}

// TempError words a failure of a temporary file in dir.
func TempError(dir string, err error) error {
	if dir == "" {
		dir = os.TempDir()
	}
	return hint.With(Named("temporary file in "+dir, err), "choose another directory with -T DIR")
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

// control runs a system call on file without changing its blocking mode, as Fd may.
func control(file *os.File, call func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { call(int(fd)) })
	}
}
