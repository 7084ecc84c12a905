package shell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"mrtools/internal/memory"
)

const chunkSize = 256 * memory.KiB

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// Sequence runs commands side by side, and joins their outputs in the order in which they were started.
// The first failure in that order stops the others.
type Sequence struct {
	ctx       context.Context
	stop      context.CancelCauseFunc
	slots     chan struct{}
	outputs   chan *pendingOutput
	maxChunks int
	written   chan struct{}
}

// pendingOutput is a command's output while it waits for its turn. When it is full, the command waits too.
type pendingOutput struct {
	chunks chan []byte
	err    error // set before chunks is closed
}

// NewSequence runs up to parallel commands at a time, each of which may get buffer bytes ahead of out.
func NewSequence(out Joiner, parallel, buffer int) *Sequence {
	s := &Sequence{slots: make(chan struct{}, parallel), outputs: make(chan *pendingOutput, parallel), maxChunks: buffer / chunkSize, written: make(chan struct{})}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	go func() {
		defer close(s.written)
		for output := range s.outputs {
			s.write(&out, output)
		}
	}()
	return s
}

// Context ends with the first failure, and has that as its cause.
func (s *Sequence) Context() context.Context { return s.ctx }

// Stop ends the commands, for a failure outside them.
func (s *Sequence) Stop(err error) { s.stop(err) }

// Start waits for a slot, and calls run in the background, which is to run a command with that context and stdout.
func (s *Sequence) Start(run func(ctx context.Context, stdout *os.File) error) {
	output := &pendingOutput{chunks: make(chan []byte, s.maxChunks)}
	s.outputs <- output
	s.slots <- struct{}{}
	go func() {
		output.err = output.fill(s.ctx, run)
		close(output.chunks)
		<-s.slots
	}()
}

// Wait returns once all commands have ended, and their output is written.
func (s *Sequence) Wait() error {
	close(s.outputs)
	<-s.written
	defer s.stop(nil)
	return context.Cause(s.ctx)
}

// write reads on after a failure, to wait for the command's end.
func (s *Sequence) write(out *Joiner, output *pendingOutput) {
	for chunk := range output.chunks {
		if s.ctx.Err() == nil {
			if _, err := out.Write(chunk); err != nil {
				s.stop(err)
			}
		}
		chunks.Put((*[chunkSize]byte)(chunk[:chunkSize]))
	}
	err := cmp.Or(output.err, context.Cause(s.ctx))
	if err == nil {
		err = out.EndOutput()
	}
	if err != nil {
		s.stop(err)
	}
}

func (o *pendingOutput) fill(ctx context.Context, run func(context.Context, *os.File) error) error {
	r, w, err := newQuietPipe(ctx)
	if err != nil {
		return err
	}
	read := make(chan error)
	go func() { read <- o.readFrom(r) }()
	return cmp.Or(run(ctx, w), w.Close(), <-read, r.Close())
}

func (o *pendingOutput) readFrom(r io.Reader) error {
	for {
		chunk, _ := chunks.Get().(*[chunkSize]byte)
		n, err := io.ReadFull(r, chunk[:])
		o.chunks <- chunk[:n]
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
