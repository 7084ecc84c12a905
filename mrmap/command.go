package mrmap

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// DefaultBlock is how much a command is given: enough to pay for starting it.
const DefaultBlock = 8 * memory.MiB

// A command's output waits for its turn in chunks. When there are too many, the command waits too.
const (
	chunkSize  = 256 * memory.KiB
	mostChunks = 64
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// commandRun is one run of the command.
type commandRun struct {
	output chan []byte
	err    error // set before output is closed
}

// runCommands passes each batch through the command, and writes the outputs in order.
func (p *plan) runCommands(out io.Writer) error {
	ctx, stop := context.WithCancel(context.Background())
	b := p.startBatches(ctx, int(cmp.Or(p.BlockSize, DefaultBlock)))
	runs := make(chan *commandRun, p.Threads)
	go p.startCommands(ctx, b, runs)
	defer func() {
		stop()
		for run := range runs {
			_ = run.copyTo(io.Discard) // waits for its end
		}
	}()
	joined := shell.Joiner{Out: out, HasHeaders: p.header() != nil}
	for run := range runs {
		if err := run.copyTo(&joined); err != nil {
			stop()
			_ = run.copyTo(io.Discard)
			return err
		}
		if err := joined.EndOutput(); err != nil {
			return err
		}
	}
	return b.Fault
}

func (p *plan) startCommands(ctx context.Context, b *pipeline.Batcher, runs chan<- *commandRun) {
	defer close(runs)
	idle := make(chan *runner, p.Threads)
	for range p.Threads {
		idle <- &runner{plan: p}
	}
	defer func() {
		for range p.Threads {
			_ = (<-idle).stdin.Close() // it may be nil, and holds nothing of worth
		}
	}()
	start := func(lines []byte) {
		r, run := <-idle, &commandRun{output: make(chan []byte, mostChunks)}
		go func() {
			run.err = r.load(lines)
			if b.Recycle(lines); run.err == nil {
				run.err = r.run(ctx, run.output)
			}
			close(run.output)
			idle <- r
		}()
		runs <- run
	}
	for started := false; ; started = true {
		select {
		case <-ctx.Done():
			return
		case next, open := <-b.Batches:
			if open || !started && b.Fault == nil && p.header() != nil { // only the command knows its header
				start(next.Lines)
			}
			if !open {
				return
			}
		}
	}
}

// runner runs one command at a time. Its stdin is a file: a pipe would wake us for each of awk's small reads.
type runner struct {
	plan  *plan
	stdin *os.File
}

func (r *runner) load(lines []byte) (err error) {
	if r.stdin == nil {
		if r.stdin, err = temp.MemoryFile(r.plan.TempDir); err != nil {
			return err
		}
	}
	header := r.plan.header()
	_, headerErr := r.stdin.WriteAt(header, 0)
	_, linesErr := r.stdin.WriteAt(lines, int64(len(header)))
	_, seekErr := r.stdin.Seek(0, io.SeekStart)
	return store.Named("the input of -c", cmp.Or(headerErr, linesErr, seekErr, r.stdin.Truncate(int64(len(header)+len(lines)))))
}

func (r *runner) run(ctx context.Context, output chan<- []byte) error {
	drain, stdout, err := newQuietPipe(ctx)
	if err != nil {
		return err
	}
	drained := make(chan error)
	go func() { drained <- readChunks(drain, output) }()
	err = shell.Command{Text: r.plan.Command, Stdin: r.stdin, Stdout: stdout}.Run(ctx)
	return cmp.Or(err, stdout.Close(), <-drained, drain.Close())
}

func readChunks(r io.Reader, output chan<- []byte) error {
	for {
		chunk, _ := chunks.Get().(*[chunkSize]byte)
		n, err := io.ReadFull(r, chunk[:])
		if output <- chunk[:n]; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (run *commandRun) copyTo(out io.Writer) error {
	for chunk := range run.output {
		if _, err := out.Write(chunk); err != nil {
			return err
		}
		chunks.Put((*[chunkSize]byte)(chunk[:chunkSize]))
	}
	return run.err
}

// writeCommandOutput reads what the commands write as a new input, which only has to be written.
func (p *plan) writeCommandOutput(out io.Writer) error {
	if err := p.separate(); err != nil {
		return err
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(p.runCommands(w)) }()
	defer r.Close() //nolint:errcheck // it cannot fail
	c := p.Config
	c.Match, c.DecimalComma, c.Where, c.Fields, c.Command = nil, "", nil, "", ""
	to := format.Options{To: c.Input.To}
	if to.To == format.CSV {
		to.Separator = c.Input.Separator
	}
	c.Input = input.Options{Options: to, Format: p.shape.Format, Header: c.Input.Header, Raw: true}
	c.Input.Format.Blanks = false
	return c.run(input.FromStream("the output of -c", r, c.Input), p.live, out)
}
