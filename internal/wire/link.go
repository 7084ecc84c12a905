// Package wire is how a tool and its workers on other hosts talk: many streams over one connection, each a
// request and its answer, with a heartbeat beside them.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"mrtools/internal/memory"
)

// errClosed is why a link ends when either side hangs up.
var errClosed = errors.New("the connection was closed")

// ErrSilent is why a link ends when the other side has not been heard for too long.
var ErrSilent = errors.New("it was silent")

// Link is one connection, on which either side can make requests.
type Link struct {
	Remote atomic.Bool // the other side is another host, so data is worth compressing

	conn    *countedConn
	session *yamux.Session
	silence atomic.Int64
	ctx     context.Context
	end     context.CancelCauseFunc
}

type countedConn struct {
	io.ReadWriteCloser
	read, written atomic.Int64
}

func (c *countedConn) Read(p []byte) (int, error) {
	n, err := c.ReadWriteCloser.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (c *countedConn) Write(p []byte) (int, error) {
	c.written.Add(int64(len(p)))
	return c.ReadWriteCloser.Write(p)
}

// Connect starts a link. Exactly one side is the caller. The link ends if the other side is silent
// for the given time; 0 means never.
func Connect(conn io.ReadWriteCloser, caller bool, silence time.Duration) *Link {
	// yamux times single writes and pings, which a slow but live connection can fail.
	const never = 1 << 62
	config := &yamux.Config{AcceptBacklog: 4096, KeepAliveInterval: never, ConnectionWriteTimeout: never, MaxStreamWindowSize: 2 * memory.MiB, LogOutput: io.Discard}
	l := &Link{conn: &countedConn{ReadWriteCloser: conn}}
	start := yamux.Server
	if caller {
		start = yamux.Client
	}
	l.session, _ = start(l.conn, config) // the configuration is valid
	l.ctx, l.end = context.WithCancelCause(context.Background())
	l.Tolerate(silence)
	go l.watch()
	return l
}

// Tolerate changes how long the other side may be silent.
func (l *Link) Tolerate(silence time.Duration) { l.silence.Store(int64(silence)) }

// watch counts ticks, not time, so that this process's own pauses are not held against the other side.
func (l *Link) watch() {
	const tick = 250 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var heard int64
	var quiet, unpinged time.Duration
	for {
		select {
		case <-l.session.CloseChan():
			l.end(errClosed)
			return
		case <-ticker.C:
		}
		limit := time.Duration(l.silence.Load())
		quiet += tick
		unpinged += tick
		if l.conn.read.Load() != heard {
			heard, quiet = l.conn.read.Load(), 0
		}
		if limit > 0 && quiet > limit {
			l.Close(fmt.Errorf("%w for %v", ErrSilent, limit))
		} else if limit > 0 && unpinged >= limit/8 {
			unpinged = 0
			go l.session.Ping() //nolint:errcheck // any answer counts as heard
		}
	}
}

// Context ends with the link, and has the reason as its cause.
func (l *Link) Context() context.Context { return l.ctx }

// Ended reports whether the link has.
func (l *Link) Ended() bool { return l.ctx.Err() != nil }

// Close ends the link and all of its streams.
func (l *Link) Close(cause error) {
	l.end(cause)
	go l.session.Close() //nolint:errcheck // nothing depends on it, and it can wait on a dead connection
}

// Traffic returns the bytes that have passed, either way.
func (l *Link) Traffic() int64 { return l.conn.read.Load() + l.conn.written.Load() }

// Handlers answer requests. Each closes nothing; its stream's context ends if the caller gives up.
type Handlers map[Op]func(*Stream)

// Serve answers requests until the link ends.
func (l *Link) Serve(handlers Handlers) {
	for {
		raw, err := l.session.AcceptStreamWithContext(l.ctx)
		if err != nil {
			l.Close(errClosed)
			return
		}
		go func() {
			s := l.newStream(l.ctx, raw)
			defer s.Close()
			if op, err := s.in.ReadByte(); err == nil && handlers[Op(op)] != nil {
				handlers[Op(op)](s)
			}
		}()
	}
}

// Call sends a request. The caller reads the answer, and closes the stream.
func Call[Request any](ctx context.Context, l *Link, op Op, request Request) (*Stream, error) {
	raw, err := l.session.OpenStream()
	if err != nil {
		return nil, ErrBroken
	}
	s := l.newStream(ctx, raw)
	_ = s.out.WriteByte(byte(op)) // into an empty buffer
	if err := Send(s, request); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Handle makes a handler of serve, which gets the request. Once it has its answer, a caller may Send
// another of the same kind, which is cheaper than a new stream.
func Handle[Request any](serve func(*Stream, Request)) func(*Stream) {
	return func(s *Stream) {
		requests := make(chan Request)
		go func() { // waiting for the next request also shows when the caller gives up on this one
			defer close(requests)
			defer s.cancel()
			for request, err := Receive[Request](s); err == nil; request, err = Receive[Request](s) {
				requests <- request
			}
		}()
		for request := range requests {
			serve(s, request)
			_ = s.Flush() // the caller notices what is missing
		}
	}
}
