package task

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/partition"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// keyed is records on their way to the shuffle.
type keyed struct {
	reader *input.Reader
	header []byte
	key    record.List // nil for all fields but the last
}

// withKeys passes the records of a stream to use, unless it has no line at all.
func (a *attempt) withKeys(stream io.Reader, shapes []input.Shape, s job.Stage, use func(*keyed) error) error {
	return a.withRecords(stream, shapes, s.Input, func(reader *input.Reader, origin *record.Origin) (err error) {
		r := &keyed{reader: reader}
		if s.Header {
			r.header = origin.Header
		}
		if s.Header && s.Op == job.Scatter {
			err = a.noteHeader(r.header)
		}
		if err != nil || origin.Columns == 0 {
			return err
		}
		if s.Key != "" {
			origin.Raw = a.Spec.Raw // so that quoted separators are refused, as in every tool
			if r.key, err = origin.ParseList(s.Key); err != nil {
				return err
			}
		}
		return use(r)
	})
}

// inOrder runs use on each record that has its key, and flush after each block.
func (r *keyed) inOrder(use func(table *record.Table, row int), flush func() error) error {
	var table record.Table
	return pipeline.Each(r.reader, 1, func(block *record.Block) error {
		table.Scan(block, r.key.Need())
		for row := range table.Len() {
			if ok, err := table.Accept(row); err != nil {
				return err
			} else if ok {
				use(&table, row)
			}
		}
		return flush()
	})
}

// scatter is the last stage of a map: it deals records to the reducers' parts.
func (a *attempt) scatter(s job.Stage, shapes []input.Shape) stage {
	return func(ctx context.Context, stdin, _ *os.File) error {
		return a.withKeys(stdin, shapes, s, func(r *keyed) (err error) {
			parts := a.Spec.Parts
			b := &buckets{store: a.Scatter, parts: make([][]byte, parts), sums: make([]uint32, parts)}
			b.limit = min(a.budget()/2, max(2*memory.MiB, int64(parts)*64*memory.KiB))
			switch {
			case r.key == nil:
				err = r.scatterStates(b)
			case len(a.Spec.Hot) > 0:
				err = r.scatterHot(b, a.Spec.Hot, &a.Task)
			default:
				err = r.scatterByHash(b, a.threads())
			}
			if err == nil && a.Number == 0 && len(s.Order) > 0 {
				err = a.tryOrder(ctx, s, r.header)
			}
			err = cmp.Or(err, b.flush())
			a.result.Output = b.sum()
			return err
		})
	}
}

func (r *keyed) scatterByHash(b *buckets, threads int) error {
	return pipeline.Run(r.reader, threads, func() pipeline.Work[partition.Scattered] {
		return (&partition.Scatterer{Hasher: partition.Hasher{Key: r.key, Parts: len(b.parts)}}).Scatter
	}, func(_ *record.Block, scattered *partition.Scattered) error {
		for part, lines := range scattered.All() {
			b.add(part, lines)
		}
		return b.err
	})
}

// scatterStates takes all fields but the last, which is the state of the aggregates, for the key.
func (r *keyed) scatterStates(b *buckets) error {
	hasher := partition.Hasher{Key: make(record.List, 1), Parts: len(b.parts)}
	return r.inOrder(func(table *record.Table, row int) {
		hasher.Key[0].End = table.Width(row) - 1
		line := table.Line(row)
		b.add(hasher.Part(table, row), line[:len(line)+1])
	}, func() error { return b.err })
}

// scatterHot deals the records of each hot key to the parts in turn, or copies those of --with to all.
func (r *keyed) scatterHot(b *buckets, hot []string, task *job.Task) error {
	turns := make(map[string]*int, len(hot))
	for i, key := range hot {
		turns[key] = new(task.Number + i)
	}
	var key []byte
	return r.inOrder(func(table *record.Table, row int) {
		line := table.Original(row)
		key, line = r.key.Append(key[:0], table, row, '\t'), line[:len(line)+1]
		switch turn := turns[string(key)]; {
		case turn == nil:
			b.add(partition.Of(key, len(b.parts)), line)
		case task.Kind == job.Map:
			*turn++
			b.add(*turn%len(b.parts), line)
		default:
			for part := range b.parts {
				b.add(part, line)
			}
		}
	}, func() error { return b.err })
}

// buckets gather the lines of each part, so that these are stored in large extents.
type buckets struct {
	store              func(part int, lines []byte) error
	parts              [][]byte
	sums               []uint32 // of each part so far, however its lines were flushed
	size, limit, total int64
	err                error // the first of store
}

func (b *buckets) add(part int, lines []byte) {
	b.parts[part] = append(b.parts[part], lines...)
	if b.size += int64(len(lines)); b.size >= b.limit {
		_ = b.flush() // it is kept
	}
}

func (b *buckets) flush() error {
	for part, lines := range b.parts {
		if len(lines) > 0 && b.err == nil {
			b.sums[part], b.err = crc32.Update(b.sums[part], crc32.IEEETable, lines), b.store(part, lines)
		}
		// Input that is grouped by key would stretch each bucket in turn.
		if b.parts[part] = lines[:0]; cap(lines) > 4*len(lines) {
			b.parts[part] = nil
		}
	}
	b.total, b.size = b.total+b.size, 0
	return b.err
}

func (b *buckets) sum() job.Sum {
	sums, _ := binary.Append(nil, binary.LittleEndian, b.sums) // they have a fixed size
	return job.Sum{Size: b.total, Hash: xxhash.Sum64(sums)}
}
