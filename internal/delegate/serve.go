package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
)

// Call is the server's end of a request. In and Out may be nil.
type Call struct {
	Request
	In, Out *os.File

	socket *os.File
	commit chan Commit
}

// Handler does a call's work. Its context ends when the caller cancels or dies.
type Handler func(context.Context, *Call) (Reply, error)

// Serve runs calls side by side until the caller is gone or ctx ends, and then waits for them to clean up.
func Serve(ctx context.Context, handle Handler) error {
	const descriptor = 3
	syscall.CloseOnExec(descriptor)
	if err := syscall.SetNonblock(descriptor, true); err != nil {
		return err
	}
	control := os.NewFile(descriptor, "the caller")
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = control.Close() })
	for {
		c, err := accept(control)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		calls.Go(func() { c.run(ctx, handle) })
	}
}

func accept(control *os.File) (*Call, error) {
	conn, err := control.SyscallConn()
	if err != nil {
		return nil, err
	}
	var c *Call
	var refusal error
	err = conn.Read(func(fd uintptr) (done bool) {
		c, refusal = receive(int(fd))
		return !errors.Is(refusal, syscall.EAGAIN)
	})
	return c, cmp.Or(err, refusal)
}

// receive takes the files of a call. A child such as a credential_process must not inherit them.
func receive(control int) (*Call, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	which, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(3*4))
	n, size, flags, _, err := syscall.Recvmsg(control, which, rights, 0)
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 || flags&syscall.MSG_CTRUNC != 0 {
		return nil, cmp.Or[error](err, syscall.EMFILE)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	next := func(name string) *os.File {
		fd := descriptors[0]
		descriptors = descriptors[1:]
		syscall.CloseOnExec(fd)
		return os.NewFile(uintptr(fd), name)
	}
	c := &Call{socket: next("the caller"), commit: make(chan Commit, 1)}
	if which[0]&hasInput != 0 {
		c.In = next("input")
	}
	if which[0]&hasOutput != 0 {
		c.Out = next("output")
	}
	return c, nil
}

func (c *Call) run(server context.Context, handle Handler) {
	ctx, cancel := context.WithCancel(server)
	defer cancel()
	// A call that the server's own end cuts short gets no reply, so that the caller reports that end.
	context.AfterFunc(ctx, func() {
		_ = c.socket.Close()
		c.closeData()
	})
	messages := json.NewDecoder(c.socket)
	if messages.Decode(&c.Request) != nil {
		return
	}
	go func() {
		defer cancel()
		var commit Commit
		if messages.Decode(&commit) == nil {
			c.commit <- commit
			_, _ = io.Copy(io.Discard, c.socket)
		}
	}()
	reply, err := c.guard(ctx, handle)
	c.closeData()
	reply.Fault = faultOf(err)
	if ctx.Err() == nil {
		c.Ready(reply)
	}
}

// guard makes a panic the fault of one call, and not the end of all.
func (c *Call) guard(ctx context.Context, handle Handler) (reply Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in mrcat: %v", cause)
		}
	}()
	return handle(ctx, c)
}

func (c *Call) closeData() {
	_, _ = c.In.Close(), c.Out.Close() // a nil file refuses
}

// Ready sends the first reply of a call that waits for a Commit.
func (c *Call) Ready(reply Reply) {
	_ = json.NewEncoder(c.socket).Encode(reply) // if the caller is gone, the context says so
}

// AwaitCommit returns the caller's Commit, or an error if the call is cancelled first.
func (c *Call) AwaitCommit(ctx context.Context) (Commit, error) {
	select {
	case commit := <-c.commit:
		return commit, nil
	case <-ctx.Done():
		return Commit{}, ctx.Err()
	}
}
