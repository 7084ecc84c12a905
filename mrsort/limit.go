package mrsort

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"mrtools/internal/extsort"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// limiter keeps the first lines of each group. With no --per, all lines are one group. A candidate's key is its
// group, then its sort key, and then, if arrival breaks ties across groups, its place in the input.
type limiter struct {
	*job
	candidates *extsort.Limiter
}

func (j *job) limit(in *input.Reader, out io.Writer) error {
	l, limit := &limiter{job: j}, extsort.Limit{Count: j.Limit}
	if j.groups != nil {
		limit.GroupLength = l.groupLength
	}
	config := extsort.Config{Order: extsort.Order{Tie: j.tie}, Resources: j.Resources}
	l.candidates = extsort.NewLimiter(config, limit)
	defer l.candidates.Close()
	err := pipeline.Run(in, j.Resources.Threads, l.newWork, func(_ *record.Block, batch *extsort.Batch) error {
		return l.candidates.AddBatch(batch)
	})
	if err != nil {
		return err
	}
	config.Resources = config.Share(2)
	kept := extsort.New(config)
	defer kept.Close()
	if err := l.candidates.Drain(func(encoded, line []byte) error { return kept.Add(encoded[l.groupLength(encoded):], line) }); err != nil {
		return err
	}
	return j.write(kept, out)
}

func (l *limiter) groupLength(encoded []byte) int { return key.TextLength(encoded, len(l.groups)) }

func (l *limiter) newWork() pipeline.Work[extsort.Batch] {
	encoder := key.NewEncoder(slices.Concat(l.groups, l.keys.Parts), l.keys.Exact)
	var scratch []byte
	var unsifted extsort.Batch
	return func(block *record.Block, kept *extsort.Batch) error {
		l.fields.look(block)
		kept.Reset()
		batch := kept
		if l.groups != nil {
			batch = &unsifted
			batch.Reset()
			defer l.candidates.Sift(kept, batch)
		}
		cutoff, table := l.candidates.Cutoff(), encoder.Scan(block)
		for row := range table.Len() {
			encoded, ok, err := encoder.Append(scratch[:0], row)
			if err != nil {
				return err
			}
			if l.groups != nil && l.tie == extsort.ByArrival {
				encoded = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(encoded, uint64(block.Seq)), uint32(row))
			}
			scratch = encoded
			if ok && (cutoff == nil || bytes.Compare(encoded, cutoff) <= 0) {
				batch.Add(encoded, table.Line(row))
			}
		}
		return nil
	}
}

// limitSorted sorts or merges first, and limits the result.
func limitSorted(config Config, paths []string, out io.Writer) error {
	config.Resources = config.Resources.Share(2)
	sorting := config
	sorting.Limit, sorting.headed = NoLimit, config.Input.Header || config.Input.From != "" && config.Input.From != format.CSV
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }() // ends the writer, and cannot fail
	go func() { writer.CloseWithError(run(sorting, paths, writer)) }()

	config.Merge, config.Unique, config.Stable = false, false, true
	config.Input = input.Options{Format: config.Input.Format, Header: sorting.headed, Raw: true, Nulls: config.Input.Nulls}
	config.destination = nil
	in := input.FromStream("sorted lines", reader, config.Input)
	return start(config, in, func(j *job) error { return j.limit(in, out) })
}
