package spool

import (
	"errors"
	"io"
	"sync"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/record"
)

var buffers = sync.Pool{New: func() any { return new([record.BlockSize]byte) }}

// Copy is io.Copy in whole blocks, so that a command's many small writes become few frames and extents.
// It has no buffer to allocate for each of many small tasks.
func Copy(w io.Writer, r io.Reader) (total int64, err error) {
	buffer, _ := buffers.Get().(*[record.BlockSize]byte)
	defer buffers.Put(buffer)
	for held := 0; err == nil; {
		var n int
		n, err = r.Read(buffer[held:])
		if held += n; held == len(buffer) || held > 0 && errors.Is(err, io.EOF) {
			if _, err := w.Write(buffer[:held]); err != nil {
				return total, err
			}
			total, held = total+int64(held), 0
		}
	}
	if errors.Is(err, io.EOF) {
		return total, nil
	}
	return total, err
}

// Summer sums up what is written to it.
type Summer struct {
	size   int64
	digest xxhash.Digest
}

func (s *Summer) Write(p []byte) (int, error) {
	if s.size == 0 {
		s.digest.Reset()
	}
	s.size += int64(len(p))
	return s.digest.Write(p)
}

// Sum returns the sum so far, and starts again.
func (s *Summer) Sum() (sum job.Sum) {
	if s.size > 0 {
		sum = job.Sum{Size: s.size, Hash: s.digest.Sum64()}
	}
	s.size = 0
	return sum
}
