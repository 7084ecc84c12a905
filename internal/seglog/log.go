// Package seglog is the partitioned log: a directory of plain-line segment files.
//
//	DIR/.log                          what the log is: see Description
//	DIR/p0/00000000000000000000.log   a segment, named by the offset of its first byte
//	DIR/p0/.lock, .receipt-ID         how far an exactly-once producer has got: see receipt.go
//
// Producers hold a partition's lock while they change it. Readers take none: only the bytes after
// the newest segment's last LF ever change, so whatever precedes an LF is final.
package seglog

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

const (
	descriptionName = ".log"
	lockName        = ".lock"
)

var descriptionFormat = sealed.Format[Description]{Name: "mrtools-log", Version: 1}

// ErrNotLog means that a directory is not a partitioned log, or not yet.
var ErrNotLog = errors.New("is a directory, but not a log that mrsplit --append wrote")

// Description is what all producers of a log must agree on, and what tells the log from a later one in its place.
type Description struct {
	ID         string      `json:"id"`
	Partitions int         `json:"partitions"`
	Key        sealed.Text `json:"key"` // the options that choose a line's partition
	Header     sealed.Text `json:"header,omitempty"`
}

// Log is an existing log.
type Log struct {
	Description
	Dir string
}

// Open opens the log in dir.
func Open(dir string) (*Log, error) {
	description, err := descriptionFormat.Read(filepath.Join(dir, descriptionName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNotLog)
	} else if err != nil {
		return nil, err
	}
	return &Log{*description, dir}, nil
}

// Find returns the partitions that a directory stands for: all those of a log, or one.
func Find(dir string) ([]Partition, error) {
	log, err := Open(dir)
	if err == nil {
		return log.All(), nil
	}
	path, _ := filepath.Abs(dir)
	number, isPartition := partitionNumber(filepath.Base(path))
	if !errors.Is(err, ErrNotLog) || !isPartition {
		return nil, err
	}
	log, parentErr := Open(filepath.Join(dir, ".."))
	if errors.Is(parentErr, ErrNotLog) || parentErr == nil && number >= log.Partitions {
		return nil, err
	} else if parentErr != nil {
		return nil, parentErr
	}
	return []Partition{{log, number}}, nil
}

func partitionNumber(name string) (int, bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(name, "p"))
	return number, err == nil && number >= 0 && name == "p"+strconv.Itoa(number)
}

// All returns the log's partitions.
func (l *Log) All() []Partition {
	partitions := make([]Partition, l.Partitions)
	for number := range partitions {
		partitions[number] = Partition{l, number}
	}
	return partitions
}

// Create opens the log in dir. If there is none it makes one as described, where nothing else is in the way.
func Create(dir string, description Description) (*Log, error) {
	if err := store.MakeDir(dir); err != nil {
		return nil, store.Named(dir, err)
	}
	if err := checkVacant(dir); err != nil {
		// The log may have appeared, and been filled, just now.
		if log, openErr := Open(dir); !errors.Is(openErr, ErrNotLog) {
			return log, openErr
		}
		return nil, err
	}
	var log *Log
	err := locked(dir, func(*os.File) (err error) {
		if log, err = Open(dir); errors.Is(err, ErrNotLog) {
			description.ID = rand.Text()
			log = &Log{description, dir}
			err = log.makeFiles()
		}
		return err
	})
	return log, err
}

// checkVacant accepts only what an interrupted Create can leave.
func checkVacant(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return store.Named(dir, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if number, ok := partitionNumber(name); ok && entry.IsDir() {
			segments, err := Partition{&Log{Dir: dir}, number}.list()
			if err == nil && (len(segments) == 0 || segments[len(segments)-1].End() == 0) {
				continue
			}
		} else if name == lockName || strings.HasPrefix(name, "."+descriptionName) {
			continue
		}
		return hint.Errorf("choose a new or empty directory", "%s: holds %q, but is not a log: it has no %s", dir, name, descriptionName)
	}
	return nil
}

// makeFiles writes the description last, so that a log is never seen without its partitions.
func (l *Log) makeFiles() error {
	for _, p := range l.All() {
		if err := os.MkdirAll(p.Dir(), 0o777); err != nil {
			return store.Named(p.Dir(), err)
		}
		if err := p.addSegment(0); err != nil {
			return store.Named(p.Dir(), err)
		}
	}
	return descriptionFormat.Write(filepath.Join(l.Dir, descriptionName), &l.Description)
}
