package mrtail

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/memory"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// spooled describes a file of lines in the state directory.
type spooled struct {
	File string `json:"file"`
	Size int64  `json:"size"`
	Sum  uint64 `json:"sum"`
}

// Filling the page cache is most of what a large batch costs. Aligned chunks let the kernel use large pages, and
// blocks that are reserved a stride at a time spare it its accounts for each: on ext4, a fifth less time together.
const (
	spoolChunk  = 512 * memory.KiB
	spoolStride = 8 * memory.MiB
)

// spool writes such a file.
type spool struct {
	spooled
	file *os.File
	sum  *xxhash.Digest
	last byte

	// One buffer is filled while the other is written.
	filling, writing []byte
	written          chan error // nil if no write is under way
	flushed          int64
	err              error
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
	return &spool{file: file, sum: xxhash.New(), last: '\n', spooled: spooled{File: name}}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	if len(p) > 0 {
		s.last, s.Size = p[len(p)-1], s.Size+int64(len(p))
	}
	_, _ = s.sum.Write(p)
	for rest := p; len(rest) > 0; {
		n := min(len(rest), spoolChunk-len(s.filling))
		s.filling, rest = append(s.filling, rest[:n]...), rest[n:]
		if len(s.filling) < spoolChunk {
			break
		}
		s.await()
		if s.err != nil {
			return 0, store.Named(s.file.Name(), s.err)
		}
		s.startWrite()
	}
	return len(p), nil
}

func (s *spool) startWrite() {
	full, offset, written := s.filling, s.flushed, make(chan error, 1)
	s.filling = s.writing[:0]
	s.writing = full
	s.written = written
	s.flushed = offset + spoolChunk
	go func() {
		if offset > 0 && offset%spoolStride == 0 {
			reserve(s.file, offset, spoolStride)
		}
		_, err := s.file.Write(full)
		written <- err
	}()
}

func (s *spool) await() {
	if s.written != nil {
		s.err, s.written = <-s.written, nil
	}
}

// close ends the last line, so that it cannot fuse with the next batch's first.
func (s *spool) close() (spooled, error) {
	if s.last != '\n' {
		_, _ = s.Write([]byte{'\n'}) // a failure stays in s.err
	}
	s.await()
	if s.err == nil {
		_, s.err = s.file.Write(s.filling)
	}
	if s.err == nil && s.flushed > spoolStride {
		s.err = s.file.Truncate(s.Size) // gives back what is left of the last stride
	}
	s.Sum = s.sum.Sum64()
	return s.spooled, store.Named(s.file.Name(), cmp.Or(s.err, s.file.Close()))
}

// verify checks a file that an earlier run spooled.
func (s *state) verify(want spooled) error {
	path := s.path(want.File)
	return store.ReadFile(path, func(file io.Reader) error {
		sum := xxhash.New()
		size, err := io.Copy(sum, file)
		if err == nil && (size != want.Size || sum.Sum64() != want.Sum) {
			return explainDamage(store.Named(path, sealed.ErrChecksum))
		}
		return store.Named(path, err)
	})
}
