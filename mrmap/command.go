package mrmap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/shell"
	"mrtools/internal/store"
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
	joined := joiner{out: out, hasHeaders: p.header() != nil}
	for run := range runs {
		if err := run.copyTo(&joined); err != nil {
			stop()
			_ = run.copyTo(io.Discard)
			return err
		}
		if err := joined.endOutput(); err != nil {
			return err
		}
	}
	return b.fault
}

func (p *plan) startCommands(ctx context.Context, b *batcher, runs chan<- *commandRun) {
	defer close(runs)
	slots := make(chan struct{}, p.Threads)
	start := func(lines []byte) {
		slots <- struct{}{}
		run := &commandRun{output: make(chan []byte, mostChunks)}
		go func() {
			run.err = p.runCommand(ctx, lines, run.output)
			b.recycle(lines)
			close(run.output)
			<-slots
		}()
		runs <- run
	}
	for started := false; ; started = true {
		select {
		case <-ctx.Done():
			return
		case next, open := <-b.batches:
			if open || !started && b.fault == nil && p.header() != nil { // only the command knows its header
				start(next.lines)
			}
			if !open {
				return
			}
		}
	}
}

func (p *plan) runCommand(ctx context.Context, lines []byte, output chan<- []byte) error {
	stdin, feed, err := largePipe()
	if err != nil {
		return err
	}
	drain, stdout, err := largePipe()
	if err != nil {
		return errors.Join(err, stdin.Close(), feed.Close())
	}
	var copying sync.WaitGroup
	copying.Go(func() { // a command may succeed without reading it all
		if header := p.header(); header != nil {
			_, _ = feed.Write(append(slices.Clip(header), '\n'))
		}
		_, _ = feed.Write(lines)
		_ = feed.Close()
	})
	var readErr error
	copying.Go(func() { readErr = readChunks(drain, output) })
	err = shell.Command{Text: p.Command, Stdin: stdin, Stdout: stdout}.Run(ctx)
	_, _, _ = stdin.Close(), stdout.Close(), feed.Close()
	defer context.AfterFunc(ctx, func() { _ = drain.Close() })() // a child of the command may hold the other end
	copying.Wait()
	_ = drain.Close()
	return cmp.Or(err, readErr)
}

func largePipe() (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil {
		store.EnlargePipe(w)
	}
	return r, w, err
}

// readChunks waits for whole chunks, which spares a wake-up for each of the command's small writes.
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

// joiner writes the outputs of commands one after another, with one header and no unfinished line.
type joiner struct {
	out        io.Writer
	hasHeaders bool
	header     []byte // of the first output
	firstLine  []byte // of this one, so far
	midLine    bool
}

func (j *joiner) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	j.midLine = data[len(data)-1] != '\n'
	rest := data
	if j.hasHeaders && !bytes.HasSuffix(j.firstLine, []byte{'\n'}) {
		line, after, ended := bytes.Cut(data, []byte{'\n'})
		if j.firstLine, rest = append(j.firstLine, line...), after; ended {
			if err := j.endHeader(); err != nil {
				return 0, err
			}
		}
	}
	_, err := j.out.Write(rest)
	return len(data), err
}

func (j *joiner) endHeader() (err error) {
	if j.firstLine = append(j.firstLine, '\n'); j.header == nil {
		j.header = j.firstLine
		_, err = j.out.Write(j.header)
	} else if !bytes.Equal(j.header, j.firstLine) {
		err = hint.Errorf("under -H the command is given a header with each block, and must write one",
			"the command wrote the header %s, and later %s", record.Excerpt(j.header), record.Excerpt(j.firstLine))
	}
	return err
}

func (j *joiner) endOutput() (err error) {
	if j.midLine {
		_, err = j.Write([]byte{'\n'})
	}
	j.firstLine = nil
	return err
}

// writeCommandOutput reads what the commands write as a new input, which only has to be written.
func (p *plan) writeCommandOutput(out io.Writer) error {
	r, w := io.Pipe()
	go func() { w.CloseWithError(p.runCommands(w)) }()
	defer r.Close() //nolint:errcheck // it cannot fail
	c := p.Config
	c.From, c.Match, c.DecimalComma, c.Where, c.Fields, c.Command = "", nil, "", nil, "", ""
	c.Input = input.Options{Format: p.shape.Format, Header: c.Input.Header, Raw: true}
	c.Input.Format.Blanks = false
	return c.run(input.FromStream("the output of -c", r, c.Input), p.live, out)
}
