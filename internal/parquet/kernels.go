package parquet

import "github.com/parquet-go/bitpack/unsafecast"

// allBelowPortable reports whether every number is less than limit, which is at most 2^31. It takes two in each step.
func allBelowPortable(numbers []uint32, limit uint32) bool {
	const lanes = 1<<32 + 1
	bias, pairs := uint64(1<<31-limit)*lanes, unsafecast.Slice[uint64](numbers)
	var seen uint64
	for ; len(pairs) >= 4; pairs = pairs[4:] {
		a, b, c, d := pairs[0], pairs[1], pairs[2], pairs[3]
		seen |= a | b | c | d | (a + bias) | (b + bias) | (c + bias) | (d + bias)
	}
	for _, n := range numbers[len(numbers)&^7:] {
		seen |= uint64(n) | (uint64(n) + bias)
	}
	return seen&(lanes<<31) == 0
}

// countDefinedPortable counts the levels that are the greatest. It takes two in each step.
func countDefinedPortable(defs []uint32, greatest uint32) int {
	const lanes = 1<<32 + 1
	bias, counts := uint64(1<<31-greatest)*lanes, uint64(0)
	for _, pair := range unsafecast.Slice[uint64](defs) {
		counts += (pair + bias) >> 31 & lanes
	}
	if len(defs)%2 == 1 && defs[len(defs)-1] == greatest {
		counts++
	}
	return int(counts>>32 + counts&(1<<32-1))
}

// spreadPortable gives each entry its code: the next of codes, of which there is one too many, or else null.
// It has no branch, which nulls here and there would mispredict.
func spreadPortable(out, codes, defs []uint32, greatest, null uint32) []uint32 {
	next := uint32(0)
	for i, def := range defs[:len(out)] {
		isDefined := (greatest - 1 - def) >> 31
		out[i] = null ^ (codes[next]^null)&-isDefined
		next += isDefined
	}
	return out
}

// keepMarked returns the rows whose codes have the mark 1. out has room for all.
func keepMarked(out, rows, codes []uint32, marks []uint8) []uint32 {
	kept := 0
	for i, code := range codes[:len(rows)] {
		out[kept] = rows[i]
		kept += int(marks[code])
	}
	return out[:kept]
}

// keepWithinPortable returns the rows whose values lie from low up to low+span, where the sum may wrap around.
func keepWithinPortable(out, rows []uint32, values []int64, low, span uint64) []uint32 {
	kept := 0
	for i, value := range values[:len(rows)] {
		out[kept] = rows[i]
		if uint64(value)-low <= span {
			kept++
		}
	}
	return out[:kept]
}
