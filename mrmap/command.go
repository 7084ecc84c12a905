package mrmap

import (
	"cmp"
	"context"
	"io"
	"os"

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

// commandBuffer is how much of a command's output may wait for its turn.
const commandBuffer = 16 * memory.MiB

// runCommands passes each batch through the command, and writes the outputs in order.
func (p *plan) runCommands(out io.Writer) error {
	commands := shell.NewSequence(shell.Joiner{Out: out, HasHeaders: p.header() != nil}, p.Threads, commandBuffer)
	b := p.startBatches(commands.Context(), int(cmp.Or(p.BlockSize, DefaultBlock)))
	// A command's stdin is a file: a pipe would wake us for each of awk's small reads. Each is made at its first use.
	idle := make(chan *os.File, p.Threads)
	for range p.Threads {
		idle <- nil
	}
	start := func(lines []byte) {
		commands.Start(func(ctx context.Context, stdout *os.File) error {
			stdin, err := p.loadStdin(<-idle, lines)
			defer func() { idle <- stdin }()
			b.Recycle(lines)
			if err != nil {
				return err
			}
			return shell.Command{Text: p.Command, Stdin: stdin, Stdout: stdout}.Run(ctx)
		})
	}
	for started, open := false, true; open; started = true {
		var next pipeline.Batch
		select {
		case <-commands.Context().Done():
			open = false
		case next, open = <-b.Batches:
			if open || !started && b.Fault == nil && p.header() != nil { // only the command knows its header
				start(next.Lines)
			}
		}
	}
	err := commands.Wait()
	for range p.Threads {
		_ = (<-idle).Close() // it may be nil, and holds nothing of worth
	}
	if err != nil { // Fault may not be set yet
		return err
	}
	return b.Fault
}

func (p *plan) loadStdin(file *os.File, lines []byte) (_ *os.File, err error) {
	if file == nil {
		if file, err = temp.MemoryFile(p.TempDir); err != nil {
			return nil, err
		}
	}
	header := p.header()
	_, headerErr := file.WriteAt(header, 0)
	_, linesErr := file.WriteAt(lines, int64(len(header)))
	_, seekErr := file.Seek(0, io.SeekStart)
	return file, store.Named("the input of -c", cmp.Or(headerErr, linesErr, seekErr, file.Truncate(int64(len(header)+len(lines)))))
}

// writeCommandOutput reads what the commands write as a new input, which only has to be written.
func (p *plan) writeCommandOutput(out *format.Sink) error {
	if err := p.separate(); err != nil {
		return err
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(p.runCommands(w)) }()
	defer r.Close() //nolint:errcheck // it cannot fail
	c := Config{Dir: p.Dir, Parts: p.Parts, Key: p.Key, Codec: p.Codec, Input: p.Input, Threads: p.Threads, TempDir: p.TempDir}
	to := format.Options{To: c.Input.To, Types: c.Input.Types}
	if to.Writes().Quotes {
		to.Separator = c.Input.Separator
	}
	c.Input = input.Options{Options: to, Format: p.shape.Format, Header: c.Input.Header, Raw: true}
	c.Input.Format.Blanks = false
	return c.run(input.FromStream("the output of -c", r, c.Input), p.live, out)
}
