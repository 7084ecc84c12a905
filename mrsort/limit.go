package mrsort

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"mrtools/internal/extsort"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/parquet"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// limit keeps the first lines of all, or of each group.
func (j *job) limit(in *input.Reader, out io.Writer) error {
	config := extsort.Config{Order: extsort.Order{Tie: j.tie}, Resources: j.Resources}
	kept := extsort.New(extsort.Config{Order: config.Order, Resources: config.Share(2)})
	defer kept.Close()
	if j.groups != nil {
		return j.limitGroups(in, config, kept, out)
	}
	if best := j.best(); best != nil {
		in.KeepBest(best)
	}
	candidates := extsort.NewLimiter(config, extsort.Limit{Count: j.Limit})
	defer candidates.Close()
	err := pipeline.Run(in, j.Resources.Threads, func() pipeline.Work[extsort.Batch] { return j.newSifter(candidates) },
		func(_ *record.Block, batch *extsort.Batch) error { return candidates.AddBatch(batch) })
	if err != nil {
		return err
	}
	if err := candidates.Drain(kept.Add); err != nil {
		return err
	}
	return j.write(kept, out)
}

// best describes the limit for a columnar input, if the first key is a whole field in a plain order.
func (j *job) best() *parquet.Best {
	const most = 100_000
	part := j.keys.Parts[0]
	best := &parquet.Best{Column: part.StartField, As: record.AsBytes, Descending: part.Reverse, Count: int(j.Limit)}
	switch {
	case part.Numeric:
		best.As = record.AsNumbers
	case part.Time && (part.Zone == nil || part.Zone == time.UTC): // elsewhere, clocks are set back
		best.As, part.Time, part.Zone = record.AsTimes, false, nil
	}
	part.Numeric, part.Reverse = false, false
	isPlainField := part == key.Part{StartField: part.StartField, EndField: part.StartField}
	keepsFew := j.Limit > 0 && j.Limit <= most
	if !isPlainField || !j.keys.Exact || j.Unique || !keepsFew {
		return nil
	}
	return best
}

// newSifter leaves out the lines that are past the cutoff.
func (j *job) newSifter(candidates *extsort.Limiter) pipeline.Work[extsort.Batch] {
	encoder := key.NewEncoder(j.keys.Parts, j.keys.Exact)
	var keys []byte
	var ends []uint32
	return func(block *record.Block, batch *extsort.Batch) (err error) {
		j.fields.look(block)
		batch.Reset()
		cutoff, table := candidates.Cutoff(), encoder.Scan(block)
		keys, ends, err = encoder.AppendAll(keys[:0], append(ends[:0], 0))
		for row, end := range ends[1:] {
			if encoded := keys[ends[row]:end]; len(encoded) > 0 && (cutoff == nil || bytes.Compare(encoded, cutoff) <= 0) {
				batch.Add(encoded, table.Line(row))
			}
		}
		return err
	}
}

// limitGroups puts each line's group before its key.
func (j *job) limitGroups(in *input.Reader, config extsort.Config, kept *extsort.Sorter, out io.Writer) error {
	keys := extsort.LineKeys{Parts: slices.Concat(j.groups, j.keys.Parts), Exact: j.keys.Exact, Numbered: j.tie == extsort.ByArrival}
	candidates, err := extsort.NewGroupLimiter(config, extsort.Limit{
		Count: j.Limit, GroupLength: func(encoded []byte) int { return key.TextLength(encoded, len(j.groups)) },
	})
	if err != nil {
		return err
	}
	defer candidates.Close()
	err = pipeline.Run(in, j.Resources.Threads, func() pipeline.Work[struct{}] {
		fill, add := keys.NewFiller(), candidates.NewAdder()
		var batch extsort.Batch
		return func(block *record.Block, _ *struct{}) error {
			j.fields.look(block)
			if err := fill(block, &batch); err != nil {
				return err
			}
			return add(&batch)
		}
	}, nil)
	if err != nil {
		return err
	}
	if err := candidates.MoveTo(kept); err != nil {
		return err
	}
	return j.write(kept, out)
}

// limitOrdered limits the lines that order writes.
func (j *job) limitOrdered(order func(io.Writer) error, out io.Writer) error {
	reader, writer := io.Pipe()
	var ordering sync.WaitGroup
	ordering.Go(func() { writer.CloseWithError(order(writer)) })
	defer ordering.Wait()
	defer reader.Close() //nolint:errcheck // it cannot fail, and ends the writer

	limiting := *j
	limiting.tie = extsort.ByArrival
	in := input.FromStream("sorted lines", reader, input.Options{Format: j.Input.Format, Raw: true, Nulls: j.Input.Nulls})
	defer in.Close() //nolint:errcheck // nothing is mapped
	lines, err := in.First()
	if err != nil {
		return err
	}
	lines.MarksEmpty = j.first.MarksEmpty
	return limiting.limit(in, out)
}
