package task

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"mrtools/internal/pipe"
)

// stage is one step of a chain. The first has no stdin, and the last no stdout.
type stage func(ctx context.Context, stdin, stdout *os.File) error

// chain runs stages as a pipeline. After a failure the pipes stay open until all stages have been stopped.
// So the error returned is the cause, not a neighbour's broken pipe, and no command sees an input that
// was cut short come to an end.
func chain(ctx context.Context, stages ...stage) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	var next *os.File
	for i, run := range stages {
		stdin, stdout := next, (*os.File)(nil)
		if i < len(stages)-1 {
			var err error
			if next, stdout, err = os.Pipe(); err != nil {
				fail(err)
				defer stdin.Close() //nolint:errcheck // it may be nil
				break
			}
			if len(stages) > 2 { // not worth it for the lone command of a task list
				pipe.Enlarge(stdout)
			}
		}
		closePipes := func() { _, _ = stdin.Close(), stdout.Close() } // either may be nil, or closed
		defer closePipes()
		running.Go(func() {
			defer interruptOn(ctx, stdin, stdout)()
			if err := run(ctx, stdin, stdout); err != nil {
				fail(err)
			} else if ctx.Err() == nil {
				closePipes()
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// interruptOn ends this process's waiting on pipes when ctx ends: their other end may be held by
// a process that has left its group.
func interruptOn(ctx context.Context, pipes ...*os.File) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		for _, pipe := range pipes {
			_ = pipe.SetDeadline(time.Unix(1, 0))
		}
	})
}

// producer is a first stage. The next one may succeed without reading all of it.
func producer(write func(context.Context, *os.File) error) stage {
	return func(ctx context.Context, _, stdout *os.File) error {
		if err := write(ctx, stdout); !errors.Is(err, syscall.EPIPE) {
			return err
		}
		return nil
	}
}
