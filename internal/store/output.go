// Package store writes files and directories that appear whole or not at all.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"mrtools/internal/cleanup"
	"mrtools/internal/delegate"
	"mrtools/internal/pipe"
)

// ErrClosedStdout means that nobody reads stdout any more. It ends a tool quietly.
var ErrClosedStdout = errors.New("stdout is closed")

// Output is an unbuffered destination. A regular file or an object takes its place only at Commit.
// Callers defer Abort, which does nothing after Commit.
type Output struct {
	name     string
	file     *os.File
	isStdout bool
	pending  *renameio.PendingFile // nil for streams
	upload   *delegate.Upload      // in place of file
	forget   func()
	flusher  Flusher
}

// Stdout returns the standard output. It writes through a second descriptor, because Go ends the
// process on a broken descriptor 1 before children and temporary files have been dealt with.
func Stdout() (*Output, error) {
	fd, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if pipe.WasClosed(1) {
		err = unix.EBADF
	}
	if err != nil {
		return nil, fmt.Errorf("stdout: %w", err)
	}
	file := os.NewFile(uintptr(fd), "stdout")
	pipe.Enlarge(file)
	return &Output{name: "stdout", file: file, isStdout: true}, nil
}

// Create starts to write a file or an object. It writes through symbolic links, FIFOs and devices, and keeps
// an old file's mode and, where permitted, its owner.
func Create(path string) (*Output, error) {
	out := &Output{name: path}
	if delegate.IsURL(path) {
		err := delegate.CheckURL(path)
		if err != nil {
			return nil, err
		} else if out.upload, err = delegate.Create(path); err != nil {
			return nil, Named(path, err)
		}
		return out, nil
	}
	if err := out.open(); err != nil {
		out.Abort()
		return nil, Named(path, err)
	}
	return out, nil
}

func (o *Output) open() error {
	target, isDescriptor, err := followLinks(o.name)
	if err != nil {
		return err
	}
	old, err := os.Stat(o.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return o.stage(target, 0o666)
	case err != nil:
		return err
	case isDescriptor || !old.Mode().IsRegular():
		o.file, err = os.OpenFile(o.name, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	// A rename would replace a file that the user has made read-only.
	if err := unix.Access(target, unix.W_OK); err != nil {
		return err
	}
	if err := o.stage(target, 0o600); err != nil {
		return err
	}
	return inherit(o.file, old)
}

func (o *Output) stage(target string, mode fs.FileMode) (err error) {
	o.forget, err = cleanup.Make(func() (func(), error) {
		pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(mode), renameio.WithReplaceOnClose())
		if err != nil {
			return nil, err
		}
		o.pending, o.file = pending, pending.File
		return func() { _ = os.Remove(pending.Name()) }, nil
	})
	return err
}

// inherit gives file the owner and mode of the one it replaces.
func inherit(file *os.File, old fs.FileInfo) error {
	mode := old.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		if file.Chown(int(stat.Uid), int(stat.Gid)) != nil && file.Chown(-1, int(stat.Gid)) != nil {
			// The old group's rights must not pass to another group.
			mode = mode&^0o070 | mode&(mode<<3)&0o070
		}
	}
	return file.Chmod(mode)
}

// followLinks returns the name that path finally stands for, which need not exist, and whether
// that is an open descriptor such as /dev/stdout.
func followLinks(path string) (target string, isDescriptor bool, err error) {
	for range 40 {
		dir, base := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, base)
		if dir == "/dev/fd" || (strings.HasPrefix(dir, "/proc/") && strings.HasSuffix(dir, "/fd")) {
			return path, true, nil
		}
		link, notLink := os.Readlink(path)
		if notLink != nil {
			return path, false, nil //nolint:nilerr // the chain ends here
		}
		path = link
		if !filepath.IsAbs(link) {
			path = dir + "/" + link
		}
	}
	return "", false, syscall.ELOOP
}

func (o *Output) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if o.upload != nil {
		n, err := o.upload.Write(p)
		return n, Named(o.name, err)
	}
	n, err := o.file.Write(p)
	if o.isStdout && errors.Is(err, syscall.EPIPE) {
		return n, ErrClosedStdout
	}
	if o.pending != nil {
		o.flusher.Wrote(o.file, n)
	}
	return n, Named(o.name, err)
}

// Commit makes the output durable and puts it in its place.
func (o *Output) Commit() error {
	defer o.Abort()
	if o.upload != nil {
		return Named(o.name, o.upload.Commit())
	} else if o.pending == nil {
		return Named(o.name, o.file.Close())
	}
	if err := o.pending.Close(); err != nil {
		return Named(o.name, err)
	}
	return Named(o.name, SyncDir(filepath.Dir(o.pending.Name())))
}

// Abort leaves any old file as it was.
func (o *Output) Abort() {
	switch {
	case o.upload != nil:
		o.upload.Abort()
	case o.pending != nil:
		_ = o.pending.Cleanup()
		o.forget()
	case o.file != nil:
		_ = o.file.Close()
	}
}

// WriteFile replaces path with data, atomically and durably.
func WriteFile(path string, data []byte) error {
	return Produce(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Produce replaces path with what write writes, if it succeeds.
func Produce(path string, write func(io.Writer) error) error {
	out, err := Create(path)
	if err != nil {
		return err
	}
	return out.Fill(write)
}

// Fill commits what write writes, or aborts if it fails.
func (o *Output) Fill(write func(io.Writer) error) error {
	defer o.Abort()
	if err := write(o); err != nil {
		return err
	}
	return o.Commit()
}
