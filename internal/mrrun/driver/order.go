package driver

import "context"

// mostUnwritten is how many lines of a task list may be ahead of the output, which one slow task holds up.
const mostUnwritten = 50_000

// order is the tasks whose output is joined, as a list that the loop extends and the writer follows.
// A place belongs to the loop until it is filled, and then to the writer.
type order struct {
	first, last *place // last is empty: the next task, or the end, takes it
	unwritten   chan struct{}
}

type place struct {
	work   *work // nil at the end
	next   *place
	filled chan struct{}
}

func newPlace() *place { return &place{filled: make(chan struct{})} }

func (p *place) fill() { close(p.filled) }

func newOrder() *order {
	first := newPlace()
	return &order{first: first, last: first, unwritten: make(chan struct{}, mostUnwritten)}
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

func (o *order) close() { o.last.fill() }

// reserve waits until the writer is near enough for another line of the list.
func (o *order) reserve(ctx context.Context) error {
	select {
	case o.unwritten <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// each passes the tasks to use as they finish, in order. It calls pause before it waits.
// If ctx ends, it still passes those that need no waiting.
func (o *order) each(ctx context.Context, use func(*work) error, pause func() error) error {
	for ; ; o.first = o.first.next {
		if !o.first.isFilled() {
			if err := pause(); err != nil {
				return err
			}
			select {
			case <-o.first.filled:
			case <-ctx.Done():
			}
			if !o.first.isFilled() {
				return context.Cause(ctx)
			}
		}
		w := o.first.work
		if w == nil {
			return pause()
		}
		if err := use(w); err != nil {
			return err
		}
		if len(w.Lineage) == 1 {
			<-o.unwritten
		}
	}
}

func (p *place) isFilled() bool {
	select {
	case <-p.filled:
		return true
	default:
		return false
	}
}
