package plan

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"

	"mrtools/internal/memory"
	"mrtools/internal/source"
	"mrtools/internal/temp"
)

// stream is a pipe, copied to a temporary file as far as it has been asked for, so that tasks
// can read it side by side and more than once.
type stream struct {
	input   source.Input
	copy    *os.File
	tempDir string

	mu     sync.Mutex // a decoder that mrcat runs may still be reading ahead
	pipe   *source.File
	buffer []byte
	size   int64
	end    error // io.EOF, or the failure
}

// streamReader gives what has arrived, and waits only if that is nothing.
type streamReader struct {
	*stream
	offset int64
}

func (s *stream) from(offset int64) io.Reader { return &streamReader{s, offset} }

func (r *streamReader) Read(p []byte) (int, error) {
	if err := r.fillTo(r.offset + 1); err != nil {
		return 0, err
	}
	n, err := r.copy.ReadAt(p, r.offset)
	r.offset += int64(n)
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (s *stream) fillTo(size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buffer == nil && s.end == nil {
		s.pipe, s.end = s.input.Open()
		s.buffer = make([]byte, memory.MiB)
	}
	for s.size < size && s.end == nil {
		n, err := s.pipe.Read(s.buffer)
		s.size, s.end = s.size+int64(n), err
		_, err = s.copy.Write(s.buffer[:n])
		if err := cmp.Or(err, temp.CheckRoom(len(s.buffer))); err != nil {
			s.end = temp.Error(s.tempDir, err)
		}
		if s.end != nil {
			s.buffer = nil
			s.pipe.Close()
		}
	}
	if errors.Is(s.end, io.EOF) {
		return nil
	}
	return s.end
}
