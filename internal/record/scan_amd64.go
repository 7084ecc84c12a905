//go:build !purego

package record

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2 && cpu.X86.HasBMI2
)

// findDelimiters is findDelimitersPortable for lists with room for every byte, plus memory.Padding.
func findDelimiters(data []byte, from int, separator, terminator byte, starts, rows []uint32) (newStarts, newRows []uint32) {
	if to := from + (len(data)-from)&^63; hasAVX2 && to > from {
		find := findDelimitersAVX2
		if hasAVX512 {
			find = findDelimitersAVX512
		}
		startCount, rowCount := find(data[:to], from, separator, terminator, starts, rows)
		starts, rows, from = starts[:startCount], rows[:rowCount], to
	}
	return findDelimitersPortable(data, from, separator, terminator, starts, rows)
}

// markChunks is markChunksPortable.
func markChunks(bitmap []uint64, data []byte, low, span byte) {
	if hasAVX2 && len(bitmap) > 0 {
		markChunksAVX2(bitmap, data, low, span)
	} else {
		markChunksPortable(bitmap, data, low, span)
	}
}

// countChunks is CountLines for as much as it returns.
func countChunks(data []byte, terminator byte) (lines int, hasCR bool, done int) {
	if done = len(data) &^ 127; !hasAVX2 || done == 0 {
		return 0, false, 0
	}
	lines, hasCR = countAVX2(data[:done], terminator)
	return lines, hasCR, done
}

//go:noescape
func countAVX2(data []byte, terminator byte) (lines int, hasCR bool)

//go:noescape
func markChunksAVX2(bitmap []uint64, data []byte, low, span byte)

//go:noescape
func findDelimitersAVX2(data []byte, from int, separator, terminator byte, starts, rows []uint32) (startCount, rowCount int)

//go:noescape
func findDelimitersAVX512(data []byte, from int, separator, terminator byte, starts, rows []uint32) (startCount, rowCount int)
