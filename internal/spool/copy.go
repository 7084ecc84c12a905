package spool

import (
	"io"
	"sync"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/job"
	"mrtools/internal/record"
)

var buffers = sync.Pool{New: func() any { return new([record.BlockSize]byte) }}

// Copy is io.Copy in blocks, with no buffer to allocate for each of many small tasks.
func Copy(w io.Writer, r io.Reader) (int64, error) {
	buffer, _ := buffers.Get().(*[record.BlockSize]byte)
	defer buffers.Put(buffer)
	// Bare interfaces keep io from choosing a method that brings a small buffer of its own.
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer[:])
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
