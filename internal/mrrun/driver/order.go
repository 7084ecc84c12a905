package driver

import (
	"context"
	"sync/atomic"
)

// mostUnwritten is how many tasks may finish ahead of the output, which one slow task holds up.
const mostUnwritten = 50_000

// order is the tasks whose output is joined, as a list that the loop extends and the writer follows.
// A place belongs to the loop until it is filled, and then to the writer.
type order struct {
	first, last *place // last is empty: the next task, or the end, takes it

	unwritten atomic.Int64
	awaited   atomic.Pointer[place] // by the writer
	moved     chan struct{}         // awaited has changed
}

type place struct {
	work   *work // nil at the end
	next   *place
	filled chan struct{}
}

func newPlace() *place { return &place{filled: make(chan struct{})} }

func newOrder() *order {
	first := newPlace()
	return &order{first: first, last: first, moved: make(chan struct{}, 1)}
}

func (o *order) append(w *work) {
	w.place, o.last.work, o.last.next = o.last, w, newPlace()
	o.last = o.last.next
}

// insert puts w right after a task whose place is not yet filled.
func (o *order) insert(w, after *work) {
	w.place = newPlace()
	w.place.work, w.place.next, after.place.next = w, after.place.next, w.place
}

func (o *order) fill(p *place) {
	o.unwritten.Add(1)
	close(p.filled)
}

func (o *order) close() { o.fill(o.last) }

// full returns nil if more tasks may start, and otherwise what to wait for. The task that the writer needs next may always start.
func (o *order) full() <-chan struct{} {
	p := o.awaited.Load()
	if o.unwritten.Load() < mostUnwritten || p != nil && !p.isFilled() && (p.work == nil || p.work.Running == 0) {
		return nil
	}
	return o.moved
}

// each passes the tasks to use as they finish, in order. It calls pause before it waits.
// If ctx ends, it still passes those that need no waiting.
func (o *order) each(ctx context.Context, use func(*work) error, pause func() error) error {
	for ; ; o.first = o.first.next {
		if !o.first.isFilled() {
			if err := pause(); err != nil {
				return err
			}
			if !o.await(ctx) {
				return context.Cause(ctx)
			}
		}
		if o.first.work == nil {
			return pause()
		}
		if err := use(o.first.work); err != nil {
			return err
		}
		o.unwritten.Add(-1)
	}
}

func (o *order) await(ctx context.Context) (filled bool) {
	o.awaited.Store(o.first)
	defer o.awaited.Store(nil) // it would keep all later places from being collected
	select {
	case o.moved <- struct{}{}:
	default:
	}
	select {
	case <-o.first.filled:
	case <-ctx.Done():
	}
	return o.first.isFilled()
}

func (p *place) isFilled() bool {
	select {
	case <-p.filled:
		return true
	default:
		return false
	}
}
