package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"mrtools/internal/memory"
	"mrtools/internal/pipe"
)

// quietPipe reads a command's output. Commands write a few KiB at a time, and waking a thread for each write,
// as Go's poller would, costs a third of what awk itself does. So after a small read this lets the pipe fill.
type quietPipe struct {
	stopped context.Context // a child of the command may hold the other end for ever
	fd      int
	lull    bool
}

func newQuietPipe(ctx context.Context) (*quietPipe, *os.File, error) {
	var fds [2]int
	syscall.ForkLock.RLock() // no other command may inherit these
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(fds[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	w := os.NewFile(uintptr(fds[1]), "pipe")
	pipe.Enlarge(w)
	return &quietPipe{stopped: ctx, fd: fds[0]}, w, nil
}

func (p *quietPipe) Read(data []byte) (int, error) {
	if p.lull && runtime.GOOS == "linux" { // elsewhere pipes are too small
		p.await(0, 1)
	}
	for p.stopped.Err() == nil {
		if !p.await(unix.POLLIN, 100) {
			continue
		}
		switch n, err := unix.Read(p.fd, data); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, os.NewSyscallError("read", err)
		case n == 0:
			return 0, io.EOF
		default:
			p.lull = n < min(len(data), 32*memory.KiB)
			return n, nil
		}
	}
	return 0, p.stopped.Err()
}

// await reports whether one of the events, or the end of the output, came in time.
func (p *quietPipe) await(events int16, milliseconds int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: events}}, milliseconds)
	return ready > 0
}

func (p *quietPipe) Close() error { return unix.Close(p.fd) }
