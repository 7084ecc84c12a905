package aggregate

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/key"
	"mrtools/internal/memory"
)

func within(data []byte, span expr.Span) []byte { return data[span.From:span.To] }

// hashTable gives each key a row of words, which is known by its offset in the arena.
//
// Before each row stand two words: a short key and its length, or a long key's hash and length, in which
// case the key follows the row. Rows lie close together, in order of arrival. The index is open
// addressing over slots of 32 hash bits and a row's offset.
type hashTable struct {
	rows   arena
	index  arena
	slots  []uint64
	width  int // of a row, in words
	count  int
	shared bool // threads take turns with it, so no cache has it
	probes []probe
	fresh  []uint64 // the hashes of the keys that the last find has added

	skipGlances int // for how many more batches, since most keys were missed
	missed      struct {
		indexes, rows []uint32
		keys          []expr.Span
	}
}

type probe struct{ low, high, hash uint64 }

// stride is how many keys each stage of a search runs ahead of the next.
const stride = 32

const (
	shortKey   = 15
	longMark   = 0xff << 56
	keyWords   = 2
	leastSlots = 4 << 10
	// cachedSlots is the most that stay in a core's cache. Up to there a sparse index is worth its size,
	// as it spares mispredicted probes; beyond, it pays to fetch ahead.
	cachedSlots = 32 << 10
)

const goldenRatio = key.GoldenRatio // the assembly sees only this package's constants

// The seeds differ from run to run, so that no input is always slow.
var (
	longSeed          = maphash.MakeSeed()
	lowSeed, highSeed = rand.Uint64(), rand.Uint64()
)

// slotsFor returns the size of the index once n more keys have come.
func (h *hashTable) slotsFor(n int) int {
	slots := max(len(h.slots), leastSlots)
	n += h.count
	if !h.shared && h.rows.most >= 8*memory.HugePage { // with memory to spare, hardly a key need miss its first slot
		n = max(n, min(8*h.count, cachedSlots/4))
	}
	for n > slots/2 || !h.shared && slots < cachedSlots && n > slots/4 {
		slots *= 2
	}
	return slots
}

// size returns the most memory that the table takes while n more keys come, apart from their rows.
func (h *hashTable) size(n int) int {
	slots := h.slotsFor(n)
	if slots > len(h.slots) {
		slots += len(h.slots)
	}
	return h.rows.size() + 8*slots
}

func (h *hashTable) isCached() bool { return !h.shared && len(h.slots) <= cachedSlots }

// shift turns a hash into its first slot.
func (h *hashTable) shift() int { return bits.LeadingZeros64(uint64(len(h.slots) - 1)) }

func (h *hashTable) resize(slots int) {
	old, oldSlots := h.index, h.slots
	h.index = arena{most: 8 * slots, huge: 8*slots >= memory.HugePage}
	h.index.allot(8 * slots)
	h.slots = h.index.words[:slots]
	clear(h.slots) // a fresh page that is read first takes a second fault, which interrupts every core
	shift := h.shift()
	for _, slot := range oldSlots {
		if slot != 0 {
			at := int(slot >> shift)
			for h.slots[at] != 0 {
				at = (at + 1) & (slots - 1)
			}
			h.slots[at] = slot
		}
	}
	old.release()
}

// find sets rows to those of the keys, which it makes if they are new. Padding must follow data.
func (h *hashTable) find(rows []uint32, data []byte, keys []expr.Span) {
	if slots := h.slotsFor(len(keys)); slots > len(h.slots) {
		h.resize(slots)
	}
	if h.skipGlances--; h.skipGlances >= 0 || h.count == 0 || !h.isCached() {
		h.findInStages(rows, data, keys)
		return
	}
	m := &h.missed
	m.indexes = slices.Grow(m.indexes[:0], len(keys))[:len(keys)]
	m.indexes = m.indexes[:glance(rows, m.indexes, data, keys, h.index.bytes, h.rows.bytes, h.shift())]
	if len(m.indexes) > len(keys)/2 {
		h.skipGlances = 16
	}
	h.findInStages(gather(&m.rows, rows, m.indexes), data, gather(&m.keys, keys, m.indexes))
	for at, i := range m.indexes {
		rows[i] = m.rows[at]
	}
}

// shortWords returns the words that stand before the row of a short key. A length of 16 gives those of no row.
func shortWords(data []byte, from uint32, length uint64) (low, high uint64) {
	low, high = key.Words(data, int(from), int(length&shortKey))
	return low, high | length<<56
}

func hashWords(low, high uint64) uint64 { return key.Mix(low^lowSeed, high^highSeed) }

// findInStages is find for any keys.
func (h *hashTable) findInStages(rows []uint32, data []byte, keys []expr.Span) {
	h.probes, h.fresh = slices.Grow(h.probes[:0], len(keys))[:len(keys)], h.fresh[:0]
	probes, rows := h.probes, rows[:len(keys)]
	shift := h.shift()
	if h.isCached() {
		hashKeys(probes, rows, data, keys, shift)
		h.guess(probes, rows)
		h.confirm(probes, rows, data, keys, shift)
		return
	}
	// Slots and rows are on their way to the cache while other keys are worked on.
	stage := func(from int) (int, int) { return min(max(from, 0), len(keys)), min(max(from+stride, 0), len(keys)) }
	for at := 0; at < len(keys)+2*stride; at += stride {
		from, to := stage(at)
		hashKeys(probes[from:to], rows[from:to], data, keys[from:to], shift)
		memory.Prefetch(h.slots, rows[from:to], 0)

		if from, to = stage(at - stride); from < to {
			h.guess(probes[from:to], rows[from:to])
			h.prefetchRows(rows[from:to], keys[from])
		}
		from, to = stage(at - 2*stride)
		h.confirm(probes[from:to], rows[from:to], data, keys[from:to], shift)
	}
}

// guess replaces each first slot by the row that has the key's hash bits, or by 0.
func (h *hashTable) guess(probes []probe, rows []uint32) {
	slots, mask := h.slots, uint32(len(h.slots)-1)
	for i, at := range rows[:len(probes)] {
		slot, hash := slots[at], probes[i].hash
		for (slot^hash)>>32 != 0 && slot != 0 {
			at = (at + 1) & mask
			slot = slots[at]
		}
		rows[i] = uint32(slot)
	}
}

// prefetchRows takes one key's length for that of all.
func (h *hashTable) prefetchRows(rows []uint32, sample expr.Span) {
	const lineWords, mostWords = 8, 32
	end := h.width
	if length := int(sample.To - sample.From); length > shortKey {
		end += length/8 + 2
	}
	for offset := -keyWords; offset < min(end, mostWords)-1; offset += lineWords {
		memory.Prefetch(h.rows.words, rows, offset)
	}
	memory.Prefetch(h.rows.words, rows, end-1)
}

// confirm keeps the guesses that are right, and searches for the other keys.
func (h *hashTable) confirm(probes []probe, rows []uint32, data []byte, keys []expr.Span, shift int) {
	words := h.rows.words
	for i, row := range rows[:len(probes)] {
		p := &probes[i]
		if row == 0 || words[row-1] != p.high || words[row-keyWords] != p.low || p.high >= longMark && string(h.key(row)) != string(within(data, keys[i])) {
			rows[i] = h.search(p, int(p.hash>>shift), within(data, keys[i]))
			words = h.rows.words
		}
	}
}

// hashKeys fills in the probes, and each one's first slot.
func hashKeys(probes []probe, firstSlots []uint32, data []byte, keys []expr.Span, shift int) {
	firstSlots = firstSlots[:len(probes)]
	for i, key := range keys[:len(probes)] {
		n := uint64(key.To - key.From)
		if n > shortKey {
			hash := maphash.Bytes(longSeed, within(data, key))
			probes[i], firstSlots[i] = probe{hash, longMark | n, hash}, uint32(hash>>(shift&63))
			continue
		}
		low, high := shortWords(data, key.From, n)
		hash := hashWords(low, high)
		probes[i], firstSlots[i] = probe{low, high, hash}, uint32(hash>>(shift&63))
	}
}

func (h *hashTable) search(p *probe, at int, key []byte) (row uint32) {
	for ; h.slots[at] != 0; at = (at + 1) & (len(h.slots) - 1) {
		if slot := h.slots[at]; (slot^p.hash)>>32 == 0 {
			row = uint32(slot)
			if h.rows.words[row-1] == p.high && h.rows.words[row-keyWords] == p.low && (len(key) <= shortKey || string(h.key(row)) == string(key)) {
				return row
			}
		}
	}
	row = h.newRow(p, key)
	h.slots[at] = p.hash>>32<<32 | uint64(row)
	return row
}

// enter is find for keys that are thought to be new. It gives each a row, and drops the index.
func (h *hashTable) enter(rows []uint32, data []byte, keys []expr.Span) {
	h.releaseIndex()
	h.probes, h.fresh = slices.Grow(h.probes[:0], len(keys))[:len(keys)], h.fresh[:0]
	hashKeys(h.probes, rows, data, keys, 0)
	for i, key := range keys {
		rows[i] = h.newRow(&h.probes[i], within(data, key))
	}
}

func (h *hashTable) newRow(p *probe, key []byte) (row uint32) {
	if len(key) <= shortKey {
		key = nil
	}
	row = uint32(h.rows.allot(8*(keyWords+h.width)+len(key))/8 + keyWords)
	h.rows.words[row-keyWords], h.rows.words[row-1] = p.low, p.high
	if key != nil {
		copy(h.key(row), key)
	}
	h.count, h.fresh = h.count+1, append(h.fresh, p.hash)
	return row
}

func (h *hashTable) key(row uint32) []byte {
	high := h.rows.words[row-1]
	if high >= longMark {
		return h.rows.bytes[8*(int(row)+h.width):][:high&^longMark]
	}
	return h.rows.bytes[8*(int(row)-keyWords):][:high>>56]
}

// all yields each row and its key, in order of arrival.
func (h *hashTable) all() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		for row := keyWords; 8*(row-keyWords) < h.rows.used; row += h.width + keyWords {
			key := h.key(uint32(row))
			if !yield(uint32(row), key) {
				return
			}
			if len(key) > shortKey {
				row += (len(key) + 7) / 8
			}
		}
	}
}

// reset empties the table, and keeps its memory.
func (h *hashTable) reset() {
	h.rows.reset()
	clear(h.slots)
	h.count = 0
}

// release empties the table, and frees its memory.
func (h *hashTable) release() {
	h.rows.release()
	h.releaseIndex()
	h.count = 0
}

// releaseIndex leaves the rows, but no way to find them.
func (h *hashTable) releaseIndex() {
	h.index.release()
	h.slots = nil
}
