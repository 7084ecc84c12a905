package driver

import (
	"cmp"
	"context"
	"sync"
)

// mostUnwritten is how many tasks may finish ahead of the output, which one slow task holds up.
const mostUnwritten = 50_000

// order is the tasks whose output is joined, as a list that the loop extends and the writer follows.
type order struct {
	changed chan struct{}

	mu          sync.Mutex
	first, last *work
	unwritten   int // tasks that have finished
	closed      bool
}

func newOrder() *order { return &order{changed: make(chan struct{}, 1)} }

// insert puts w right after a task that has not finished, or with none at the end.
func (o *order) insert(w, after *work) {
	o.mu.Lock()
	defer o.mu.Unlock()
	after = cmp.Or(after, o.last)
	if o.first == nil {
		o.first = w
	} else {
		w.next, after.next = after.next, w
	}
	if w.next == nil {
		o.last = w
	}
}

func (o *order) finish(w *work) { o.change(func() { w.writable, o.unwritten = true, o.unwritten+1 }) }

// all returns the tasks that have yet to be written.
func (o *order) all() (works []*work) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for w := o.first; w != nil; w = w.next {
		works = append(works, w)
	}
	return works
}

// finishAll lets the writer have the tasks whose output was held back.
func (o *order) finishAll() {
	o.change(func() {
		for w := o.first; w != nil; w = w.next {
			w.writable = true
		}
	})
}

func (o *order) close() { o.change(func() { o.closed = true }) }

func (o *order) change(apply func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	apply()
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// full reports whether no more tasks may start. The task that the writer needs next may always start.
func (o *order) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.unwritten >= mostUnwritten && (o.first.writable || o.first.Running > 0)
}

// head returns the first task once that has finished, or nil at the end. It calls pause before it waits.
// If ctx ends, it still returns a task that needs no waiting.
func (o *order) head(ctx context.Context, pause func() error) (*work, error) {
	for {
		stopped := context.Cause(ctx)
		o.mu.Lock()
		first, ready := o.first, o.first == nil && o.closed || o.first != nil && o.first.writable
		o.mu.Unlock()
		if ready {
			return first, nil
		} else if err := cmp.Or(pause(), stopped); err != nil {
			return nil, err
		}
		select {
		case <-o.changed:
		case <-ctx.Done():
		}
	}
}

// drop removes the head, which has been written.
func (o *order) drop() { o.change(func() { o.first, o.unwritten = o.first.next, o.unwritten-1 }) }
