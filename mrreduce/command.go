package mrreduce

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/shell"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
)

// commandBuffer is how much of a command's input, and of its output, may wait in memory.
const commandBuffer = 512 * memory.KiB

// commands runs the command for each key, several at a time, and writes their outputs in key order.
type commands struct {
	*printer
	ctx     context.Context
	outputs chan *io.PipeReader // of the commands that have started, in order

	key   []byte
	stdin *io.PipeWriter // nil before the first key
	lines *bufio.Writer
}

// runCommands prints the output of -c. A key's state is the list of its records.
func runCommands(p *printer, parallel int, fill func(aggregate.Output) error) error {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	c := &commands{printer: p, ctx: ctx, outputs: make(chan *io.PipeReader, parallel-1)}
	written := make(chan struct{})
	go func() {
		defer close(written)
		c.writeOutputs(stop)
	}()
	if err := fill(aggregate.Entries(p.plan, c.feed)); err != nil {
		stop(err)
	}
	c.endInput()
	close(c.outputs)
	<-written
	return context.Cause(ctx)
}

func (c *commands) writeOutputs(stop context.CancelCauseFunc) {
	joined := shell.Joiner{Out: c.out.out, HasHeaders: c.inputHeader != nil}
	for output := range c.outputs {
		if c.ctx.Err() == nil {
			if _, err := io.Copy(&joined, output); err != nil {
				stop(err)
			} else if err := joined.EndOutput(); err != nil {
				stop(err)
			}
		}
		_, _ = io.Copy(io.Discard, output) // waits for a stopped command's end
	}
}

func (c *commands) feed(key, piece []byte) error {
	if c.stdin == nil || !bytes.Equal(key, c.key) {
		c.endInput()
		c.key = append(c.key[:0], key...)
		c.start(piece)
	}
	for line := range c.plan.Values(piece) {
		c.writeLine(line)
	}
	return context.Cause(c.ctx)
}

// writeLine ignores errors: a command need not read all of its input.
func (c *commands) writeLine(line []byte) {
	_, _ = c.lines.Write(line)
	_ = c.lines.WriteByte('\n')
}

func (c *commands) endInput() {
	if stdin, lines := c.stdin, c.lines; stdin != nil {
		go func() { stdin.CloseWithError(lines.Flush()) }()
	}
}

func (c *commands) start(head []byte) {
	output, stdout := io.Pipe()
	c.outputs <- output
	stdin, feeder := io.Pipe()
	if c.stdin, c.lines = feeder, bufio.NewWriterSize(feeder, commandBuffer); c.inputHeader != nil {
		c.writeLine(c.inputHeader)
	}
	buffered := bufio.NewWriterSize(stdout, commandBuffer)
	command := shell.Command{Text: c.Command, Args: c.arguments(head), Stdin: stdin, Stdout: buffered}
	_, fields := c.plan.Cut(c.key)
	name := record.Excerpt(fields)
	go func() {
		err := command.Run(c.ctx)
		if err != nil && c.plan.Keyed {
			err = fmt.Errorf("key %s: %w", name, err)
		}
		stdout.CloseWithError(cmp.Or(stdin.Close(), buffered.Flush(), err))
	}()
}

// arguments returns the fields that would begin the key's row.
func (c *commands) arguments(head []byte) (args []string) {
	start, fields := c.plan.Cut(c.key)
	if c.plan.Sessions {
		args = append(args, string(c.appendSessionTime(nil, aggregate.Window(start))), string(c.appendSessionTime(nil, aggregate.LastTime(head))))
	} else if c.plan.Windowed {
		args = append(args, string(window.NewCalendar(c.Window).AppendStart(nil, aggregate.Window(start))))
	}
	if c.plan.Keyed {
		for field := range bytes.SplitSeq(fields, []byte{c.plan.Separator}) {
			args = append(args, string(field))
		}
	}
	return args
}
