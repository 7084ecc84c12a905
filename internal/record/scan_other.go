//go:build (!amd64 && !arm64) || purego

package record

func findDelimiters(data []byte, from int, separator, terminator byte, starts, rows []uint32) (newStarts, newRows []uint32) {
	return findDelimitersPortable(data, from, separator, terminator, starts, rows)
}

func markChunks(bitmap []uint64, data []byte, low, span byte) {
	markChunksPortable(bitmap, data, low, span)
}
