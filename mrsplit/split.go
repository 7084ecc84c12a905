// Package mrsplit cuts input into a directory of parts, and ranges of numbers into pages.
package mrsplit

import (
	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/partition"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/source"
)

// Config says how to cut. One of Parts, Lines, Size and By is set.
type Config struct {
	Dir   string
	Parts int
	Key   string // with Parts: the fields to hash; "" for consecutive parts
	By    string // the fields whose values name directories
	Lines int64
	Size  int64
	Codec codec.Codec
	Input input.Options
	memory.Resources
}

// splitter is a Config applied to an input's columns.
type splitter struct {
	Config
	encoder *format.Encoder
}

// Split writes the directory from the named inputs.
func Split(c Config, paths []string) error {
	files, err := source.Resolve(paths...)
	if err != nil {
		return err
	}
	c.Input.Needs, c.Input.Copies = input.WholeRecords, true
	in := input.FromInputs(files, c.Input)
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	in.FilesAhead = c.Threads - 1
	first, err := in.First()
	if err != nil {
		return err
	}
	var key schema.List
	if c.Key != "" && (first.Width() > 0 || !c.Input.Header && c.Input.From == "") { // an empty input has no names to look up
		if key, err = first.ParseList(c.Key); err != nil {
			return err
		}
	}
	s := &splitter{Config: c}
	if s.encoder, err = c.Input.NewEncoder(first); err != nil {
		return err
	}
	layout, header := partition.Layout{Dir: c.Dir, Codec: c.Codec, TempDir: c.TempDir}, s.encoder.Header
	if c.Input.Header && header != nil {
		layout.Header = header[:len(header)-1]
	} else {
		header = nil
	}
	if c.Key != "" {
		return partition.Write(layout, c.Parts, c.Threads, func(w *partition.Writer) error { return c.scatter(in, key, s.encoder.NewStage, w.Distribute) })
	}
	return partition.Write(layout, 1, c.Threads, func(w *partition.Writer) error {
		switch {
		case c.Lines > 0:
			return s.consecutive(in, w, byLines(c.Lines))
		case c.Size > 0:
			return s.consecutive(in, w, bySize(c.Size-int64(len(header))))
		}
		return s.evenly(in, files, w)
	})
}

// scatter passes each block to use, in order, with its lines sorted into their parts. newEncode may be nil.
func (c Config) scatter(in *input.Reader, key schema.List, newEncode func() record.Stage, use func(*partition.Scattered) error) error {
	return pipeline.Run(in, c.Threads, func() pipeline.Work[partition.Scattered] {
		scatterer := &partition.Scatterer{Hasher: partition.Hasher{Key: key, Parts: c.Parts}}
		if newEncode != nil {
			scatterer.Encode = newEncode()
		}
		return scatterer.Scatter
	}, func(_ *record.Block, lines *partition.Scattered) error { return use(lines) })
}
