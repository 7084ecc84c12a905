package mrsort

import (
	"bytes"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// merge merges sorted files, checking the order of each.
func merge(config Config, paths []string, out io.Writer) error {
	paths, err := input.Expand(paths)
	if err != nil {
		return err
	}
	paths = onceStdin(paths)
	// The first file with a line gives the header, and stays open, since it may be a pipe.
	for ; len(paths) > 0; paths = paths[1:] {
		in, first, err := openOne(paths[0], config.Input)
		if err != nil {
			return err
		}
		if first.Columns > 0 || len(paths) == 1 {
			return start(config, in, func(j *job) error { return j.merge(in, paths[1:], out) })
		}
		if err := in.Close(); err != nil {
			return err
		}
	}
	return nil
}

// onceStdin drops a second "-", which would share the first one's lines.
func onceStdin(paths []string) (kept []string) {
	seen := false
	for _, path := range paths {
		if path != input.Stdin || !seen {
			kept = append(kept, path)
		}
		seen = seen || path == input.Stdin
	}
	return kept
}

func openOne(path string, options input.Options) (*input.Reader, *record.Origin, error) {
	in, err := input.Open([]string{path}, options)
	if err != nil {
		return nil, nil, err
	}
	first, err := in.First()
	if err != nil {
		_ = in.Close() // nothing is mapped
		return nil, nil, err
	}
	return in, first, nil
}

func (j *job) merge(firstFile *input.Reader, others []string, out io.Writer) error {
	const batchSize = 4 * record.BlockSize // a block, its keys and items, and a share of a decompressor
	var settling sync.Mutex
	inputs := []extsort.Input{{BatchSize: batchSize, Open: func() (extsort.Source, error) { return j.newSortedFile(firstFile, &settling), nil }}}
	for _, path := range others {
		inputs = append(inputs, extsort.Input{BatchSize: batchSize, Open: func() (extsort.Source, error) {
			in, first, err := openOne(path, j.Input)
			if err != nil {
				return nil, err
			}
			if err := first.CheckHeader(j.first); err != nil {
				_ = in.Close() // nothing is mapped
				return nil, err
			}
			return j.newSortedFile(in, &settling), nil
		}})
	}
	if err := j.writeHeader(out); err != nil {
		return err
	}
	config := extsort.Config{Order: j.keys.Order(j.tie), Resources: j.Resources}
	if err := extsort.Merge(config, inputs, spareDescriptors(), extsort.Lines(out, j.Input.Format.Terminator)); err != nil {
		return err
	}
	return j.fields.verdict()
}

func spareDescriptors() int {
	const reserved = 12 // the standard three, the output, the spill, and the runtime's
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return 2
	}
	return int(min(limit.Cur, 2048))/2 - reserved/2
}

// sortedFile is an extsort.Source.
type sortedFile struct {
	io.Closer
	puller   pipeline.Puller
	slot     pipeline.Slot
	fill     pipeline.Work[extsort.Batch]
	check    orderCheck
	previous []byte
}

func (j *job) newSortedFile(in *input.Reader, settling *sync.Mutex) *sortedFile {
	return &sortedFile{Closer: in, puller: pipeline.Puller{Source: in, Settling: settling}, fill: j.newFiller(), check: orderCheck{order: j.keys.Order(j.tie)}}
}

func (f *sortedFile) Next(batch *extsort.Batch) error {
	f.slot.Buffer = batch.Exchange(nil)
	defer func() { batch.Exchange(f.slot.Buffer) }()
	return f.puller.Next(&f.slot, func(block *record.Block) error { return f.accept(block, batch) })
}

func (f *sortedFile) accept(block *record.Block, batch *extsort.Batch) error {
	if err := f.fill(block, batch); err != nil {
		return err
	}
	f.previous = append(f.previous[:0], f.check.key...)
	previous, started := f.previous, f.check.started
	if err := f.check.follow(block, batch, f.check.within(batch)); err != nil {
		return hint.With(err, "-m needs every input sorted by the same options; leave out -m to sort them")
	}
	if f.check.order.Tie == extsort.FirstOnly {
		batch.Keep(func(key, _ []byte) bool {
			repeated := started && bytes.Equal(key, previous)
			previous, started = key, true
			return !repeated
		})
	}
	return nil
}
