package mrtail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"mrtools/internal/delegate"
	"mrtools/internal/input"
	"mrtools/internal/period"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
	"mrtools/internal/source"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// printEnds is plain tail: it prints the end of each source in turn.
func (c Config) printEnds(p *printer) error {
	c.Read.Patient = false
	var names []string
	for _, operand := range c.Sources {
		matches, err := expand(operand)
		if err != nil {
			return err
		}
		names = append(names, slices.DeleteFunc(matches, c.Read.Excludes)...)
	}
	if c.Read.Period != nil && len(names) > 0 && !slices.ContainsFunc(names, isLog) {
		return c.printPeriod(names, p)
	}
	for _, name := range names {
		var err error
		if isLog(name) {
			err = c.printOnce([]string{name}, p)
		} else {
			err = c.printEnd(name, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expand returns the names that a glob matches, here or in an object store.
func expand(operand string) (names []string, err error) {
	switch {
	case !source.IsGlob(operand):
		return []string{operand}, nil
	case delegate.IsURL(operand):
		objects, err := source.Resolve(operand)
		for _, object := range objects {
			names = append(names, object.Path)
		}
		return names, err
	}
	if names, err = source.Glob(operand); err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: no file matches", operand)
	}
	return names, err
}

// printOnce prints what one poll reads.
func (c Config) printOnce(operands []string, p *printer) error {
	c.Read.Numbered = c.RecordStart != nil
	h := newHolder(p, p.rewriter, nil)
	_, err := follow.New(operands, follow.Position{}, c.Read).Poll(h)
	return cmp.Or(err, h.endAll())
}

func isLog(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.IsDir() || name == input.Stdin {
		return false
	}
	_, err := seglog.Find(name)
	return !errors.Is(err, seglog.ErrNotLog)
}

// allStreams reports whether the sources are pipes and the like, which end by themselves.
func allStreams(sources []string) bool {
	return !slices.ContainsFunc(sources, func(name string) bool {
		info, err := os.Stat(name)
		return name != input.Stdin && (err != nil || info.IsDir() || info.Mode().IsRegular())
	})
}

func (c Config) printEnd(name string, p *printer) error {
	inputs, err := source.Resolve(name)
	if err != nil {
		return err
	}
	if c.Read.Start.FromEnd && c.RecordStart == nil && isLarge(name, inputs) {
		if done, err := c.seekEnd(inputs[0], p); done || err != nil {
			return err
		}
	}
	if name == input.Stdin {
		name = inputs[0].Name
	}
	return printSelection(name, input.FromInputs(inputs, c.Read.Input), c.Read.Start, p)
}

// printPeriod reads only the sections of the files that can hold records of the period.
func (c Config) printPeriod(names []string, p *printer) error {
	inputs, err := source.Resolve(names...)
	if err != nil {
		return err
	}
	sections, err := period.Narrow(inputs, c.Read.Period.Query)
	defer period.Release(sections)
	for i := 0; i < len(sections) && err == nil; i++ {
		err = printSelection(sections[i].Name, input.FromSections(sections[i:i+1], true, c.Read.Input), follow.Start{}, p)
	}
	return err
}

// isLarge reports whether a file's end is better found than read up to.
// Files under /proc and /sys, whose sizes are wrong, count as small.
func isLarge(name string, inputs []source.Input) bool {
	if len(inputs) != 1 || inputs[0].Path != name || inputs[0].Object != nil || name == input.Stdin {
		return false
	}
	size, _ := inputs[0].Size()
	return size > record.BlockSize
}

// seekEnd reads only the last lines, unless the file is not stored as plain text.
func (c Config) seekEnd(in source.Input, p *printer) (done bool, err error) {
	file, err := os.Open(in.Path)
	if err != nil {
		return false, store.Named(in.Name, err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	size, _ := in.Size()
	start, err := input.ReadStart(in.Name, io.NewSectionReader(file, 0, size), c.Read.Input)
	if err != nil || !start.Verbatim {
		return false, err
	}
	from := size
	if wanted := c.Read.Start.Lines; wanted > 0 { // the last byte ends a line, whatever it is
		if from, err = store.LinesBack(file, start.Records, size-1, wanted); err != nil {
			return false, store.Named(in.Name, err)
		}
	}
	shape := input.Shape{Name: sealed.Text(in.Name), Size: size - from, Decoded: true, Head: start.Head, Offset: from - start.Text}
	end := input.FromPieces(io.NewSectionReader(file, from, size-from), []input.Shape{shape}, c.Read.Input)
	return true, printSelection(in.Name, end, follow.Start{}, p)
}

func printSelection(name string, in *input.Reader, start follow.Start, p *printer) error {
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	first, err := in.First()
	if err == nil && first.HeaderLine != nil {
		err = p.Header(first)
	}
	chosen := &selection{printer: p, start: start}
	h := newHolder(chosen, p.rewriter, nil)
	if err != nil {
		return err
	}
	whole := follow.Piece{Source: name, File: name, Modified: first.Changed}
	if first.HeaderLine != nil {
		whole.Header = first
	}
	if err := h.Begin(whole); err != nil {
		return err
	}
	const threads = 2 // one reads while the other counts
	if err := pipeline.Each(in, threads, func(block *record.Block) error { return h.Lines(block.Data) }); err != nil {
		return err
	}
	return cmp.Or(h.endAll(), chosen.finish())
}
