package collect

import (
	"math"

	"mrtools/internal/decimal"
	"mrtools/internal/key"
)

// Latencies and the like take few different values for each key. Counting those in a small table takes 40% less
// time than keeping each, and a quarter of the memory.

// mustRepeat reports whether the numbers are so many for their range that most of them are repeats.
func (l *unsortedNumbers) mustRepeat(keys int) bool {
	if l.count <= 1<<16 || l.bound > math.MaxInt32 {
		return false
	}
	return l.counted || uint64(l.count/keys/8) > l.bound
}

// countRepeats moves numbers that mustRepeat to where all other values are, once each.
func (v *valueStore) countRepeats(list int) error {
	type pair struct{ rowAndUnits, count uint64 }
	held := &v.unsorted[list]
	rows, units := held.entries()
	v.size -= unsortedCost * held.count
	v.sortsNumbers, held.counted, held.count = true, true, 0

	// A pair that loses its place is passed on early, and merged later.
	const placeBits = 14
	pairs := make([]pair, 1<<placeBits)
	pass := func(p pair) error {
		if p.count == 0 {
			return nil
		}
		return v.addNumber(uint32(p.rowAndUnits>>32), list, decimal.New(int64(int32(p.rowAndUnits)), held.scale), p.count)
	}
	for i, row := range rows {
		next := uint64(row)<<32 | uint64(uint32(units[i]))
		p := &pairs[(uint64(row)*key.GoldenRatio>>(64-placeBits)+uint64(units[i]))%(1<<placeBits)]
		if p.rowAndUnits != next {
			if err := pass(*p); err != nil {
				return err
			}
			*p = pair{rowAndUnits: next}
		}
		p.count++
	}
	for _, p := range pairs {
		if err := pass(p); err != nil {
			return err
		}
	}
	return nil
}
