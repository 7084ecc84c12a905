package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// streams gives a command files for its readers and writers. os/exec would do that too, but would not tell
// when bash has exited while a background process holds a pipe, and would show a failed input as one that has ended.
type streams struct {
	fail context.CancelCauseFunc

	outputs []*os.File // that the command writes
	toClose []*os.File // once it has ended
	copying sync.WaitGroup
}

// pipe returns nils, and fails the command, if there is none to be had.
func (s *streams) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		s.fail(err)
	}
	return r, w
}

func (s *streams) input(from io.Reader) io.Reader {
	if _, isFile := from.(*os.File); isFile || from == nil {
		return from
	}
	r, w := s.pipe()
	s.toClose = append(s.toClose, r, w)
	s.copying.Go(func() {
		_, err := io.Copy(w, from)
		if err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			s.fail(err)
			return
		}
		_ = w.Close()
	})
	return r
}

func (s *streams) output(to io.Writer) io.Writer {
	if to == nil {
		return nil
	}
	if file, isFile := to.(*os.File); isFile {
		s.outputs = append(s.outputs, file)
		return file
	}
	r, w := s.pipe()
	s.outputs, s.toClose = append(s.outputs, w), append(s.toClose, w)
	s.copying.Go(func() {
		defer r.Close() //nolint:errcheck // it is only read
		if _, err := io.Copy(to, r); err != nil {
			s.fail(err)
		}
	})
	return w
}

// blocked reports whether an output is full, so that whoever writes it is waiting for its reader.
func (s *streams) blocked() (full bool) {
	for _, file := range s.outputs {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 0)
				full = full || ready <= 0
			})
		}
	}
	return full
}

func (s *streams) wait() {
	for _, file := range s.toClose {
		_ = file.Close() // it may be nil, or closed
	}
	s.copying.Wait()
}
