package extsort

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"mrtools/internal/memory"
)

// cutoffs holds, for groups that are full, the key of the last record that each keeps.
// Once it is indexed it never changes, so threads can share it.
type cutoffs struct {
	keys    []byte   // each after its length, in four bytes
	entries []uint64 // 32 bits of a group's hash, above its key's offset in words
	slots   []uint64 // the same, by open addressing
}

var groupSeed = maphash.MakeSeed()

func groupHash(group []byte) uint64 { return maphash.Bytes(groupSeed, group) >> 32 }

// size is the most memory that the cutoffs take once they are indexed.
func (c *cutoffs) size() int { return len(c.keys) + 40*len(c.entries) }

func (c *cutoffs) add(group, key []byte) {
	c.keys = append(c.keys, make([]byte, 8-len(c.keys)%8)...) // aligns the key, and keeps it from offset 0
	c.entries = append(c.entries, groupHash(group)<<32|uint64(len(c.keys)/8))
	c.keys = append(binary.LittleEndian.AppendUint32(c.keys, uint32(len(key))), key...)
}

func (c *cutoffs) index() {
	c.slots = make([]uint64, 1<<bits.Len(uint(2*len(c.entries))))
	mask := uint64(len(c.slots) - 1)
	for _, entry := range c.entries {
		at := entry >> 32 & mask
		for c.slots[at] != 0 {
			at = (at + 1) & mask
		}
		c.slots[at] = entry
	}
	c.entries = nil
}

// sift works in stages, so that the cache misses of several records overlap. c may be nil.
func (c *cutoffs) sift(kept, b *Batch, groupLength func([]byte) int) {
	const stride = 64
	var hashes, places, groupLengths [stride]uint32
	for from := 0; from < b.Len(); from += stride {
		n := min(stride, b.Len()-from)
		if c != nil {
			for i := range n {
				key, _ := b.Record(from + i)
				groupLengths[i] = uint32(groupLength(key))
				hashes[i] = uint32(groupHash(key[:groupLengths[i]]))
				places[i] = hashes[i] & uint32(len(c.slots)-1)
			}
			memory.Prefetch(c.slots, places[:n], 0)
			for i := range n {
				places[i] = c.guess(hashes[i], places[i])
			}
			memory.Prefetch(memory.View[uint64](c.keys), places[:n], 0)
		}
		for i := range n {
			key, value := b.Record(from + i)
			if places[i] == 0 || !c.excludes(places[i], key, groupLengths[i]) {
				kept.Add(key, value)
			}
		}
	}
}

// guess returns the offset of the first key with a hash, or 0. It may be that of another group.
func (c *cutoffs) guess(hash, at uint32) uint32 {
	for c.slots[at] != 0 && uint32(c.slots[at]>>32) != hash {
		at = (at + 1) & uint32(len(c.slots)-1)
	}
	return uint32(c.slots[at])
}

func (c *cutoffs) excludes(offset uint32, key []byte, groupLength uint32) bool {
	entry := c.keys[8*offset:]
	cutoff := entry[4:][:binary.LittleEndian.Uint32(entry)]
	return bytes.Compare(key, cutoff) > 0 && bytes.HasPrefix(cutoff, key[:groupLength])
}
