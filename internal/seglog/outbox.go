package seglog

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// An outbox is a directory of lines that are to be appended exactly once, and only if its owner commits.
// Each producer leaves two files there: its lines and, if it succeeds, their index.
const (
	linesSuffix = ".lines"
	indexSuffix = ".index"
)

var indexFormat = sealed.Format[index]{Name: "mrtools-outbox", Version: 1}

// index says where one producer's lines belong.
type index struct {
	ID         string      `json:"id"`
	Dir        sealed.Text `json:"dir"` // of the log; absolute
	Log        Description `json:"log"`
	Retention  Retention   `json:"retention"`
	Partitions [][]extent  `json:"partitions"`
}

// extent is a run of whole lines in the file of lines.
type extent struct {
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	Sum    uint64 `json:"sum"`
}

// Stager is a producer that writes to an outbox.
type Stager struct {
	index
	path       string // without its suffix
	file       *os.File
	size       int64
	flusher    store.Flusher
	buffers    [][]byte
	bufferSize int
}

// NewStager returns a producer whose lines reach the log when Deliver is called on the outbox,
// which it makes if need be.
func (l *Log) NewStager(outbox string, retention Retention) (*Stager, error) {
	dir, err := filepath.Abs(l.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(outbox, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, store.Named(outbox, err)
	}
	earlier, err := os.ReadDir(outbox)
	if err != nil {
		return nil, store.Named(outbox, err)
	}
	s := &Stager{
		index:   index{rand.Text(), sealed.Text(dir), l.Description, retention, make([][]extent, l.Partitions)},
		buffers: make([][]byte, l.Partitions), bufferSize: l.bufferSize(),
	}
	s.path = filepath.Join(outbox, fmt.Sprintf("%09d-%s", len(earlier), s.ID)) // producers that ran in turn stay in order
	s.file, err = os.Create(s.path + linesSuffix)
	return s, store.Named(outbox, err)
}

// Append adds whole lines to a partition.
func (s *Stager) Append(partition int, lines []byte) error {
	s.buffers[partition] = append(s.buffers[partition], lines...)
	if len(s.buffers[partition]) < s.bufferSize {
		return nil
	}
	return s.flush(partition)
}

func (s *Stager) flush(partition int) error {
	lines := s.buffers[partition]
	if len(lines) == 0 {
		return nil
	}
	s.buffers[partition] = lines[:0]
	if cap(lines) > mostStretch*s.bufferSize {
		s.buffers[partition] = nil
	}
	s.Partitions[partition] = append(s.Partitions[partition], extent{s.size, int64(len(lines)), xxhash.Sum64(lines)})
	n, err := s.file.Write(lines)
	s.size += int64(n)
	s.flusher.Wrote(s.file, n)
	return store.Named(s.file.Name(), err)
}

// Commit makes the lines part of the outbox, durably. Without it none of them are delivered.
func (s *Stager) Commit() error {
	for partition := range s.buffers {
		if err := s.flush(partition); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.file.Sync(), s.file.Close()); err != nil {
		return store.Named(s.file.Name(), err)
	}
	return indexFormat.Write(s.path+indexSuffix, &s.index)
}
