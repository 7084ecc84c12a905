// Package mrcat prints and stores objects and Parquet files. It also serves the other tools, whose start
// its libraries would slow.
package mrcat

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// List prints the name and the stored size of each input.
func List(out io.Writer, inputs []source.Input, header bool) error {
	lines := bufio.NewWriter(out)
	if header {
		_, _ = lines.WriteString("name\tsize\n") // Flush reports the error
	}
	for _, in := range inputs {
		line := append(record.AppendValue(lines.AvailableBuffer(), []byte(in.Name)), '\t')
		if size, known := in.Size(); known {
			line = fmt.Append(line, size)
		}
		_, _ = lines.Write(append(line, '\n'))
	}
	return lines.Flush()
}

// Copy prints the inputs' stored bytes or, unless it is raw, their text, in which the last line of each has an end.
func Copy(out io.Writer, inputs []source.Input, options input.Options) error {
	for _, in := range inputs {
		size, _ := in.Size()
		progress.Expect(size)
	}
	c := copier{options, out, make([]byte, record.BlockSize)}
	for _, in := range inputs {
		if err := c.copy(in); err != nil {
			return err
		}
	}
	return nil
}

type copier struct {
	input.Options
	out    io.Writer
	buffer []byte
}

func (c copier) copy(in source.Input) error {
	stored, err := in.Open()
	if err != nil {
		return err
	}
	defer stored.Close()
	content := io.TeeReader(stored, progressWriter{})
	if !c.Raw {
		decoding := c.Decoding(in.Name)
		decoding.Live = stored.End < 0
		decoding.Ahead = 4
		decoding.Threads = min(c.Threads, 8)
		text, err := source.Decode(content, decoding)
		if err != nil {
			return store.Named(in.Name, err)
		}
		defer text.Close()
		content = text
	}
	for last := byte('\n'); err == nil; {
		var n int
		if n, err = content.Read(c.buffer); n > 0 {
			last = c.buffer[n-1]
		}
		data := c.buffer[:n]
		if errors.Is(err, io.EOF) && last != '\n' && !c.Raw {
			data = append(data, '\n')
		}
		if _, err := c.out.Write(data); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return store.Named(in.Name, err)
	}
	return stored.Verify()
}

type progressWriter struct{}

func (progressWriter) Write(p []byte) (int, error) {
	progress.Read(len(p))
	return len(p), nil
}

// Records prints the inputs' records.
func Records(out *format.Sink, inputs []source.Input, options input.Options) error {
	in := input.FromInputs(inputs, options)
	defer in.Close() //nolint:errcheck // nothing is mapped
	first, err := in.First()
	if err != nil {
		return err
	}
	out.Begin(first)
	return pipeline.Each(in, options.Threads, func(block *record.Block) error {
		_, err := out.Write(block.Data)
		return err
	})
}
