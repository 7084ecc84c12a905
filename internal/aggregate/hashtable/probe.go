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
