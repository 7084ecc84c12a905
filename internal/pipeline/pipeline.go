// Package pipeline passes blocks of lines through parallel work and then, in order, through a serial stage.
//
// Each thread claims a block, loads it and works on it, so the bytes stay in one core's cache. Whichever
// thread finishes the block that is next in order also runs the ordered stage; none waits for its turn.
package pipeline

import (
	"errors"
	"io"

	"mrtools/internal/record"
)

// Source yields blocks.
type Source interface {
	// Claim takes the next block, or returns io.EOF. Calls are serial, and may wait for input.
	Claim(*Slot) error
	// Load completes a claimed block. Calls are concurrent.
	Load(*Slot) error
}

// Slot is a recycled block, with what its source keeps between Claim and Load.
type Slot struct {
	record.Block
	Buffer []byte   // backs Data, unless that is mapped
	Rows   []uint32 // backs ParentRows
	Pending

	shrink int
}

// Pending is the part of a Slot that lasts for one block.
type Pending struct {
	File     io.ReaderAt // if not nil, Load has work to do, such as to read the lines that start in From to To
	From, To int64
	Ticket   int64 // the block's place among those of its source, from 1

	// Fault is bad input that follows the block's records. It ends the run once they have been passed on.
	Fault error
}

// Size returns about how many bytes Claim should take.
func (s *Slot) Size() int { return record.BlockSize - s.shrink }

// Work is one thread's parallel stage. It leaves its result in a T that is recycled with the block.
type Work[T any] func(block *record.Block, result *T) error

// ErrStop, from either stage, ends a run early with no error.
var ErrStop = errors.New("pipeline stopped")

// Run sends every block of source through a Work, and then through ordered, which may be nil.
// newWork is called once for each thread, never concurrently. The earliest error in the input wins.
// When Run returns, neither stage is running, though a Claim may still be waiting for input.
func Run[T any](source Source, threads int, newWork func() Work[T], ordered func(*record.Block, *T) error) error {
	r := &run[T]{
		source: source, threads: threads, newWork: newWork, ordered: ordered,
		finished: map[int64]*job[T]{}, done: make(chan struct{}),
	}
	r.room.L = &r.mu
	r.mu.Lock()
	r.startThread()
	r.mu.Unlock()
	<-r.done
	if errors.Is(r.err, ErrStop) {
		return nil
	}
	return r.err
}

// Each passes the blocks of source to use, in order. Only the reading is parallel.
func Each(source Source, threads int, use func(*record.Block) error) error {
	idle := func() Work[struct{}] { return func(*record.Block, *struct{}) error { return nil } }
	return Run(source, threads, idle, func(block *record.Block, _ *struct{}) error { return use(block) })
}
