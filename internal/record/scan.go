package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// CountLines returns the number of terminators in data, and whether it holds a CR.
func CountLines(data []byte, terminator byte) (lines int, hasCR bool) {
	lines, hasCR, done := countChunks(data, terminator)
	return lines + bytes.Count(data[done:], []byte{terminator}), hasCR || bytes.IndexByte(data[done:], '\r') >= 0
}

// findDelimitersPortable appends to starts the offset after each separator and terminator in
// data[from:], and to rows the index in starts of each that follows a terminator.
func findDelimitersPortable(data []byte, from int, separator, terminator byte, starts, rows []uint32) (newStarts, newRows []uint32) {
	const ones = 0x0101010101010101
	found := func(i int) {
		if data[i] == terminator {
			rows = append(rows, uint32(len(starts)))
		}
		starts = append(starts, uint32(i+1))
	}
	for ; from+8 <= len(data); from += 8 {
		word := binary.LittleEndian.Uint64(data[from:])
		matches := zeroBytes(word^ones*uint64(separator)) | zeroBytes(word^ones*uint64(terminator))
		for ; matches != 0; matches &= matches - 1 {
			found(from + bits.TrailingZeros64(matches)/8)
		}
	}
	for ; from < len(data); from++ {
		if data[from] == separator || data[from] == terminator {
			found(from)
		}
	}
	return starts, rows
}

// zeroBytes sets the top bit of exactly those bytes of word that are zero.
func zeroBytes(word uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	return ^(word&low + low | word | low)
}
