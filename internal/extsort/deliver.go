package extsort

import (
	"slices"
	"sync"

	"mrtools/internal/memory"
)

// leafBuffer holds one leaf, from its sorting until the sink has had it.
type leafBuffer struct {
	leafSorter
	window []entry // the leaf itself, in a merge

	leaf    leaf
	err     error   // in place of a leaf
	piece   Records // the next to be written
	encoded []byte
	rest    []entry
}

// newBuffers returns more buffers than threads, so that no core idles while a leaf waits for its turn.
func newBuffers(order Order, threads int) []*leafBuffer {
	buffers := make([]*leafBuffer, threads+min(threads-1, 1)+threads/2)
	for i := range buffers {
		buffers[i] = &leafBuffer{leafSorter: leafSorter{Order: order}}
	}
	return buffers
}

// leaf is a stretch of the output that one thread can sort.
type leaf interface {
	sorted(*leafBuffer) []entry
	delivered()
}

// delivery passes leaves to a sink, in order. Whichever thread finishes the leaf that is next also writes those
// that were waiting for it.
type delivery struct {
	next  func() (leaf, error) // called serially; nil at the end
	sink  Sink
	abort chan struct{} // closed on the first failure, to wake next

	taking   sync.Mutex
	taken    int
	finished bool

	mu    sync.Mutex
	freed sync.Cond
	free  []*leafBuffer
	ready map[int]*leafBuffer
	turn  int
	err   error
}

func (d *delivery) run(buffers []*leafBuffer, threads int) error {
	d.freed.L, d.free, d.ready = &d.mu, slices.Clone(buffers), map[int]*leafBuffer{}
	OnThreads(threads, func(int) { d.fail(memory.Guard(d.serve)) })
	return d.err
}

func (d *delivery) serve() error {
	for {
		turn, b := d.take()
		if b == nil {
			return nil
		}
		if b.leaf != nil {
			b.rest = b.leaf.sorted(b)
			d.encodeNext(b) // usually all of the leaf
		}
		for b = d.finish(turn, b); b != nil; b = d.advance(b) {
			if err := d.write(b); err != nil {
				return err
			}
		}
	}
}

// take returns a buffer with the next leaf or an error, or nil at the end.
func (d *delivery) take() (turn int, b *leafBuffer) {
	d.taking.Lock()
	defer d.taking.Unlock()
	if d.finished {
		return 0, nil
	}
	if b = d.takeBuffer(); b == nil {
		return 0, nil
	}
	b.leaf, b.err = d.next()
	d.finished = b.leaf == nil
	d.taken++
	return d.taken - 1, b
}

func (d *delivery) takeBuffer() (b *leafBuffer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.free) == 0 && d.err == nil {
		d.freed.Wait()
	}
	if d.err == nil {
		b, d.free = d.free[len(d.free)-1], d.free[:len(d.free)-1] // the one most likely to be in a cache
	}
	return b
}

func (d *delivery) encodeNext(b *leafBuffer) {
	b.piece = cutPiece(b.rest)
	b.rest = b.rest[b.piece.Len():]
	if d.sink.Encode != nil && b.piece.Len() > 0 {
		b.encoded = d.sink.Encode(b.encoded[:0], b.piece)
	}
}

func (d *delivery) write(b *leafBuffer) error {
	if b.leaf == nil {
		return b.err
	}
	for ; b.piece.Len() > 0; d.encodeNext(b) {
		if err := d.sink.Write(b.encoded, b.piece); err != nil {
			return err
		}
	}
	if b.leaf.delivered(); cap(b.encoded) > 4*pieceSize {
		b.encoded = nil
	}
	b.leaf = nil
	return nil
}

// finish queues a buffer, and returns the one that this thread is to write, if any.
func (d *delivery) finish(turn int, b *leafBuffer) *leafBuffer {
	d.mu.Lock()
	defer d.mu.Unlock()
	if turn == d.turn && d.err == nil {
		return b
	}
	d.ready[turn] = b
	return nil
}

// advance frees a buffer that has been written, and returns the next one if that is ready.
func (d *delivery) advance(written *leafBuffer) *leafBuffer {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.free = append(d.free, written)
	d.freed.Signal()
	d.turn++
	next := d.ready[d.turn]
	if delete(d.ready, d.turn); d.err != nil {
		return nil
	}
	return next
}

func (d *delivery) fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err == nil && err != nil {
		d.err = err
		d.freed.Signal()
		close(d.abort)
	}
}
