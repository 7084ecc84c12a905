package mrsort

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// openFirst opens the first file that has a line. That gives the header, and stays open, since it may be a pipe.
func openFirst(options input.Options, paths []string) (in *input.Reader, others []source.Input, err error) {
	files, err := source.Resolve(paths...)
	if err != nil {
		return nil, nil, err
	}
	for files = onceStdin(files); ; files = files[1:] {
		in = input.FromInputs(files[:min(1, len(files))], options)
		first, err := in.First()
		if err == nil && (first.Name != "" || len(files) <= 1) {
			return in, files[min(1, len(files)):], nil
		}
		if err = errors.Join(err, in.Close()); err != nil {
			return nil, nil, err
		}
	}
}

// onceStdin drops a second "-", which would share the first one's lines.
func onceStdin(files []source.Input) (kept []source.Input) {
	seen := false
	for _, file := range files {
		if file.Path != source.Stdin || !seen {
			kept = append(kept, file)
		}
		seen = seen || file.Path == source.Stdin
	}
	return kept
}

// merge merges sorted files, checking the order of each.
func (j *job) merge(firstFile *input.Reader, others []source.Input, out io.Writer) error {
	const batchSize = 4 * record.BlockSize // a block, its keys and items, and a share of a decompressor
	var settling sync.Mutex
	inputs := []extsort.Input{{BatchSize: batchSize, Open: func() (extsort.Source, error) { return j.newSortedFile(firstFile, &settling), nil }}}
	for _, file := range others {
		in := firstFile.Beside(file)
		inputs = append(inputs, extsort.Input{BatchSize: batchSize, Open: func() (extsort.Source, error) { return j.newSortedFile(in, &settling), nil }})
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
