package caller

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"mrtools/internal/pipe"
)

// Feed writes to a command's stdin, a pipe, and answers a tool that asks for the stored bytes in its place. The request
// is a byte on a second pipe. A third has a byte and then the stored ones, or just ends if some of stdin has been read.
type Feed struct {
	Streams               // for Open; the caller adds Stdout
	Taken   chan struct{} // closed when the offer is; Grant must then be called
	Closed  chan struct{}

	lines, stored, requests *os.File // this process's ends

	mu      sync.Mutex
	written int
	isTaken bool
}

// NewFeed returns the feed of a pipe with the given ends. It closes lines when a tool takes the offer.
func NewFeed(stdin, lines *os.File) (f *Feed, err error) {
	f = &Feed{Streams: Streams{Stdin: stdin}, Taken: make(chan struct{}), Closed: make(chan struct{}), lines: lines}
	if f.Stored, f.stored, err = os.Pipe(); err == nil {
		f.requests, f.Request, err = os.Pipe()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	go f.answer()
	return f, nil
}

func (f *Feed) answer() {
	n, _ := f.requests.Read(make([]byte, 1))
	_ = f.requests.Close() // so that the request of a second tool fails
	f.mu.Lock()
	f.isTaken = n == 1 && f.isUnread()
	f.mu.Unlock()
	if !f.isTaken {
		_ = f.stored.Close()
		return
	}
	_ = f.lines.Close()
	_, _ = io.Copy(io.Discard, f.Stdin) // the rest of the command is not to get these lines again
	close(f.Taken)
}

func (f *Feed) isUnread() bool { return pipe.Unread(f.Stdin) == f.written }

// MayBeTaken reports whether the command has yet to read any of its stdin.
func (f *Feed) MayBeTaken() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.isTaken || f.isUnread()
}

// Write fails once the offer is taken. It never waits with the lock held, so the count of bytes is always exact.
func (f *Feed) Write(data []byte) (done int, err error) {
	conn, err := f.lines.SyscallConn()
	if err != nil {
		return 0, err
	}
	waitErr := conn.Write(func(fd uintptr) (finished bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for done < len(data) && err == nil {
			if f.isTaken {
				err = os.ErrClosed
			} else if n, failure := unix.Write(int(fd), data[done:]); errors.Is(failure, unix.EAGAIN) {
				return false
			} else if err = failure; err == nil {
				done, f.written = done+n, f.written+n
			}
		}
		return true
	})
	return done, errors.Join(err, waitErr)
}

// Grant lets the tool go on, and returns the pipe for the stored bytes, which the caller closes when it has written them all.
func (f *Feed) Grant() (*os.File, error) {
	pipe.Enlarge(f.stored)
	_, err := f.stored.Write([]byte{0})
	return f.stored, err
}

// Close is called once the command has ended. Writing the stored bytes then fails.
func (f *Feed) Close() {
	close(f.Closed)
	for _, file := range []*os.File{f.Stored, f.Request, f.stored, f.requests} {
		_ = file.Close() // it may be nil, or closed
	}
}
