package encode

import (
	"os"
	"slices"
	"sync/atomic"

	"mrtools/internal/memory"
	"mrtools/internal/temp"
)

// spool is a nameless file to which threads add side by side.
type spool struct {
	dir  string
	file *os.File
	end  atomic.Int64
}

type extent struct {
	offset int64
	size   int
}

func (s *spool) add(data []byte) (extent, error) {
	at := extent{s.end.Add(int64(len(data))) - int64(len(data)), len(data)}
	err := temp.CheckRoom(len(data))
	if err == nil {
		_, err = s.file.WriteAt(data, at.offset)
	}
	return at, temp.Error(s.dir, err)
}

// read replaces the content of buffer, and leaves padding after it.
func (s *spool) read(buffer []byte, at extent) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], at.size+memory.Padding)[:at.size]
	_, err := s.file.ReadAt(buffer, at.offset)
	return buffer, temp.Error(s.dir, err)
}
