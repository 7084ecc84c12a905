package task

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipe"
)

// step is a stage of one attempt, between the pipes to its neighbours. The first has no stdin, and the last no stdout.
type step struct {
	job.Stage
	run           func(context.Context, step) error
	shapes        []input.Shape // of stdin
	followsMapper bool          // stdin is the output of -m
	stdin, stdout *os.File
	nextStdin     *os.File // the other end of stdout
}

// chain runs steps as a pipeline. After a failure the pipes stay open until all steps have been stopped.
// So the error returned is the cause, not a neighbour's broken pipe, and no command sees an input that
// was cut short come to an end.
func chain(ctx context.Context, steps []step) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	var next *os.File
	for i, s := range steps {
		closePipes := func() { _, _ = s.stdin.Close(), s.stdout.Close() } // either may be nil, or closed
		defer closePipes()
		s.stdin = next
		if i < len(steps)-1 {
			var err error
			if next, s.stdout, err = os.Pipe(); err != nil {
				fail(err)
				break
			}
			s.nextStdin = next
			if len(steps) > 2 { // not worth it for the lone command of a task list
				pipe.Enlarge(s.stdout)
			}
		}
		running.Go(func() {
			defer context.AfterFunc(ctx, s.interrupt)()
			// The next step may succeed without reading all of its input.
			if err := s.run(ctx, s); err != nil && (s.stdout == nil || !errors.Is(err, syscall.EPIPE)) {
				fail(err)
			} else if ctx.Err() == nil {
				closePipes()
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// interrupt ends this process's waiting on the pipes, whose other end may be held by a process that has left its group.
func (s step) interrupt() {
	_, _ = s.stdin.SetDeadline(time.Unix(1, 0)), s.stdout.SetDeadline(time.Unix(1, 0))
}
