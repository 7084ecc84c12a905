package task

import (
	"encoding/binary"
	"hash/crc32"

	"mrtools/internal/memory"
	"mrtools/internal/store"
)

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
	b.size += int64(len(lines))
	if b.size >= b.limit {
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
		b.parts[part] = lines[:0]
		if cap(lines) > 4*len(lines) {
			b.parts[part] = nil
		}
	}
	b.total, b.size = b.total+b.size, 0
	return b.err
}

func (b *buckets) sum() store.Summer {
	sums, _ := binary.Append(nil, binary.LittleEndian, b.sums) // they have a fixed size
	return store.Summer{Size: b.total, CRC32: crc32.ChecksumIEEE(sums)}
}
