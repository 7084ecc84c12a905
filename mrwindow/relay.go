package mrwindow

import (
	"context"
	"sync"

	"mrtools/internal/pipeline"
)

// relay passes chunks to a consumer, and has it prepare several side by side.
type relay struct {
	consumer   consumer
	turns      chan chan *chunk // each gives its chunk once that is prepared
	pending    sync.WaitGroup   // the chunks that the consumer has not finished with
	closeTurns func()
	failure    context.Context // of the job
}

// startRelay returns a relay, which the caller must stop. It reports its consumer's failure to fail.
func startRelay(failure context.Context, fail context.CancelCauseFunc, to consumer, threads int) *relay {
	r := &relay{consumer: to, turns: make(chan chan *chunk, threads), failure: failure}
	r.closeTurns = sync.OnceFunc(func() { close(r.turns) })
	go func() {
		for turn := range r.turns {
			if c := <-turn; failure.Err() == nil {
				if err := to.take(c); err != nil {
					fail(err)
				}
			}
			r.pending.Done()
		}
	}()
	return r
}

func (r *relay) send(c *chunk) error {
	if hasLongLine := len(c.block.Data) > pipeline.Stretched/2; hasLongLine { // its copies must not pile up
		defer r.pending.Wait()
	}
	turn := make(chan *chunk, 1)
	r.pending.Add(1)
	r.turns <- turn
	go func() {
		r.consumer.prepare(c)
		turn <- c
	}()
	return context.Cause(r.failure)
}

// stop waits until the consumer has had all that was sent. It may be called again.
func (r *relay) stop() {
	r.closeTurns()
	r.pending.Wait()
}

// finish follows the last chunk.
func (r *relay) finish() error {
	r.stop()
	if err := context.Cause(r.failure); err != nil {
		return err
	}
	return r.consumer.finish()
}
