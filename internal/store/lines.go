package store

import (
	"bytes"
	"io"
)

// LinesBack returns the offset that follows the nth LF before end, or start if there are not so many
// between the two. With n = 1 that is where the whole lines end.
func LinesBack(file io.ReaderAt, start, end, n int64) (int64, error) {
	const largestRead = 256 << 10
	var buffer []byte
	for size := int64(512); end > start; size = min(4*size, largestRead) {
		from := max(start, end-size)
		if int64(cap(buffer)) < size {
			buffer = make([]byte, size)
		}
		piece := buffer[:end-from]
		if _, err := file.ReadAt(piece, from); err != nil {
			return 0, err
		}
		count := int64(bytes.Count(piece, []byte{'\n'}))
		if count >= n {
			for range n {
				piece = piece[:bytes.LastIndexByte(piece, '\n')]
			}
			return from + int64(len(piece)) + 1, nil
		}
		n, end = n-count, from
	}
	return start, nil
}
