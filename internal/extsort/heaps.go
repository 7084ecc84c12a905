package extsort

import (
	"bytes"
	"math"
	"sync"

	"mrtools/internal/memory"
)

// heaps holds the first few records of some groups: a hash table of groups, each with a heap whose top is the
// last of its records. All but the slots lie in one region, and are found by their offsets in it.
type heaps struct {
	sync.Mutex
	Order
	count  uint32 // records in a full heap
	region []byte
	end    int
	slots  []uint64 // a group's hash above its offset, by open addressing
	groups []uint32 // in the order of their offsets

	offered, held int // records

	_ [64]byte // keeps the next lock out of these cache lines
}

// groupHead is followed by the group's name.
type groupHead struct {
	cutoff                       uint64 // no record with a greater prefix can enter
	nameLen, heap, size, maxSize uint32
}

// held is a record in a heap. Its value is followed by its key, without the group.
type held struct {
	prefix                     uint64
	at, room, valueLen, keyLen uint32
}

// candidate is a record of a batch, with its key cut in two.
type candidate struct {
	prefix                uint64 // of what follows the group
	hash, item, groupSize uint32
}

const (
	groupHeadSize = 24
	heldSize      = 24
	groupCost     = 40 // in slots and groups, while they grow
	firstHeapSize = 2
)

func (h *heaps) head(at uint32) *groupHead {
	return &memory.View[groupHead](h.region[at:][:groupHeadSize])[0]
}

func (h *heaps) name(at uint32) []byte { return h.region[at+groupHeadSize:][:h.head(at).nameLen] }

func (h *heaps) heap(g *groupHead) []held {
	return memory.View[held](h.region[g.heap:][:g.size*heldSize])
}

func (h *heaps) record(r *held) (key, value []byte) {
	return h.region[r.at+r.valueLen:][:r.keyLen], h.region[r.at:][:r.valueLen]
}

// allot returns the offset of n new bytes, or 0 if there is no room.
func (h *heaps) allot(n int) uint32 {
	at := max(h.end, 8)
	end := at + (n+7)&^7
	if end+groupCost*len(h.groups)+memory.Padding > len(h.region) {
		return 0
	}
	h.end = end
	return uint32(at)
}

func (h *heaps) clear() {
	h.end, h.offered, h.held, h.groups = 0, 0, 0, h.groups[:0]
	clear(h.slots)
}

// addAll adds candidates until one finds no room, and returns how many it has dealt with.
// It works in stages, so that the cache misses of several overlap.
func (h *heaps) addAll(b *Batch, list []candidate) int {
	const stride = 64
	var places, passed [stride]uint32
	words, keys := memory.View[uint64](h.region), b.keyBuffer()
	for from := 0; from < len(list); from += stride {
		some := list[from:min(from+stride, len(list))]
		if 2*(len(h.groups)+stride) > len(h.slots) {
			h.grow()
		}
		mask := uint32(len(h.slots) - 1)
		for i := range some {
			places[i] = some[i].hash & mask
		}
		memory.Prefetch(h.slots, places[:len(some)], 0)
		for i := range some {
			places[i] = uint32(h.slots[h.seek(some[i].hash, places[i])]) / 8
		}
		memory.Prefetch(words, places[:len(some)], 0)
		memory.Prefetch(words, places[:len(some)], 7)
		n := 0
		for i := range some {
			c, at := &some[i], places[i]*8
			if at == 0 || c.prefix <= h.head(at).cutoff || !bytes.Equal(h.name(at), keys[b.items[c.item].key:][:c.groupSize]) {
				passed[n], places[n] = uint32(i), h.head(at).heap/8
				n++
			}
		}
		memory.Prefetch(words, places[:n], 0)
		memory.Prefetch(words, places[:n], 8)
		for _, i := range passed[:n] {
			c := &some[i]
			key, value := b.Record(int(c.item))
			if g := h.find(c.hash, key[:c.groupSize]); g == nil || !h.add(g, c.prefix, key[c.groupSize:], value) {
				return from + int(i)
			}
		}
		h.offered += len(some)
	}
	return len(list)
}

// seek returns the first slot from a place on that is free or has the hash.
func (h *heaps) seek(hash, place uint32) uint32 {
	for mask := uint32(len(h.slots) - 1); ; place++ {
		if slot := h.slots[place&mask]; uint32(slot>>32) == hash || slot == 0 {
			return place & mask
		}
	}
}

func (h *heaps) grow() {
	old := h.slots
	h.slots = make([]uint64, max(2*len(old), 256))
	mask := uint64(len(h.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			place := slot >> 32
			for h.slots[place&mask] != 0 {
				place++
			}
			h.slots[place&mask] = slot
		}
	}
}

// find returns a group, which it adds if need be, or nil if there is no room.
func (h *heaps) find(hash uint32, name []byte) *groupHead {
	place := h.seek(hash, hash)
	for ; h.slots[place] != 0; place = h.seek(hash, place+1) {
		if at := uint32(h.slots[place]); bytes.Equal(h.name(at), name) {
			return h.head(at)
		}
	}
	at := h.allot(groupHeadSize + len(name))
	if at == 0 {
		return nil
	}
	h.slots[place], h.groups = uint64(hash)<<32|uint64(at), append(h.groups, at)
	*h.head(at) = groupHead{cutoff: math.MaxUint64, nameLen: uint32(len(name))}
	copy(h.name(at), name)
	return h.head(at)
}

// add reports false if the record belongs in the group's heap, and there is no room.
func (h *heaps) add(g *groupHead, prefix uint64, key, value []byte) bool {
	full := g.size == h.count
	r := held{prefix: prefix, valueLen: uint32(len(value)), keyLen: uint32(len(key))}
	if full {
		top := &h.heap(g)[0]
		if prefix > top.prefix {
			return true
		} else if topKey, topValue := h.record(top); prefix == top.prefix && h.Compare(key, value, topKey, topValue) >= 0 {
			return true
		}
		r.at, r.room = top.at, top.room
	} else if g.size == g.maxSize {
		maxSize := min(max(2*g.size, firstHeapSize), h.count)
		at := h.allot(int(maxSize) * heldSize)
		if at == 0 {
			return false
		}
		copy(h.region[at:], h.region[g.heap:][:g.size*heldSize])
		g.heap, g.maxSize = at, maxSize
	}
	if size := r.valueLen + r.keyLen; size > r.room || r.at == 0 {
		r.room = (size + 8 + r.room/4) &^ 7 // the record that takes its place may be longer
		if r.at = h.allot(int(r.room)); r.at == 0 {
			return false
		}
	}
	copy(h.region[r.at:], value)
	copy(h.region[r.at+r.valueLen:], key)
	if full {
		h.siftDown(h.heap(g), &r)
	} else {
		g.size++
		h.held++
		h.siftUp(h.heap(g), &r)
	}
	if g.size == h.count {
		g.cutoff = h.heap(g)[0].prefix
	}
	return true
}

func (h *heaps) before(a, b *held) bool {
	if a.prefix != b.prefix {
		return a.prefix < b.prefix
	}
	aKey, aValue := h.record(a)
	bKey, bValue := h.record(b)
	return h.Compare(aKey, aValue, bKey, bValue) < 0
}

// siftUp puts r in place of the heap's last record.
func (h *heaps) siftUp(heap []held, r *held) {
	i := len(heap) - 1
	for ; i > 0 && h.before(&heap[(i-1)/2], r); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = *r
}

// siftDown puts r in place of the heap's top.
func (h *heaps) siftDown(heap []held, r *held) {
	i := 0
	for child := 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && h.before(&heap[child], &heap[child+1]) {
			child++
		}
		if !h.before(r, &heap[child]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = *r
}

// each passes every record to use, with its group's name.
func (h *heaps) each(use func(name []byte, r *held) error) error {
	for _, at := range h.groups {
		heap := h.heap(h.head(at))
		for i := range heap {
			if err := use(h.name(at), &heap[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
