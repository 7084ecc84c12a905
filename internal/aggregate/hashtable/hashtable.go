// Package hashtable finds the states of a batch of keys.
package hashtable

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"

	"mrtools/internal/aggregate/arena"
	"mrtools/internal/expr"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// Table gives each key a row of words, which is known by its offset in the arena.
//
// Before each row stand two words: a short key and its length, or a long key's hash and length, in which
// case the key follows the row. Rows lie close together, in order of arrival. The index is open
// addressing over slots of 32 hash bits and a row's offset.
type Table struct {
	Rows             arena.Arena
	index            arena.Arena
	slots            []uint64
	Width            int // of a row, in words
	Count            int
	Shared           bool // threads take turns with it, so no cache has it
	hashed           []HashedKey
	places, doubtful []uint32
	Fresh            []uint64 // the hashes of the keys that the last find has added

	skipFirstSlots int // for how many more batches, since most keys were missed
	missed         struct {
		indexes, rows []uint32
		keys          []expr.Span
	}
}

type HashedKey struct{ low, high, Hash uint64 }

const (
	shortKey   = 15
	longMark   = 0xff << 56
	KeyWords   = 2
	leastSlots = 4 << 10
	// CachedSlots is the most that stay in a core's cache. Up to there a sparse index is worth its size,
	// as it spares mispredicted probes; beyond, it pays to fetch ahead.
	CachedSlots = 32 << 10
)

const goldenRatio = key.GoldenRatio //nolint:unused // the assembly sees only this package's constants

// The seeds differ from run to run, so that no input is always slow.
var (
	longSeed          = maphash.MakeSeed()
	lowSeed, highSeed = rand.Uint64(), rand.Uint64()
)

// slotsFor returns the size of the index once n more keys have come.
func (h *Table) slotsFor(n int) int {
	slots := max(len(h.slots), leastSlots)
	n += h.Count
	if !h.Shared && h.Rows.Limit >= 8*memory.HugePage { // with memory to spare, hardly a key need miss its first slot
		n = max(n, min(8*h.Count, CachedSlots/4))
	}
	for n > h.capacity(slots) {
		slots *= 2
	}
	return slots
}

// capacity returns how many keys an index may have.
func (h *Table) capacity(slots int) int {
	switch {
	case h.Shared || slots > CachedSlots:
		return slots / 8 * 5
	case slots == CachedSlots:
		return slots / 2
	}
	return slots / 4
}

// Size returns the most memory that the table takes while n more keys come, apart from their rows.
func (h *Table) Size(n int) int {
	slots := h.slotsFor(n)
	if slots > len(h.slots) {
		slots += len(h.slots)
	}
	return h.Rows.Size() + 8*slots
}

func (h *Table) isCached() bool { return !h.Shared && len(h.slots) <= CachedSlots }

// bucketSize is what the start of a search is rounded down to. In a large index, most then stay in one cache line.
func (h *Table) bucketSize() int {
	if h.isCached() {
		return 1
	}
	return probeWidth
}

// shift turns a hash into its first slot.
func (h *Table) shift() int { return bits.LeadingZeros64(uint64(len(h.slots) - 1)) }

func (h *Table) resize(slots int) {
	old, oldSlots := h.index, h.slots
	h.index = arena.Arena{Limit: 8 * slots, Huge: 8*slots >= memory.HugePage}
	h.index.Allocate(8 * slots)
	h.slots = h.index.Words[:slots]
	clear(h.slots) // a fresh page that is read first takes a second fault, which interrupts every core
	size := h.bucketSize()
	filled, shift := make([]uint8, slots/size), (h.shift()+bits.TrailingZeros(uint(size)))&63
	for some := range slices.Chunk(oldSlots, 512) {
		for _, slot := range dropEmpty(some) {
			bucket := int(slot >> shift)
			for int(filled[bucket]) == size {
				bucket = (bucket + 1) & (len(filled) - 1)
			}
			h.slots[bucket*size+int(filled[bucket])] = slot
			filled[bucket]++
		}
	}
	old.Release()
}

// dropEmpty works in place, with no branch.
func dropEmpty(slots []uint64) []uint64 {
	count := 0
	for _, slot := range slots {
		slots[count] = slot
		count += int((slot | -slot) >> 63)
	}
	return slots[:count]
}

// Find sets rows to those of the keys, which it makes if they are new. Padding must follow data.
func (h *Table) Find(rows []uint32, data []byte, keys []expr.Span) {
	if slots := h.slotsFor(len(keys)); slots > len(h.slots) {
		h.resize(slots)
	}
	h.skipFirstSlots--
	if h.skipFirstSlots >= 0 || h.Count == 0 || !h.isCached() {
		h.findInStages(rows, data, keys)
		return
	}
	m := &h.missed
	m.indexes = slices.Grow(m.indexes[:0], len(keys))[:len(keys)]
	m.indexes = m.indexes[:probeFirstSlot(rows, m.indexes, data, keys, h.index.Bytes, h.Rows.Bytes, h.shift())]
	if len(m.indexes) > len(keys)/2 {
		h.skipFirstSlots = 16
	}
	m.rows, m.keys = slices.Grow(m.rows[:0], len(m.indexes))[:len(m.indexes)], m.keys[:0]
	for _, i := range m.indexes {
		m.keys = append(m.keys, keys[i])
	}
	h.findInStages(m.rows, data, m.keys)
	for at, i := range m.indexes {
		rows[i] = m.rows[at]
	}
}

// shortWords returns the words that stand before the row of a short key. A length of 16 gives those of no row.
func shortWords(data []byte, from uint32, length uint64) (low, high uint64) {
	low, high = key.Words(data, int(from), int(length&shortKey))
	return low, high | length<<56
}

func HashWords(low, high uint64) uint64 { return key.Mix(low^lowSeed, high^highSeed) }

// findInStages is Find for any keys. Only the last stage, for keys that are new or long, has branches to mispredict.
func (h *Table) findInStages(rows []uint32, data []byte, keys []expr.Span) {
	h.Fresh = h.Fresh[:0]
	hashed := vector.Resize(&h.hashed, len(keys))
	places := vector.Resize(&h.places, len(keys)+probeAhead)[:len(keys)]
	HashKeys(hashed, places, data, keys, h.shift())
	probe(rows[:len(keys)], places, hashed, h.slots, h.Rows.Words, uint32(h.bucketSize()))
	if !h.isCached() && len(keys) > 0 {
		h.prefetchRows(rows[:len(keys)], keys[0])
	}
	doubtful := h.unproven(rows, hashed, data, keys)
	places = vector.Gather(places, places, doubtful)
	memory.Prefetch(h.slots, places, 1) // a full bucket sends the search on to the next
	for at, i := range doubtful {
		rows[i] = h.search(&hashed[i], int(places[at])&(len(h.slots)-1), data[keys[i].From:keys[i].To])
	}
}

// prefetchRows fetches what follows the first cache line of each row. It takes one key's length for that of all.
func (h *Table) prefetchRows(rows []uint32, sample expr.Span) {
	const lineWords, mostWords = 8, 32
	end := h.Width
	if length := int(sample.To - sample.From); length > shortKey {
		end += length/8 + 2
	}
	for offset := lineWords - KeyWords; offset < min(end, mostWords)-1; offset += lineWords {
		memory.Prefetch(h.Rows.Words, rows, offset)
	}
	memory.Prefetch(h.Rows.Words, rows, end-1)
}

// unproven returns the indexes of the rows that do not have their keys.
func (h *Table) unproven(rows []uint32, hashed []HashedKey, data []byte, keys []expr.Span) []uint32 {
	indexes := vector.Resize(&h.doubtful, len(hashed))
	count := 0
	stored := h.Rows.Bytes
	if h.Count == 0 {
		for i := range indexes {
			indexes[i] = uint32(i)
		}
		return indexes
	}
	for i, row := range rows[:len(hashed)] {
		p := &hashed[i]
		differs := (memory.Word(stored, 8*int(row)-16) ^ p.low) | (memory.Word(stored, 8*int(row)-8) ^ p.high)
		if p.high >= longMark && differs == 0 && string(h.Key(row)) != string(data[keys[i].From:keys[i].To]) {
			differs = 1
		}
		indexes[count] = uint32(i)
		count += int((differs | -differs) >> 63)
	}
	return indexes[:count]
}

// HashKeys fills in the hashed, and each one's first slot.
func HashKeys(hashed []HashedKey, firstSlots []uint32, data []byte, keys []expr.Span, shift int) {
	firstSlots = firstSlots[:len(hashed)]
	for i, key := range keys[:len(hashed)] {
		n := uint64(key.To - key.From)
		if n > shortKey {
			hash := maphash.Bytes(longSeed, data[key.From:key.To])
			hashed[i], firstSlots[i] = HashedKey{hash, longMark | n, hash}, uint32(hash>>(shift&63))
			continue
		}
		low, high := shortWords(data, key.From, n)
		hash := HashWords(low, high)
		hashed[i], firstSlots[i] = HashedKey{low, high, hash}, uint32(hash>>(shift&63))
	}
}

// locate returns a key's row, or else 0 and the slot that it would take.
func (h *Table) locate(p *HashedKey, at int, key []byte) (row uint32, free int) {
	for ; h.slots[at] != 0; at = (at + 1) & (len(h.slots) - 1) {
		if slot := h.slots[at]; (slot^p.Hash)>>32 == 0 {
			row = uint32(slot)
			if h.Rows.Words[row-1] == p.high && h.Rows.Words[row-KeyWords] == p.low && (len(key) <= shortKey || string(h.Key(row)) == string(key)) {
				return row, 0
			}
		}
	}
	return 0, at
}

func (h *Table) search(p *HashedKey, at int, key []byte) uint32 {
	row, free := h.locate(p, at, key)
	if row == 0 {
		row = h.newRow(p, key)
		h.slots[free] = p.Hash>>32<<32 | uint64(row)
	}
	return row
}

// RowOf returns a key's row, or 0 if it has none. The table must have its index, and padding must follow the key.
func (h *Table) RowOf(key []byte) uint32 {
	var hashed [1]HashedKey
	var first [1]uint32
	HashKeys(hashed[:], first[:], key, []expr.Span{{To: uint32(len(key))}}, h.shift())
	row, _ := h.locate(&hashed[0], int(first[0])&-h.bucketSize(), key)
	return row
}

// AppendUnindexed is find for keys that are thought to be new. It gives each a row, and drops the index.
func (h *Table) AppendUnindexed(rows []uint32, data []byte, keys []expr.Span) {
	h.ReleaseIndex()
	h.hashed, h.Fresh = slices.Grow(h.hashed[:0], len(keys))[:len(keys)], h.Fresh[:0]
	HashKeys(h.hashed, rows, data, keys, 0)
	for i, key := range keys {
		rows[i] = h.newRow(&h.hashed[i], data[key.From:key.To])
	}
}

func (h *Table) newRow(p *HashedKey, key []byte) (row uint32) {
	if len(key) <= shortKey {
		key = nil
	}
	row = uint32(h.Rows.Allocate(8*(KeyWords+h.Width)+len(key))/8 + KeyWords)
	h.Rows.Words[row-KeyWords], h.Rows.Words[row-1] = p.low, p.high
	if key != nil {
		copy(h.Key(row), key)
	}
	h.Count, h.Fresh = h.Count+1, append(h.Fresh, p.Hash)
	return row
}

func (h *Table) Key(row uint32) []byte {
	high := h.Rows.Words[row-1]
	if high >= longMark {
		return h.Rows.Bytes[8*(int(row)+h.Width):][:high&^longMark]
	}
	return h.Rows.Bytes[8*(int(row)-KeyWords):][:high>>56]
}

// IsLarge reports whether the index has outgrown a core's cache.
func (h *Table) IsLarge() bool { return len(h.slots) > CachedSlots }

// All yields each row and its key, in order of arrival.
func (h *Table) All() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		for row := KeyWords; 8*(row-KeyWords) < h.Rows.Used; row += h.Width + KeyWords {
			key := h.Key(uint32(row))
			if !yield(uint32(row), key) {
				return
			}
			if len(key) > shortKey {
				row += (len(key) + 7) / 8
			}
		}
	}
}

// Reset empties the table, and keeps its memory.
func (h *Table) Reset() {
	h.Rows.Reset()
	clear(h.slots)
	h.Count = 0
}

// Release empties the table, and frees its memory.
func (h *Table) Release() {
	h.Rows.Release()
	h.ReleaseIndex()
	h.Count = 0
}

// ReleaseIndex leaves the rows, but no way to find them.
func (h *Table) ReleaseIndex() {
	h.index.Release()
	h.slots = nil
}
