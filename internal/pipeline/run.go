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

// Long is the size from which a block goes through the pipeline alone, and always to the same Work. Or else
// each thread and each job would come to hold buffers of that size.
const Long = 16 * record.BlockSize

// Stretched is the size past which a buffer is not worth keeping for the next block.
const Stretched = 2 * Long

type job[T any] struct {
	Slot
	result T
	weight int
	err    error

	isAlone     bool // it was long already when it was claimed
	isStretched bool // its buffers have held a long block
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
	longWork Work[T] // that of the first thread to have met a long block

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
					return r.workFor(j, work)(&j.Block, &j.result)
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

// workFor chooses who works on a loaded block. A thread may use another's Work while its block is the only one.
func (r *run[T]) workFor(j *job[T], own Work[T]) Work[T] {
	if len(j.Data) < Long {
		return own
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.longWork == nil {
		r.longWork = own
		memory.CollectSooner()
	}
	if j.isAlone {
		return r.longWork
	}
	return own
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
	size := max(len(j.Data), int(j.To-j.From))
	j.weight, j.isAlone = min(max(1, size/record.BlockSize), r.threads), size >= Long
	if j.isAlone {
		j.weight = r.capacity() + 1
	}
	for j.isAlone && r.err == nil && r.inFlight > 0 {
		r.room.Wait()
	}
	if r.err != nil {
		return nil
	}
	r.busy++
	r.inFlight += j.weight
	if r.started < r.threads && !r.exhausted && (j.Seq > 0 || len(j.Data) == 0) {
		r.startThread()
	}
	return j
}

// capacity is the weight of the blocks in flight beside which one more may be claimed.
func (r *run[T]) capacity() int { return 2 * r.threads }

func (r *run[T]) take() *job[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil && r.inFlight > r.capacity() {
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
	r.busy--
	if r.busy == 0 && r.err != nil {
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
		// Buffers that a long block has stretched are left to the collector, once such blocks have ended.
		isLong := len(j.Data) >= Long
		if isLong || !j.isStretched {
			j.isStretched = isLong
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
