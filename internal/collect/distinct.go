package collect

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/arena"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/memory"
)

// A row needs only the count of a key's distinct values, and hashing finds that several times faster than
// sorting. So if no table has been flushed before the end, the short values pass through the sorter as they
// lie in memory, and a merger counts them. Long values still come in order, and are counted apart.
//
// A bulk chunk has bulkTag and the list in place of items, and then the shorts. Those of a large key are in
// order of their buckets, and the chunk's sort key ends in the first, so the merger need not hold them all.
const (
	bulkTag    = aggregate.HeadTag // starts no item
	bulkShorts = 2048
	bucketBits = 9
	valueMask  = 1<<32 - 1 // of a short's high word
)

func (s short) hash() uint64 { return hashtable.HashWords(s.low, s.high&valueMask) }
func (s short) bucket() int  { return int(s.hash() >> (64 - bucketBits)) }

// flushBulk emits the short values of a list, key by key.
func (t *Table) flushBulk(list int) error {
	held := &t.values.shorts[list]
	size := held.Used
	if size == 0 {
		return nil
	}
	places := t.newRowPlaces()
	grouped := t.groupByRow(&held.Arena, places)
	defer grouped.Release()
	inOrder := memory.View[short](grouped.Bytes[:size])

	start := 0
	for row, key := range t.groups.All() {
		end := int(*places.of(row))
		values, isLarge := grouped.Bytes[start*shortSize:end*shortSize], end-start > bulkShorts
		if isLarge {
			sortByBucket(inOrder[start:end])
		}
		t.setSortKey(row, key)
		keyLength := len(t.sortKey)
		for chunk := range slices.Chunk(values, bulkShorts*shortSize) {
			t.sortKey = append(t.sortKey[:keyLength], byte(list), 0, 0)
			if isLarge {
				binary.BigEndian.PutUint16(t.sortKey[keyLength+1:], uint16(memory.View[short](chunk)[0].bucket()))
			}
			t.value = append(append(binary.AppendUvarint(t.value[:0], uint64(keyLength)), bulkTag, byte(list)), chunk...)
			if err := t.emit(); err != nil {
				return err
			}
			start += len(chunk) / shortSize
			grouped.Consume(start * shortSize)
		}
	}
	return nil
}

// groupByRow moves the shorts to an arena where they are in order of row, and sets each row's place to the end of its own.
func (t *Table) groupByRow(held *arena.Arena, places rowPlaces) (grouped arena.Arena) {
	shorts := memory.View[short](held.Bytes[:held.Used])
	if t.groups.Count == 1 {
		*places.of(hashtable.KeyWords) = uint32(len(shorts))
		grouped, *held = *held, arena.Arena{Limit: held.Limit, Huge: held.Huge}
		return grouped
	}
	grouped = arena.New(held.Used)
	grouped.Allocate(held.Used)
	inOrder := memory.View[short](grouped.Bytes[:held.Used])
	for _, s := range shorts {
		*places.of(uint32(s.high >> 32))++
	}
	places.accumulate()
	for from := 0; from < len(shorts); from += placeBatch {
		held.Consume(from * shortSize)
		some := shorts[from:min(from+placeBatch, len(shorts))]
		t.found = t.found[:0]
		for _, s := range some {
			t.found = append(t.found, uint32(s.high>>32))
		}
		places.take(t.found, grouped.Words, shortSize/8)
		for i, place := range t.found {
			inOrder[place/(shortSize/8)] = some[i]
		}
	}
	held.Release()
	return grouped
}

// sortByBucket works in place, since fresh memory is dear. Each pass swaps every short that is not known to be in its
// bucket to the next free place there. Unlike the swaps along a cycle, those do not wait for each other.
func sortByBucket(shorts []short) {
	var next, ends [1 << bucketBits]uint32
	for _, s := range shorts {
		next[s.bucket()]++
	}
	accumulate(next[:])
	copy(ends[:], next[1:])
	for ends[len(ends)-1] = uint32(len(shorts)); next != ends; {
		for bucket, end := range &ends {
			for at := next[bucket]; at < end; at++ {
				place := &next[shorts[at].bucket()]
				shorts[at], shorts[*place] = shorts[*place], shorts[at]
				*place++
			}
		}
	}
}

// distinctCounter counts the different values in a key's bulk chunks, a list at a time.
type distinctCounter struct {
	list  int
	held  []byte // shorts that may come again
	kept  int    // the length of held after the last count
	slots []uint32
	total aggregate.Item // its count is that of the values counted so far
}

// gather takes a chunk, from its list on. No later one has a value in a bucket before first.
func (c *distinctCounter) gather(chunk []byte, first int) {
	if len(c.held) > 2*c.kept+4*bulkShorts*shortSize {
		c.countBefore(first)
	}
	c.list, c.held = int(chunk[0]), append(c.held, chunk[1:]...)
}

// countBefore counts and drops the values in the buckets before limit. Of the others it keeps one each.
func (c *distinctCounter) countBefore(limit int) {
	values := memory.View[short](c.held)
	size := 2 << bits.Len(uint(len(values)))
	c.slots = slices.Grow(c.slots[:0], size)[:size]
	clear(c.slots)
	slots, mask, different := c.slots, uint64(size-1), 0
	for _, s := range values {
		s.high &= valueMask
		at := s.hash() >> 16 & mask
		for slots[at] != 0 && values[slots[at]-1] != s {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			values[different] = s
			different++
			slots[at] = uint32(different)
		}
	}
	kept := 0
	if limit < 1<<bucketBits {
		kept = len(slices.DeleteFunc(values[:different], func(s short) bool { return s.bucket() < limit }))
	}
	c.total.Count += uint64(different - kept)
	c.held, c.kept = c.held[:kept*shortSize], kept*shortSize
}

// passTo ends the list.
func (c *distinctCounter) passTo(w aggregate.Writer) {
	if len(c.held) == 0 {
		return
	}
	c.countBefore(1 << bucketBits)
	c.total.List, c.total.Others = c.list, c.total.Count-1
	w.Item(&c.total)
	c.total.Count = 0
}
