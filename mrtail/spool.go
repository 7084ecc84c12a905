package mrtail

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/store"
)

// spooled describes a file of lines in the state directory.
type spooled struct {
	File string `json:"file"`
	Size int64  `json:"size"`
	Sum  uint64 `json:"sum"`
}

// spool writes such a file.
type spool struct {
	file   *os.File
	buffer *bufio.Writer
	sum    *xxhash.Digest
	last   byte
	spooled
}

// newSpool never reuses a file, which the command of a killed run may still have open.
func (s *state) newSpool(name string) (*spool, error) {
	path := s.path(name)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, store.Named(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, store.Named(path, err)
	}
	return &spool{file: file, buffer: bufio.NewWriterSize(file, 64<<10), sum: xxhash.New(), last: '\n', spooled: spooled{File: name}}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	if len(p) > 0 {
		s.last, s.Size = p[len(p)-1], s.Size+int64(len(p))
	}
	_, _ = s.sum.Write(p)
	n, err := s.buffer.Write(p)
	return n, store.Named(s.file.Name(), err)
}

// close ends the last line, so that it cannot fuse with the next batch's first.
func (s *spool) close() (spooled, error) {
	if s.last != '\n' {
		_, _ = s.Write([]byte{'\n'}) // Flush reports a failure
	}
	s.Sum = s.sum.Sum64()
	return s.spooled, store.Named(s.file.Name(), cmp.Or(s.buffer.Flush(), s.file.Close()))
}

// verify checks a file that an earlier run spooled.
func (s *state) verify(want spooled) error {
	path := s.path(want.File)
	file, err := os.Open(path)
	if err != nil {
		return store.Named(path, err)
	}
	defer file.Close() //nolint:errcheck // it is only read
	sum := xxhash.New()
	if size, err := io.Copy(sum, file); err != nil {
		return store.Named(path, err)
	} else if size != want.Size || sum.Sum64() != want.Sum {
		return explainDamage(fmt.Errorf("%s: damaged: the checksum is wrong", path))
	}
	return nil
}
