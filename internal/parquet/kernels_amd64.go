//go:build !purego

package parquet

import "golang.org/x/sys/cpu"

// Each of these is its Portable twin. The assembly takes whole vectors, and leaves the rest to that.

// wholeVectors returns how many of so many values the assembly takes.
func wholeVectors(count int) int {
	if !cpu.X86.HasAVX512VL {
		return 0
	}
	const lanes = 16
	return count &^ (lanes - 1)
}

func allBelow(numbers []uint32, limit uint32) bool {
	whole := wholeVectors(len(numbers))
	return (whole == 0 || countAtLeastAVX512(numbers[:whole], limit) == 0) && allBelowPortable(numbers[whole:], limit)
}

func countDefined(defs []uint32, greatest uint32) (count int) {
	whole := wholeVectors(len(defs))
	if whole > 0 {
		count = countAtLeastAVX512(defs[:whole], greatest)
	}
	return count + countDefinedPortable(defs[whole:], greatest)
}

func spread(out, codes, defs []uint32, greatest, null uint32) []uint32 {
	whole, used := wholeVectors(len(out)), 0
	if whole > 0 {
		used = spreadAVX512(out[:whole], codes, defs[:whole], greatest, null)
	}
	spreadPortable(out[whole:], codes[used:], defs[whole:], greatest, null)
	return out
}

func keepWithin(out, rows []uint32, values []int64, low, span uint64) []uint32 {
	whole, kept := wholeVectors(len(rows)), 0
	if whole > 0 {
		kept = keepWithinAVX512(out[:whole], rows[:whole], values[:whole], low, span)
	}
	return out[:kept+len(keepWithinPortable(out[kept:], rows[whole:], values[whole:], low, span))]
}

//go:noescape
func countAtLeastAVX512(numbers []uint32, least uint32) (count int)

//go:noescape
func spreadAVX512(out, codes, defs []uint32, greatest, null uint32) (used int)

//go:noescape
func keepWithinAVX512(out, rows []uint32, values []int64, low, span uint64) (kept int)
