package mrmap

import (
	"bytes"
	"errors"
	"io"
)

// errEnough ends the reading once --limit is reached.
var errEnough = errors.New("there are enough records")

// limitedWriter takes whole lines, and passes on so many.
type limitedWriter struct {
	out  io.Writer
	left int64
}

func (w *limitedWriter) Write(lines []byte) (int, error) {
	if count := int64(bytes.Count(lines, []byte{'\n'})); count < w.left {
		w.left -= count
		return w.out.Write(lines)
	}
	size := 0
	for ; w.left > 0; w.left-- {
		size += bytes.IndexByte(lines[size:], '\n') + 1
	}
	if n, err := w.out.Write(lines[:size]); err != nil {
		return n, err
	}
	return size, errEnough
}
