package mrwindow

import "context"

// relay passes chunks to a consumer, and has it prepare several side by side.
type relay struct {
	consumer consumer
	turns    chan chan *chunk // each gives its chunk once that is prepared
	ended    chan struct{}
	failure  context.Context // of the job
}

// startRelay returns a relay, which the caller must stop. It reports its consumer's failure to fail.
func startRelay(failure context.Context, fail context.CancelCauseFunc, to consumer, threads int) *relay {
	r := &relay{consumer: to, turns: make(chan chan *chunk, threads), ended: make(chan struct{}), failure: failure}
	go func() {
		defer close(r.ended)
		for turn := range r.turns {
			if c := <-turn; failure.Err() != nil {
				continue
			} else if err := to.take(c); err != nil {
				fail(err)
			}
		}
	}()
	return r
}

func (r *relay) send(c *chunk) error {
	turn := make(chan *chunk, 1)
	r.turns <- turn
	go func() {
		r.consumer.prepare(c)
		turn <- c
	}()
	return context.Cause(r.failure)
}

// stop waits until the consumer has had all that was sent. It may be called again.
func (r *relay) stop() {
	select {
	case <-r.ended:
	default:
		close(r.turns)
		<-r.ended
	}
}

// finish follows the last chunk.
func (r *relay) finish() error {
	r.stop()
	if err := context.Cause(r.failure); err != nil {
		return err
	}
	return r.consumer.finish()
}
