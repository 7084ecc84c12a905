package mrsort

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"sync/atomic"

	"mrtools/internal/extsort"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// minCandidates is how many lines are gathered before the first are thrown out.
const minCandidates = 1 << 15

// limiter keeps the first lines of each group, in memory for a few times as many. With no --per,
// all lines are one group. A candidate's key is its group, then its sort key, and then, if arrival
// breaks ties across groups, its place in the input.
type limiter struct {
	*job
	groups     []key.Part
	config     extsort.Config
	candidates *extsort.Sorter
	count      int64
	threshold  int64
	cutoff     atomic.Pointer[[]byte] // a key past which no line can be among the first
}

func (j *job) limit(in *input.Reader, out io.Writer) error {
	l := &limiter{job: j, threshold: minCandidates}
	if j.Per != "" && j.first.Columns > 0 {
		list, err := j.first.ParseList(j.Per)
		if err != nil {
			return err
		}
		l.groups = key.Columns(list.Columns(j.first.Columns), j.Input.Format)
		j.fields = watchSeparator(j.Config, slices.Concat(j.keys.Parts, l.groups), j.first)
	}
	l.config = extsort.Config{Order: extsort.Order{Tie: j.tie}, Resources: j.Resources.Share(2)}
	l.candidates = extsort.New(l.config)
	defer func() { l.candidates.Close() }()
	if err := pipeline.Run(in, j.Resources.Threads, l.newWork, l.add); err != nil {
		return err
	}
	if err := l.prune(true); err != nil {
		return err
	}
	return j.write(l.candidates, out)
}

func (l *limiter) newWork() pipeline.Work[extsort.Batch] {
	encoder := key.NewEncoder(slices.Concat(l.groups, l.keys.Parts), l.keys.Exact)
	var scratch []byte
	return func(block *record.Block, batch *extsort.Batch) error {
		l.fields.look(block)
		batch.Reset()
		cutoff, table := l.cutoff.Load(), encoder.Scan(block)
		for row := range table.Len() {
			encoded, ok, err := encoder.Append(scratch[:0], row)
			if err != nil {
				return err
			}
			if l.groups != nil && l.tie == extsort.ByArrival {
				encoded = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(encoded, uint64(block.Seq)), uint32(row))
			}
			if scratch = encoded; ok && (cutoff == nil || bytes.Compare(encoded, *cutoff) <= 0) {
				batch.Add(encoded, table.Line(row))
			}
		}
		return nil
	}
}

func (l *limiter) add(_ *record.Block, batch *extsort.Batch) error {
	// Long lines weigh more, so that few of them are held.
	l.count += weight(batch.Len(), batch.Size())
	if err := l.candidates.AddBatch(batch); err != nil || l.count < l.threshold {
		return err
	}
	return l.prune(false)
}

func weight(lines, bytes int) int64 { return int64(lines + bytes/256) }

// prune throws out all but the first lines of each group. The last time, it takes the groups off the keys.
func (l *limiter) prune(last bool) error {
	all := l.candidates
	defer all.Close()
	l.candidates = extsort.New(l.config)
	var group []byte
	var rank int64
	var lines, size int
	err := all.Drain(extsort.Each(func(encoded, line []byte) error {
		if rank == 0 || !bytes.HasPrefix(encoded, group) {
			group, rank = append(group[:0], encoded[:key.TextLength(encoded, len(l.groups))]...), 0
		}
		if rank++; rank > l.Limit {
			return nil
		}
		if rank == l.Limit && l.groups == nil {
			l.cutoff.Store(new(bytes.Clone(encoded)))
		}
		if lines, size = lines+1, size+len(encoded)+len(line); last {
			encoded = encoded[len(group):]
		}
		return l.candidates.Add(encoded, line)
	}))
	l.count = weight(lines, size)
	l.threshold = max(minCandidates, 4*l.count) // so that a line is sorted again only a few times
	return err
}

// limitSorted sorts or merges first, and limits the result.
func limitSorted(config Config, paths []string, out io.Writer) error {
	config.Resources = config.Resources.Share(2)
	sorting := config
	sorting.Limit = NoLimit
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }() // ends the writer, and cannot fail
	go func() { writer.CloseWithError(Run(sorting, paths, writer)) }()

	config.Merge, config.Unique, config.Stable = false, false, true
	config.Input = input.Options{Format: config.Input.Format, Header: config.Input.Header, Raw: true}
	in := input.FromStream("sorted lines", reader, config.Input)
	return start(config, in, func(j *job) error { return j.limit(in, out) })
}
