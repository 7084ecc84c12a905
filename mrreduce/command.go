package mrreduce

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/shell"
	"mrtools/internal/window"
)

// commandBuffer is how much of a command's input, and of its output, may wait in memory.
const commandBuffer = 512 * memory.KiB

// commands runs the command for each key, several at a time, and writes their outputs in key order.
type commands struct {
	*printer
	sequence *shell.Sequence

	key   []byte
	stdin *io.PipeWriter // nil before the first key
	lines *bufio.Writer
}

// runCommands prints the output of -c. A key's state is the list of its records.
func runCommands(p *printer, parallel int, fill func(aggregate.Output) error) error {
	joined := shell.Joiner{Out: p.out, HasHeaders: p.inputHeader != nil}
	c := &commands{printer: p, sequence: shell.NewSequence(joined, parallel, commandBuffer)}
	if err := fill(aggregate.Entries(p.plan, c.feed)); err != nil {
		c.sequence.Stop(err)
	}
	c.endInput()
	return c.sequence.Wait()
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
	return context.Cause(c.sequence.Context())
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
	stdin, feeder := io.Pipe()
	_, fields := c.plan.Cut(c.key)
	name := record.Excerpt(fields)
	args := c.arguments(head)
	c.sequence.Start(func(ctx context.Context, stdout *os.File) error {
		err := shell.Command{Text: c.Command, Args: args, Stdin: stdin, Stdout: stdout}.Run(ctx)
		if err != nil && c.plan.Keyed {
			err = fmt.Errorf("key %s: %w", name, err)
		}
		return cmp.Or(err, stdin.Close())
	})
	c.stdin, c.lines = feeder, bufio.NewWriterSize(feeder, commandBuffer)
	if c.inputHeader != nil {
		c.writeLine(c.inputHeader)
	}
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
