package pipe

import (
	"errors"
	"io"
	"sync"

	"mrtools/internal/memory"
)

const copySize = 256 * memory.KiB

var buffers = sync.Pool{New: func() any { return new([copySize]byte) }}

// Copy is io.Copy in whole blocks, so that a command's many small writes become few frames and extents.
// It has no buffer to allocate for each of many small tasks.
func Copy(w io.Writer, r io.Reader) error {
	buffer, _ := buffers.Get().(*[copySize]byte)
	defer buffers.Put(buffer)
	for held := 0; ; {
		n, err := r.Read(buffer[held:])
		ended := errors.Is(err, io.EOF)
		held += n
		if held == len(buffer) || held > 0 && ended {
			if _, err := w.Write(buffer[:held]); err != nil {
				return err
			}
			held = 0
		}
		if ended {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// CopyTo returns a function that copies all of a reader to w.
func CopyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error { return Copy(w, r) }
}

// Tap is a writer that only looks at what it gets.
type Tap func([]byte)

func (t Tap) Write(p []byte) (int, error) {
	t(p)
	return len(p), nil
}
