package extsort

import (
	"sync"

	"mrtools/internal/memory"
)

// courier is a thread that sorts leaves and takes them to the sink.
type courier struct {
	leafSorter
	encoded []byte
	window  []entry // the leaf itself, in a merge
}

// newCouriers returns more couriers than threads, so that no core idles while one waits for its turn.
func newCouriers(order Order, threads int) []*courier {
	couriers := make([]*courier, threads+threads/2)
	for i := range couriers {
		couriers[i] = &courier{leafSorter: leafSorter{Order: order}}
	}
	return couriers
}

// leaf is a stretch of the output that one courier can sort.
type leaf interface {
	sorted(*courier) []entry
	delivered()
}

// delivery passes leaves to a sink, in order.
type delivery struct {
	next  func() (leaf, error) // called serially; nil at the end
	sink  Sink
	abort chan struct{} // closed on the first failure, to wake next

	taking   sync.Mutex
	taken    int
	finished bool

	mu     sync.Mutex
	turned sync.Cond
	turn   int
	err    error
}

func (d *delivery) run(couriers []*courier) error {
	d.turned.L = &d.mu
	onThreads(len(couriers), func(thread int) {
		d.fail(memory.Guard(func() error { return d.serve(couriers[thread]) }))
	})
	return d.err
}

func (d *delivery) serve(c *courier) error {
	for {
		turn, next, err := d.take()
		if next == nil {
			return d.inTurn(turn, func() error { return err })
		}
		if err := d.carry(c, turn, next.sorted(c)); err != nil {
			return err
		}
		next.delivered()
	}
}

func (d *delivery) take() (turn int, next leaf, err error) {
	d.taking.Lock()
	defer d.taking.Unlock()
	if !d.finished {
		next, err = d.next()
		d.finished = next == nil
	}
	d.taken++
	return d.taken - 1, next, err
}

// carry encodes a leaf's first piece, which is usually all of it, before it waits for its turn.
func (d *delivery) carry(c *courier, turn int, entries []entry) error {
	var piece Records
	encodeNext := func() {
		piece = cutPiece(entries)
		entries = entries[piece.Len():]
		if d.sink.Encode != nil && piece.Len() > 0 {
			c.encoded = d.sink.Encode(c.encoded[:0], piece)
		}
	}
	encodeNext()
	return d.inTurn(turn, func() error {
		for ; piece.Len() > 0; encodeNext() {
			if err := d.sink.Write(c.encoded, piece); err != nil {
				return err
			}
		}
		if cap(c.encoded) > 4*pieceSize {
			c.encoded = nil
		}
		return nil
	})
}

func (d *delivery) inTurn(turn int, step func() error) error {
	d.mu.Lock()
	for d.turn != turn && d.err == nil {
		d.turned.Wait()
	}
	err := d.err
	d.mu.Unlock()
	if err == nil {
		err = step()
	}
	if err == nil {
		d.mu.Lock()
		d.turn++
		d.mu.Unlock()
		d.turned.Broadcast()
	}
	return err
}

func (d *delivery) fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err == nil && err != nil {
		d.err = err
		d.turned.Broadcast()
		close(d.abort)
	}
}
