package extsort

import (
	"sync"

	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// leaf is a stretch of the output that one thread can sort.
type leaf interface {
	sorted(*leafBuffer) []entry
	delivered()
}

// leafBuffer holds one leaf, from its sorting until the sink has had it.
type leafBuffer struct {
	leafSorter
	window []entry // the leaf itself, in a merge

	leaf    leaf
	piece   Records // the next to be written
	encoded []byte
	rest    []entry
}

// delivery passes leaves to sinks, and keeps its buffers from one time to the next.
type delivery struct {
	Config
	mu   sync.Mutex
	free []*leafBuffer
}

// run passes on the leaves in order, until next returns io.EOF. After a failure, a call of next may still be waiting.
func (d *delivery) run(next func() (leaf, error), sink Sink) error {
	source := &leafSource{next: next}
	var work pipeline.Work[*leafBuffer] = func(block *record.Block, b **leafBuffer) error {
		*b = d.prepare(source.take(block.Seq), sink)
		return nil
	}
	return pipeline.Run(source, d.Threads, func() pipeline.Work[*leafBuffer] { return work },
		func(_ *record.Block, b **leafBuffer) error { return d.write(*b, sink) })
}

// prepare sorts a leaf and encodes its first piece, which is usually all of it.
func (d *delivery) prepare(next leaf, sink Sink) *leafBuffer {
	b := d.takeBuffer()
	b.leaf, b.rest = next, next.sorted(b)
	b.piece = Records{}
	if cutPiece(b.rest[:min(1, len(b.rest))]).size <= pieceSize { // long records are encoded in their turn, one at a time
		b.encodeNext(sink)
	}
	return b
}

func (d *delivery) write(b *leafBuffer, sink Sink) error {
	defer d.freeBuffer(b)
	if b.piece.Len() == 0 {
		b.encodeNext(sink)
	}
	for ; b.piece.Len() > 0; b.encodeNext(sink) {
		if err := sink.Write(b.encoded, b.piece); err != nil {
			return err
		}
	}
	b.leaf.delivered()
	return nil
}

func (d *delivery) takeBuffer() (b *leafBuffer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.free) == 0 {
		return &leafBuffer{leafSorter: leafSorter{Order: d.Order}}
	}
	b, d.free = d.free[len(d.free)-1], d.free[:len(d.free)-1] // the one most likely to be in a cache
	return b
}

func (d *delivery) freeBuffer(b *leafBuffer) {
	b.leaf = nil
	if cap(b.encoded) > 4*pieceSize {
		b.encoded = nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.free = append(d.free, b)
}

func (b *leafBuffer) encodeNext(sink Sink) {
	b.piece = cutPiece(b.rest)
	b.rest = b.rest[b.piece.Len():]
	if sink.Encode != nil && b.piece.Len() > 0 {
		b.encoded = sink.Encode(b.encoded[:0], b.piece)
	}
}

// leafSource is the pipeline.Source of empty blocks, each of which stands for a leaf.
type leafSource struct {
	next    func() (leaf, error)
	claimed sync.Map // by the numbers of their blocks
}

func (s *leafSource) Claim(slot *pipeline.Slot) error {
	next, err := s.next()
	s.claimed.Store(slot.Seq, next)
	return err
}

func (s *leafSource) Load(*pipeline.Slot) error { return nil }

func (s *leafSource) take(seq int64) leaf {
	claimed, _ := s.claimed.LoadAndDelete(seq)
	next, _ := claimed.(leaf)
	return next
}
