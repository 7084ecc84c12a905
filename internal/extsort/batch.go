package extsort

import (
	"iter"
	"slices"

	"mrtools/internal/memory"
)

// Batch is a list of records in a buffer. Threads fill batches side by side, for Sorter.AddBatch.
// The zero value is an empty batch.
type Batch struct {
	data  []byte // holds the values, and the keys too if keys is empty
	keys  []byte
	items []item

	lasting bool   // data outlives the sorter, so it need not be copied
	own     []byte // the buffer behind data, when data is not borrowed
}

type item struct {
	prefix                       uint64
	key, keyLen, value, valueLen uint32
}

// The fields are written one by one: a struct that is built and then copied waits for its own stores.

func (it *item) place(key, keyLen, value, valueLen int) {
	it.key = uint32(key)
	it.keyLen = uint32(keyLen)
	it.value = uint32(value)
	it.valueLen = uint32(valueLen)
}

func (it *item) set(keys []byte, key, keyLen, value, valueLen int) {
	it.place(key, keyLen, value, valueLen)
	it.prefix = prefixOf(keys[key:key+keyLen], 0)
}

func appendItem(items []item) ([]item, *item) {
	items = append(items, item{})
	return items, &items[len(items)-1]
}

// Reset empties the batch.
func (b *Batch) Reset() {
	b.data = b.own[:0]
	b.keys = b.keys[:0]
	b.items = b.items[:0]
	b.lasting = false
}

// Add copies a record into the batch. A key that is a slice of the value is stored once.
func (b *Batch) Add(key, value []byte) {
	valueAt := len(b.data)
	b.data = append(reserve(b.data, len(key)+len(value)), value...)
	offset, inside := memory.Within(value, key)
	if !inside {
		offset, b.data = len(value), append(b.data, key...)
	}
	b.own = b.data
	var it *item
	b.items, it = appendItem(b.items)
	it.set(b.data, valueAt+offset, len(key), valueAt, len(value))
}

// Data returns the batch's bytes, for AddAppended.
func (b *Batch) Data() []byte { return b.data }

// AddAppended is Add with no copy. The caller has appended a key to Data, up to keyEnd, and then its value.
func (b *Batch) AddAppended(data []byte, keyEnd int) {
	keyAt := len(b.data)
	b.data = reserve(data, 0)
	b.own = b.data
	var it *item
	b.items, it = appendItem(b.items)
	it.set(b.data, keyAt, keyEnd-keyAt, keyEnd, len(data)-keyEnd)
}

// reserve makes room for n more bytes and the padding.
func reserve(buffer []byte, n int) []byte { return slices.Grow(buffer, n+memory.Padding) }

// Len returns the number of records.
func (b *Batch) Len() int { return len(b.items) }

// Size returns the bytes that the records take.
func (b *Batch) Size() int { return len(b.data) + len(b.keys) + entrySize*len(b.items) }

// Record returns the key and the value of one record.
func (b *Batch) Record(i int) (key, value []byte) {
	it := &b.items[i]
	return b.keyBuffer()[it.key : it.key+it.keyLen], b.data[it.value : it.value+it.valueLen]
}

// All yields each key and value.
func (b *Batch) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for i := range b.items {
			if !yield(b.Record(i)) {
				return
			}
		}
	}
}

// Keep drops the records that wanted refuses. It asks in order.
func (b *Batch) Keep(wanted func(key, value []byte) bool) {
	kept := 0
	for i, it := range b.items {
		if wanted(b.Record(i)) {
			b.items[kept] = it
			kept++
		}
	}
	b.items = b.items[:kept]
}

func (b *Batch) keyBuffer() []byte {
	if len(b.keys) > 0 {
		return b.keys
	}
	return b.data
}

// fillEntries points entries at the items, whose buffers are now at keys and data.
func fillEntries(entries []entry, items []item, keys, data []byte, flip uint64, spans *memory.Spans) (bits varying) {
	bits = noBits
	for i := range items[:len(entries)] {
		it, e := &items[i], &entries[i]
		e.prefix = it.prefix ^ flip
		e.spans[keySide] = spans.Of(keys, it.key, it.keyLen)
		e.spans[valueSide] = spans.Of(data, it.value, it.valueLen)
		bits = bits.with(e.prefix)
	}
	return bits
}
