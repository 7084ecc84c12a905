package hashtable

import (
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// probeFirstSlotPortable sets rows for the short keys that are in their first slots. It lists the indexes of the
// others in missed, and counts them. The table, whose rows are stored, must not be empty.
func probeFirstSlotPortable(rows, missed []uint32, data []byte, keys []expr.Span, slots, stored []byte, shift int) (count int) {
	rows = rows[:len(keys)]
	for i, key := range keys {
		low, high := shortWords(data, key.From, min(uint64(key.To-key.From), shortKey+1))
		row := max(uint32(memory.Word(slots, 8*int(HashWords(low, high)>>(shift&63)))), KeyWords) // for an empty slot, the first
		rows[i], missed[count] = row, uint32(i)
		if (memory.Word(stored, 8*int(row)-16)^low)|(memory.Word(stored, 8*int(row)-8)^high) != 0 {
			count++
		}
	}
	return count
}

const (
	probeWidth = 8  // slots in a cache line
	probeAhead = 24 // how many keys' slots are on their way to the cache
)

// probePortable guesses the rows of some keys. It rounds each place down to the start of its bucket, and moves it on
// to the first slot that is empty or has the key's hash bits, but by less than probeWidth. The row is that slot's,
// or else the first. Places must have room for probeAhead more, and the slots be followed by empty ones.
func probePortable(rows, places []uint32, hashed []HashedKey, slots, stored []uint64, bucketSize uint32) {
	memory.Prefetch(slots, places, 0)
	slots = slots[:len(slots)+probeWidth]
	for i := range rows {
		at, hash := places[i]&-bucketSize, hashed[i].Hash
		for last := at + probeWidth - 1; at < last && slots[at] != 0 && (slots[at]^hash)>>32 != 0; {
			at++
		}
		places[i], rows[i] = at, max(uint32(slots[at]), KeyWords)
	}
	memory.Prefetch(stored, rows, -KeyWords)
}
