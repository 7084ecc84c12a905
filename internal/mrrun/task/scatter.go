package task

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/input"
	"mrtools/internal/key"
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
	key    record.List // nil for all fields but the last, which is the state of aggregates
}

// withKeys passes the records of a step's stdin to use, unless it has no line at all.
func (a *attempt) withKeys(s step, use func(*keyed) error) error {
	return a.withRecords(s.stdin, s.shapes, s.Input, func(reader *input.Reader, origin *record.Origin) (err error) {
		r := &keyed{reader: reader}
		if s.Key != "" && origin.Columns > 0 {
			origin.Raw = a.Spec.Raw // so that quoted separators are refused, as in every tool
			if r.key, err = origin.ParseList(s.Key); err != nil {
				return err
			}
		}
		// A mistake in --sort need not wait for the reducers. And some formats make only the fields that are looked up.
		if len(s.Order) > 0 && origin.Columns > 0 {
			if _, err := key.Parse(s.Order, key.Flags{}, origin); err != nil {
				return err
			}
		}
		if s.Input.Needs == input.WholeRecords {
			a.result.Kinds = origin.Kinds
		}
		if s.Header {
			r.header = origin.Header
		}
		if s.Header && s.Op == job.Scatter {
			err = a.noteHeader(r.header)
		}
		if err != nil || origin.Columns == 0 {
			return err
		}
		return use(r)
	})
}

// scatter is the last step of a map: it deals records to the reducers' parts.
func (a *attempt) scatter(_ context.Context, s step) error {
	return a.withKeys(s, func(r *keyed) (err error) {
		b := newBuckets(a.Spec.Parts, a.budget(), a.Scatter)
		switch {
		case a.Spec.Known != nil:
			err = r.scatterByRange(b, a.Spec.Known.Bounds)
		case a.Spec.Ordered: // the records stay undivided, in part 0, since the bounds come of the samples of all maps
			sampler := newSampler(a.Spec.Parts, a.Number)
			err = r.eachLine(func(line []byte, key func(byte) []byte) {
				sampler.add(len(line), key)
				b.add(0, line)
			}, b.failure)
			a.result.Samples = sampler.summary(b.total + b.size)
		case r.key == nil || len(a.Spec.Hot) > 0:
			err = r.scatterEach(b, a.Spec.Hot, &a.Task)
		default:
			err = r.scatterByHash(b, a.threads())
		}
		err = cmp.Or(err, b.flush())
		a.result.Output, a.scatteredNone = b.sum(), b.total == 0
		return err
	})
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

// eachLine passes each record to use, with its LF, and a way to join its key's fields. It calls flush after each block.
func (r *keyed) eachLine(use func(line []byte, key func(separator byte) []byte), flush func() error) error {
	var table record.Table
	var row int
	var joined []byte
	key := func(separator byte) []byte {
		list := r.key
		if list == nil {
			list = record.List{{End: table.Width(row) - 1}}
		}
		joined = list.Append(joined[:0], &table, row, separator)
		return joined
	}
	return pipeline.Each(r.reader, 1, func(block *record.Block) error {
		table.Scan(block, r.key.Need())
		for row = range table.Len() {
			if ok, err := table.Accept(row); err != nil {
				return err
			} else if ok {
				line := table.Original(row)
				use(line[:len(line)+1], key)
			}
		}
		return flush()
	})
}

// scatterEach hashes keys one by one. It deals the records of each hot key to the parts in turn, or copies those of --with to all.
func (r *keyed) scatterEach(b *buckets, hot []string, task *job.Task) error {
	turns := make(map[string]*int, len(hot))
	for i, key := range hot {
		turns[key] = new(task.Number + i)
	}
	return r.eachLine(func(line []byte, findKey func(byte) []byte) {
		key := findKey('\t')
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
	}, b.failure)
}

// buckets gather the lines of each part, so that these are stored in large extents.
type buckets struct {
	store              func(part int, lines []byte) error
	parts              [][]byte
	sums               []uint32 // of each part so far, however its lines were flushed
	size, limit, total int64
	err                error // the first of store
}

func newBuckets(parts int, budget int64, store func(part int, lines []byte) error) *buckets {
	limit := min(budget/2, max(2*memory.MiB, int64(parts)*64*memory.KiB))
	return &buckets{store: store, parts: make([][]byte, parts), sums: make([]uint32, parts), limit: limit}
}

func (b *buckets) add(part int, lines []byte) {
	b.parts[part] = append(b.parts[part], lines...)
	if b.size += int64(len(lines)); b.size >= b.limit {
		_ = b.flush() // it is kept
	}
}

func (b *buckets) failure() error { return b.err }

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
