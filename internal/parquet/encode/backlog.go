package encode

import (
	"io"
	"slices"
	"sync/atomic"

	"mrtools/internal/memory"
	"mrtools/internal/spool"
)

// backlog keeps data to which threads add side by side: the first in memory, and the rest in a spill.
type backlog struct {
	spill *spool.File
	size  atomic.Int64
}

// An extent is some data in the backlog.
type extent struct {
	size    int
	held    []byte // if it is in memory
	spilled []spool.Extent
}

func (b *backlog) add(data []byte) (at extent, err error) {
	const inMemory = 4 * memory.MiB
	at.size = len(data)
	if b.size.Add(int64(len(data))) <= inMemory {
		at.held = append([]byte{}, data...)
	} else {
		at.spilled, err = b.spill.Append(nil, data)
	}
	return at, err
}

// read replaces the content of buffer, and leaves padding after it.
func (b *backlog) read(buffer []byte, at extent) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], at.size+memory.Padding)
	if at.held != nil {
		return append(buffer, at.held...), nil
	}
	_, err := io.ReadFull(b.spill.Reader(at.spilled), buffer[:at.size])
	return buffer[:at.size], err
}
