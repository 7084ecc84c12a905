package plan

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"sync"

	"mrtools/internal/memory"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// stream is a pipe, copied to a temporary file as far as it has been asked for, so that tasks
// can read it side by side and more than once.
type stream struct {
	name    string
	open    func() (*os.File, error)
	copy    *os.File
	tempDir string

	pipe   *os.File
	buffer []byte
	size   int64
	lines  int64
	ended  bool

	linesBefore sync.Map // by a split's start, since the copy may be gone when a message needs them
}

func (s *stream) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.fillTo(offset + int64(len(p))); err != nil {
		return 0, err
	}
	return s.copy.ReadAt(p, offset)
}

func (s *stream) Length() (int64, error) {
	err := s.fillTo(math.MaxInt64)
	return s.size, err
}

func (s *stream) fillTo(size int64) (err error) {
	if s.pipe == nil {
		if s.pipe, err = s.open(); err != nil {
			return store.Named(s.name, err)
		}
		pipe.Enlarge(s.pipe)
		s.buffer = make([]byte, memory.MiB)
	}
	for s.size < size && !s.ended {
		n, err := s.pipe.Read(s.buffer)
		if s.ended = errors.Is(err, io.EOF); s.ended {
			s.buffer = nil
			return store.Named(s.name, s.pipe.Close())
		} else if err != nil {
			return store.Named(s.name, err)
		}
		if _, err := s.copy.Write(s.buffer[:n]); err != nil {
			return temp.Error(s.tempDir, err)
		}
		s.size += int64(n)
		s.lines += int64(bytes.Count(s.buffer[:n], []byte("\n")))
	}
	return nil
}

func (s *stream) noteCut(offset int64) {
	if after, err := countLines(io.NewSectionReader(s.copy, offset, s.size-offset)); err == nil {
		s.linesBefore.Store(offset, s.lines-after)
	}
}
