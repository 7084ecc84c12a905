//go:build !purego

package record

// findDelimiters is findDelimitersPortable for lists with room for every byte, plus memory.Padding.
func findDelimiters(data []byte, from int, separator, terminator byte, starts, rows []uint32) (newStarts, newRows []uint32) {
	if to := from + (len(data)-from)&^63; to > from {
		startCount, rowCount := findDelimitersNEON(data[:to], from, separator, terminator, starts, rows)
		starts, rows, from = starts[:startCount], rows[:rowCount], to
	}
	return findDelimitersPortable(data, from, separator, terminator, starts, rows)
}

// markChunks is markChunksPortable.
func markChunks(bitmap []uint64, data []byte, low, span byte) {
	if len(bitmap) > 0 {
		markChunksNEON(bitmap, data, low, span)
	}
}

//go:noescape
func markChunksNEON(bitmap []uint64, data []byte, low, span byte)

//go:noescape
func findDelimitersNEON(data []byte, from int, separator, terminator byte, starts, rows []uint32) (startCount, rowCount int)
