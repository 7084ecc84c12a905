package task

import (
	"context"
	"io"
	"os"

	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/partition"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// records is map output on its way to the shuffle. It has been decoded once, and is not again.
type records struct {
	*attempt
	reader *input.Reader
	origin *record.Origin
	key    record.List
	skips  record.Skips
	locate locator
}

func (a *attempt) openRecords(stream io.Reader, locate locator) (r *records, err error) {
	spec := a.Spec
	r = &records{attempt: a, locate: locate}
	options := input.Options{Format: spec.Format, Header: spec.Headed(), Raw: true}
	if spec.SkipBad {
		options.Skips = &r.skips
	}
	options.Format.Blanks = options.Format.Blanks && spec.Aggregates == ""
	r.reader = input.FromStream("the output", stream, options)
	if r.origin, err = r.reader.First(); err != nil || r.origin.Columns == 0 {
		return r, located(err, locate)
	}
	switch {
	case spec.Aggregates != "":
		a.result.KeyFields = r.origin.Columns - 1
		return r, nil
	case a.Kind == job.With:
		r.key, err = r.origin.ParseList(spec.WithKey)
	default:
		r.key, err = r.origin.ParseList(spec.Key)
	}
	r.origin.Raw = spec.Raw // so that quoted separators are refused, as in every tool
	return r, located(err, locate)
}

// finish accounts for the end of the reading.
func (r *records) finish(err error) error {
	if r.skips.Count > 0 {
		r.skipped(r.skips.Count, job.FaultOf(located(r.skips.First, r.locate)))
	}
	return located(err, r.locate)
}

// inOrder runs use on each record that has its key, and flush after each block.
func (r *records) inOrder(use func(table *record.Table, row int), flush func() error) error {
	var table record.Table
	return r.finish(pipeline.Each(r.reader, 1, func(block *record.Block) error {
		table.Scan(block, r.key.Need())
		for row := range table.Len() {
			if ok, err := table.Accept(row); err != nil {
				return err
			} else if ok {
				use(&table, row)
			}
		}
		return flush()
	}))
}

func (r *records) copyTo(w io.Writer) error {
	if err := writeLine(w, r.origin.Header); err != nil {
		return err
	}
	var lines []byte
	return r.inOrder(func(table *record.Table, row int) {
		lines = append(append(lines, table.Original(row)...), '\n')
	}, func() error {
		_, err := w.Write(lines)
		lines = lines[:0]
		return err
	})
}

// scatter is the last stage of a map: it deals records to the reducers' parts.
func (a *attempt) scatter(locate locator) stage {
	return func(_ context.Context, stdin, _ *os.File) error {
		r, err := a.openRecords(stdin, locate)
		if err != nil || r.origin.Columns == 0 {
			return err
		}
		a.result.Header = r.origin.Header
		parts := a.Spec.Parts
		b := &buckets{attempt: a, parts: make([][]byte, parts), limit: min(a.budget()/2, max(2*memory.MiB, int64(parts)*64*memory.KiB))}
		switch {
		case a.Spec.Aggregates != "":
			err = r.scatterPartials(b)
		case len(a.Spec.Hot) > 0:
			err = r.scatterHot(b)
		default:
			err = r.scatterByHash(b)
		}
		if err != nil {
			return err
		}
		return b.flush()
	}
}

func (r *records) scatterByHash(b *buckets) error {
	return r.finish(pipeline.Run(r.reader, r.threads(), func() pipeline.Work[partition.Scattered] {
		return (&partition.Scatterer{Hasher: partition.Hasher{Key: r.key, Parts: len(b.parts)}}).Scatter
	}, func(_ *record.Block, scattered *partition.Scattered) error {
		for part, lines := range scattered.All() {
			b.add(part, lines)
		}
		return b.flushIfFull()
	}))
}

// scatterPartials takes all fields but the last, which is the state, for the key.
func (r *records) scatterPartials(b *buckets) error {
	hasher := partition.Hasher{Key: make(record.List, 1), Parts: len(b.parts)}
	return r.inOrder(func(table *record.Table, row int) {
		hasher.Key[0].End = table.Width(row) - 1
		line := table.Line(row)
		b.add(hasher.Part(table, row), line[:len(line)+1])
	}, b.flushIfFull)
}

// scatterHot deals the records of each hot key to the parts in turn, or copies those of --with to all.
func (r *records) scatterHot(b *buckets) error {
	turns := make(map[string]*int, len(r.Spec.Hot))
	for i, key := range r.Spec.Hot {
		turns[key] = new(r.Number + i)
	}
	var key, line []byte
	var failure error
	return r.inOrder(func(table *record.Table, row int) {
		key, line = r.key.Append(key[:0], table, row, '\t'), append(append(line[:0], table.Original(row)...), '\n')
		switch turn := turns[string(key)]; {
		case turn == nil:
			b.add(partition.Of(key, len(b.parts)), line)
		case r.Kind == job.Map:
			*turn++
			b.add(*turn%len(b.parts), line)
		case failure == nil:
			for part := range b.parts {
				b.add(part, line)
			}
			failure = b.flushIfFull()
		}
	}, func() error {
		if failure != nil {
			return failure
		}
		return b.flushIfFull()
	})
}

// buckets gather the lines of each part, so that these are stored in large extents.
type buckets struct {
	*attempt
	parts       [][]byte
	size, limit int64
}

func (b *buckets) add(part int, lines []byte) {
	b.parts[part] = append(b.parts[part], lines...)
	b.size += int64(len(lines))
}

func (b *buckets) flushIfFull() error {
	if b.size < b.limit {
		return nil
	}
	return b.flush()
}

func (b *buckets) flush() error {
	for part, lines := range b.parts {
		if len(lines) > 0 {
			if err := b.Scatter(part, lines); err != nil {
				return err
			}
		}
		// Input that is grouped by key would stretch each bucket in turn.
		if b.parts[part] = lines[:0]; cap(lines) > 4*len(lines) {
			b.parts[part] = nil
		}
	}
	b.result.Output.Size += b.size
	b.size = 0
	return nil
}
