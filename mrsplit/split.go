// Package mrsplit cuts input into a directory of parts, and ranges of numbers into pages.
package mrsplit

import (
	"mrtools/internal/codec"
	"mrtools/internal/input"
	"mrtools/internal/partition"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// Config says how to cut. One of Parts, Lines and Size is set.
type Config struct {
	Dir     string
	Parts   int
	Key     string // with Parts: the fields to hash; "" for consecutive parts
	Lines   int64
	Size    int64
	Codec   codec.Codec
	Input   input.Options
	Threads int
	TempDir string
}

// Split writes the directory from the named inputs.
func Split(c Config, paths []string) error {
	files, err := source.Resolve(paths...)
	if err != nil {
		return err
	}
	in := input.FromInputs(files, c.Input)
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	in.FilesAhead = c.Threads - 1
	first, err := in.First()
	if err != nil {
		return err
	}
	layout := partition.Layout{Dir: c.Dir, Header: first.Header, Codec: c.Codec}
	if c.Key != "" {
		return c.byHash(in, first, layout)
	}
	return partition.Write(layout, 1, c.Threads, func(w *partition.Writer) error {
		switch {
		case c.Lines > 0:
			return c.consecutive(in, w, byLines(c.Lines))
		case c.Size > 0 && first.Header != nil:
			return c.consecutive(in, w, bySize(c.Size-int64(len(first.Header))-1))
		case c.Size > 0:
			return c.consecutive(in, w, bySize(c.Size))
		}
		return c.evenly(in, files, w)
	})
}

func (c Config) byHash(in *input.Reader, first *record.Origin, layout partition.Layout) error {
	var key record.List
	if first.Columns > 0 || !c.Input.Header { // an empty input has no names to look up
		var err error
		if key, err = first.ParseList(c.Key); err != nil {
			return err
		}
	}
	return partition.Write(layout, c.Parts, c.Threads, func(w *partition.Writer) error {
		return pipeline.Run(in, c.Threads, func() pipeline.Work[partition.Scattered] {
			return (&partition.Scatterer{Hasher: partition.Hasher{Key: key, Parts: c.Parts}}).Scatter
		}, func(_ *record.Block, lines *partition.Scattered) error { return w.Distribute(lines) })
	})
}
