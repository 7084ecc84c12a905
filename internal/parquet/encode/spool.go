package encode

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"mrtools/internal/memory"
	"mrtools/internal/temp"
)

// spool keeps data to which threads add side by side: the first in memory, and the rest in a nameless file.
type spool struct {
	dir string
	end atomic.Int64

	opening sync.Once
	file    *os.File
	err     error
}

// An extent is some data in the spool.
type extent struct {
	offset int64
	size   int
	held   []byte // if it is in memory
}

func (s *spool) add(data []byte) (extent, error) {
	const inMemory = 4 * memory.MiB
	at := extent{offset: s.end.Add(int64(len(data))) - int64(len(data)), size: len(data)}
	if at.offset+int64(at.size) <= inMemory {
		at.held = append([]byte{}, data...)
		return at, nil
	}
	if s.opening.Do(func() { s.file, s.err = temp.File(s.dir) }); s.err != nil {
		return at, s.err
	}
	err := temp.CheckRoom(len(data))
	if err == nil {
		_, err = s.file.WriteAt(data, at.offset)
	}
	return at, temp.Error(s.dir, err)
}

// read replaces the content of buffer, and leaves padding after it.
func (s *spool) read(buffer []byte, at extent) ([]byte, error) {
	if buffer = slices.Grow(buffer[:0], at.size+memory.Padding); at.held != nil {
		return append(buffer, at.held...), nil
	}
	_, err := s.file.ReadAt(buffer[:at.size], at.offset)
	return buffer[:at.size], temp.Error(s.dir, err)
}

func (s *spool) close() { _ = s.file.Close() } // it has no name, and may be nil
