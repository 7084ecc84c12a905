package extsort

import (
	"math/bits"

	"mrtools/internal/memory"
)

// prefetchWhole starts to fetch each entry's key or value.
func prefetchWhole(entries []entry, s side) {
	if len(entries) > 0 {
		memory.PrefetchSpans(&entries[0].spans[s], len(entries), entrySize)
	}
}

// extractDigitsPortable packs, for each entry, the bits of its prefix that mask selects: 16 at most.
func extractDigitsPortable(digits []uint16, entries []entry, mask uint64) {
	digits = digits[:len(entries)]
	clear(digits)
	for filled := 0; mask != 0; {
		shift := bits.TrailingZeros64(mask)
		width := bits.TrailingZeros64(^(mask >> shift))
		run := mask & ((1<<width - 1) << shift)
		for i := range entries {
			digits[i] |= uint16(entries[i].prefix & run >> ((shift - filled) & 63))
		}
		mask, filled = mask&^run, filled+width
	}
}
