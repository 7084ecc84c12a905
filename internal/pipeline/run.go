package pipeline

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"mrtools/internal/memory"
	"mrtools/internal/memory/stack"
	"mrtools/internal/record"
)

// Stretched is the size past which a buffer is not worth keeping for the next block.
const Stretched = 32 * record.BlockSize

type job[T any] struct {
	Slot
	result T
	weight int
	err    error
}

type run[T any] struct {
	source  Source
	threads int
	newWork func() Work[T]
	ordered func(*record.Block, *T) error

	claiming  sync.Mutex
	claimed   int64
	exhausted bool

	mu       sync.Mutex
	room     sync.Cond
	started  int
	free     []*job[T]
	inFlight int // in blocks of the usual size, so that long lines count for more
	busy     int // threads inside either stage
	finished map[int64]*job[T]
	next     int64
	draining bool
	err      error // ErrStop at the end of the input
	done     chan struct{}

	lines LineCounter // numbered by the draining thread
}

// startThread needs r.mu. Threads start one by one as blocks arrive, so a small input pays for few.
func (r *run[T]) startThread() {
	r.started++
	work := r.newWork()
	go func() {
		stack.Grow()
		for j := r.claim(); j != nil; j = r.claim() {
			if j.err == nil {
				j.err = memory.Guard(func() error {
					if err := r.source.Load(&j.Slot); err != nil {
						return err
					}
					return work(&j.Block, &j.result)
				})
			}
			failed := j.err != nil
			r.finish(j)
			if failed { // the state of its work may be broken, and no later block matters
				return
			}
		}
	}()
}

// claim returns the next job, or nil when there is no more to do.
func (r *run[T]) claim() *job[T] {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	if r.exhausted {
		return nil
	}
	j := r.take()
	if j == nil {
		return nil
	}
	j.Block, j.Pending = record.Block{Seq: r.claimed}, Pending{}
	j.shrink = r.lines.shrink()
	r.claimed++
	if j.err = r.source.Claim(&j.Slot); errors.Is(j.err, io.EOF) {
		j.err = ErrStop
	}
	r.exhausted = j.err != nil

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return nil
	}
	r.busy++
	size := max(len(j.Data), int(j.To-j.From))
	j.weight = min(max(1, size/record.BlockSize), max(r.threads, size/(16*record.BlockSize)))
	r.inFlight += j.weight
	if r.started < r.threads && !r.exhausted && (j.Seq > 0 || len(j.Data) == 0) {
		r.startThread()
	}
	return j
}

func (r *run[T]) take() *job[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil && r.inFlight > 2*r.threads {
		r.room.Wait()
	}
	if r.err != nil {
		return nil
	}
	if len(r.free) == 0 {
		return new(job[T])
	}
	j := r.free[len(r.free)-1] // the one most likely to be in a cache
	r.free = r.free[:len(r.free)-1]
	return j
}

func (r *run[T]) finish(j *job[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished[j.Seq] = j
	if !r.draining {
		r.draining = true
		r.drain()
		r.draining = false
	}
	if r.busy--; r.busy == 0 && r.err != nil {
		close(r.done)
	}
}

// drain runs the ordered stage on all that is ready. It needs r.mu.
func (r *run[T]) drain() {
	for r.err == nil && r.finished[r.next] != nil {
		j := r.finished[r.next]
		delete(r.finished, r.next)
		r.next++
		r.mu.Unlock()
		err := r.deliver(j)
		r.mu.Lock()
		r.err = err
		r.inFlight -= j.weight
		// Buffers that a very long line has stretched are left to the collector, once such lines have ended.
		if cap(j.Buffer) <= max(Stretched, 4*len(j.Data)) {
			r.free = append(r.free, j)
		}
		r.room.Broadcast()
	}
}

func (r *run[T]) deliver(j *job[T]) error {
	r.lines.Number(&j.Block)
	if j.err == nil && r.ordered != nil {
		j.err = memory.Guard(func() error { return r.ordered(&j.Block, &j.result) })
	}
	return j.Settle(cmp.Or(j.err, j.Fault))
}
