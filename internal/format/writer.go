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

// Write runs work on a writer that takes lines of fields, under -H below a header, and passes them to out in
// the job's format. It is for tools whose output is not made block by block, beside the input.
func (o Output) Write(out io.Writer, work func(io.Writer) error) error {
	if !o.Encodes() {
		return work(out)
	}
	w := &writer{Output: o, out: out, columns: record.Made(nil, o.Format.Separator)}
	return w.finish(work(w))
}

// Describe tells a writer from Write, before any line, what a header cannot: names that no header gives, the kinds
// of the columns, and whether the lines may pause. It does nothing to any other writer.
func Describe(out io.Writer, names []string, kinds []record.Kind, live bool) {
	if w, ok := out.(*writer); ok {
		w.columns.SetNames(names)
		w.columns.Kinds, w.Live = kinds, live
	}
}

// writer is also the pipeline.Source of its encoder.
type writer struct {
	Output
	out     io.Writer
	columns *record.Origin
	pending []byte // of an unfinished line

	// The tool writes in its ordered stage, where a wait for an encoding thread would hold up all of its own.
	// So blocks are queued. A long line takes the room of several.
	queue     chan []byte
	room      *semaphore.Weighted
	spare     chan []byte
	blockSize atomic.Int64 // that the pipeline last asked for

	ended context.Context // once err is set
	err   error
}

const queueLength = 8

func queueWeight(lines []byte) int64 {
	return int64(min(1+len(lines)/(2*record.BlockSize), queueLength))
}

func (w *writer) Write(p []byte) (int, error) {
	rest := p
	if len(w.pending) > 0 || w.queue == nil {
		line, after, ended := bytes.Cut(p, []byte{'\n'})
		w.pending, rest = append(w.pending, line...), after
		if !ended {
			return len(p), nil
		}
		if err := w.send(append(w.pending, '\n')); err != nil {
			return 0, err
		}
	}
	whole := bytes.LastIndexByte(rest, '\n') + 1
	w.pending = append(w.pending[:0], rest[whole:]...)
	return len(p), w.send(rest[:whole])
}

func (w *writer) send(lines []byte) error {
	if w.queue == nil {
		lines = w.start(lines)
	}
	for len(lines) > 0 {
		size := min(int(w.blockSize.Load()), len(lines)-1)
		size += bytes.IndexByte(lines[size:], '\n') + 1
		if w.room.Acquire(w.ended, queueWeight(lines[:size])) != nil {
			return w.err
		}
		var buffer []byte
		select {
		case buffer = <-w.spare:
		default:
		}
		w.queue <- append(slices.Grow(buffer[:0], size+2*memory.Padding), lines[:size]...)
		lines = lines[size:]
	}
	return nil
}

// start takes the first line, and gives it back unless it is the header.
func (w *writer) start(line []byte) []byte {
	w.columns.Name = "the output"
	if w.Header {
		w.columns.Header, w.columns.Skipped = bytes.Clone(line[:len(line)-1]), 1
		w.columns.Columns, line = w.columns.Format.Count(w.columns.Header), nil
	}
	w.queue, w.room, w.spare = make(chan []byte, queueLength), semaphore.NewWeighted(queueLength), make(chan []byte, queueLength+1)
	w.blockSize.Store(record.BlockSize)
	var end context.CancelFunc
	w.ended, end = context.WithCancel(context.Background())
	go func() {
		defer end()
		w.err = w.encode()
	}()
	return line
}

func (w *writer) encode() error {
	encoder, err := w.NewEncoder(w.columns)
	if err != nil {
		return err
	}
	return encoder.Finish(w.Output, w.out, func(out io.Writer) error {
		if encoder.NewStage == nil {
			return pipeline.Each(w, 1, func(block *record.Block) error { return writeBlock(out, block) })
		}
		return pipeline.Run(w, w.Threads, func() pipeline.Work[record.Block] {
			stage := encoder.NewStage()
			return func(in, encoded *record.Block) error {
				encoded.Data, encoded.ParentRows = encoded.Data[:0], encoded.ParentRows[:0]
				return stage(in, encoded)
			}
		}, func(_, encoded *record.Block) error { return writeBlock(out, encoded) })
	})
}

func writeBlock(out io.Writer, block *record.Block) error {
	_, err := out.Write(block.Data)
	return err
}

// Claim implements pipeline.Source.
func (w *writer) Claim(slot *pipeline.Slot) error {
	w.blockSize.Store(int64(slot.Size()))
	select {
	case w.spare <- slot.Buffer:
	default:
	}
	lines, open := <-w.queue
	slot.Origin, slot.Buffer, slot.Data = w.columns, lines, lines
	if !open {
		return io.EOF
	}
	w.room.Release(queueWeight(lines))
	return nil
}

// Load implements pipeline.Source.
func (w *writer) Load(slot *pipeline.Slot) error {
	slot.Lines = bytes.Count(slot.Data, []byte{'\n'})
	return nil
}

// finish waits for the lines that have been written.
func (w *writer) finish(workErr error) error {
	if workErr == nil && len(w.pending) > 0 {
		workErr = w.send(append(w.pending, '\n'))
	}
	if w.queue == nil {
		return workErr
	}
	close(w.queue)
	<-w.ended.Done()
	return cmp.Or(workErr, w.err)
}
