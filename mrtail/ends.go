package mrtail

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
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
		matches := []string{operand}
		if source.IsGlob(operand) {
			var err error
			if matches, err = source.Glob(operand); err != nil {
				return err
			} else if len(matches) == 0 {
				return fmt.Errorf("%s: no file matches", operand)
			}
		}
		names = append(names, matches...)
	}
	for _, name := range names {
		var err error
		if isSeekable(name) {
			_, err = follow.New([]string{name}, follow.Position{}, c.Read).Poll(p)
		} else {
			err = c.printStreamEnd(name, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isSeekable reports whether a source is a log, or a file whose end is better found than read up to.
// Files under /proc and /sys, whose sizes are wrong, count as small.
func isSeekable(name string) bool {
	info, err := os.Stat(name)
	switch {
	case err != nil || name == input.Stdin:
		return false
	case info.IsDir():
		_, err := seglog.Find(name)
		return !errors.Is(err, seglog.ErrNotLog)
	}
	return false
}

// allStreams reports whether the sources are pipes and the like, which end by themselves.
func allStreams(sources []string) bool {
	return !slices.ContainsFunc(sources, func(name string) bool {
		info, err := os.Stat(name)
		return name != input.Stdin && (err != nil || info.IsDir() || info.Mode().IsRegular())
	})
}

func (c Config) printStreamEnd(name string, p *printer) error {
	in, err := input.Open([]string{name}, c.Read.Input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	first, err := in.First()
	if err == nil && first.Header != nil {
		err = p.Header(first)
	}
	if err != nil {
		return err
	}
	const threads = 2 // one reads while the other counts
	if start := c.Read.Start; !start.FromEnd {
		return pipeline.Each(in, threads, func(block *record.Block) error {
			rest, passed := follow.AfterLines(block.Data, start.Lines)
			start.Lines -= passed
			return p.Lines(rest)
		})
	}
	last := lastLines{wanted: c.Read.Start.Lines}
	if err := pipeline.Each(in, threads, last.add); err != nil {
		return err
	}
	return last.print(p)
}

// lastLines keeps the end of a stream.
type lastLines struct {
	wanted, held int64
	pieces       []piece
}

type piece struct {
	data  []byte
	lines int64
}

func (l *lastLines) add(block *record.Block) error {
	next := piece{block.Data, int64(block.Lines)}
	if next.lines > l.wanted {
		from, err := store.LinesBack(bytes.NewReader(next.data), 0, int64(len(next.data)), l.wanted+1)
		if err != nil {
			return err
		}
		next = piece{next.data[from:], l.wanted}
	}
	next.data = bytes.Clone(next.data)
	l.pieces, l.held = append(l.pieces, next), l.held+next.lines
	for len(l.pieces) > 0 && l.held-l.pieces[0].lines >= l.wanted {
		l.held -= l.pieces[0].lines
		l.pieces[0], l.pieces = piece{}, l.pieces[1:]
	}
	return nil
}

func (l *lastLines) print(p *printer) error {
	surplus := max(0, l.held-l.wanted)
	for _, piece := range l.pieces {
		rest, _ := follow.AfterLines(piece.data, surplus)
		if err := p.Lines(rest); err != nil {
			return err
		}
		surplus = 0
	}
	return nil
}
