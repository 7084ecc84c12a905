package format

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// queue carries a sink's lines to the threads that encode them, whose pipeline.Source it is. A tool writes in its
// ordered stage, where a wait for one of those threads would hold up all of its own.
type queue struct {
	columns   *record.Origin
	blocks    chan []byte
	room      *semaphore.Weighted // a long line takes the room of several blocks
	spare     chan []byte
	blockSize atomic.Int64 // that the pipeline last asked for
	failure   error        // of the tool, once blocks is closed

	ended context.Context // once err is set
	err   error
}

const queueLength = 8

func queueWeight(lines []byte) int64 {
	return int64(min(1+len(lines)/(2*record.BlockSize), queueLength))
}

// startQueue runs encode in the background.
func startQueue(columns *record.Origin, encode func(*queue) error) *queue {
	q := &queue{
		columns: columns, blocks: make(chan []byte, queueLength),
		room: semaphore.NewWeighted(queueLength), spare: make(chan []byte, queueLength+1),
	}
	q.blockSize.Store(record.BlockSize)
	var end context.CancelFunc
	q.ended, end = context.WithCancel(context.Background())
	go func() {
		defer end()
		q.err = encode(q)
	}()
	return q
}

// send takes whole lines.
func (q *queue) send(lines []byte) error {
	for len(lines) > 0 {
		size := min(int(q.blockSize.Load()), len(lines)-1)
		size += bytes.IndexByte(lines[size:], '\n') + 1
		if q.room.Acquire(q.ended, queueWeight(lines[:size])) != nil {
			return q.err
		}
		var buffer []byte
		select {
		case buffer = <-q.spare:
		default:
		}
		q.blocks <- append(slices.Grow(buffer[:0], size+2*memory.Padding), lines[:size]...)
		lines = lines[size:]
	}
	return nil
}

// close waits for the encoder. After a failure of the tool, a format that is written whole is left unfinished.
func (q *queue) close(failure error) error {
	q.failure = failure
	close(q.blocks)
	<-q.ended.Done()
	return q.err
}

// drain writes all blocks to out, through a stage unless newStage is nil.
func (q *queue) drain(threads int, newStage func() record.Stage, out io.Writer) error {
	write := func(block *record.Block) error {
		_, err := out.Write(block.Data)
		return err
	}
	if newStage == nil {
		return pipeline.Each(q, 1, write)
	}
	return pipeline.Run(q, threads, func() pipeline.Work[record.Block] {
		stage := newStage()
		return func(in, encoded *record.Block) error {
			encoded.Data, encoded.ParentRows = encoded.Data[:0], encoded.ParentRows[:0]
			return stage(in, encoded)
		}
	}, func(_, encoded *record.Block) error { return write(encoded) })
}

// Claim implements pipeline.Source.
func (q *queue) Claim(slot *pipeline.Slot) error {
	q.blockSize.Store(int64(slot.Size()))
	select {
	case q.spare <- slot.Buffer:
	default:
	}
	lines, open := <-q.blocks
	slot.Origin, slot.Buffer, slot.Data = q.columns, lines, lines
	if !open {
		return cmp.Or(q.failure, io.EOF)
	}
	q.room.Release(queueWeight(lines))
	return nil
}

// Load implements pipeline.Source.
func (q *queue) Load(slot *pipeline.Slot) error {
	slot.Lines = bytes.Count(slot.Data, []byte{'\n'})
	return nil
}
