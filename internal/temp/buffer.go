package temp

import (
	"bytes"
	"io"
	"os"
)

// Buffer keeps bytes to be read again: the first in memory, and any more in a nameless file.
type Buffer struct {
	Dir    string // "" for $TMPDIR
	Memory int    // how many bytes may stay in memory

	held    []byte
	file    *os.File
	spilled int64
}

func (b *Buffer) Write(p []byte) (n int, err error) {
	if b.file == nil {
		if len(b.held)+len(p) <= b.Memory {
			b.held = append(b.held, p...)
			return len(p), nil
		}
		if b.file, err = File(b.Dir); err != nil {
			return 0, err
		}
	}
	if err = CheckRoom(len(p)); err == nil {
		n, err = b.file.Write(p)
	}
	b.spilled += int64(n)
	return n, Error(b.Dir, err)
}

// Size returns how many bytes have been written.
func (b *Buffer) Size() int64 { return int64(len(b.held)) + b.spilled }

// Reader returns the bytes written so far.
func (b *Buffer) Reader() io.Reader {
	if b.file == nil {
		return bytes.NewReader(b.held)
	}
	return io.MultiReader(bytes.NewReader(b.held), io.NewSectionReader(b.file, 0, b.spilled))
}

// Close empties the buffer, which may then be used again.
func (b *Buffer) Close() {
	if b.file != nil {
		_ = b.file.Close() // nothing in it is needed any more
	}
	b.held, b.file, b.spilled = nil, nil, 0
}
