package seglog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/store"
)

// Partition is one sequence of lines.
type Partition struct {
	Log    *Log
	Number int
}

// Segment is a file of a partition. All but the newest are whole lines, and never change.
type Segment struct {
	Path        string
	Start, Size int64
	Modified    time.Time
}

// End returns the offset at which the next segment starts.
func (s Segment) End() int64 { return s.Start + s.Size }

// Dir returns the partition's directory.
func (p Partition) Dir() string { return filepath.Join(p.Log.Dir, "p"+strconv.Itoa(p.Number)) }

// SegmentPath returns the file of the segment that starts at an offset.
func (p Partition) SegmentPath(start int64) string { return filepath.Join(p.Dir(), segmentName(start)) }

func segmentName(start int64) string { return fmt.Sprintf("%020d.log", start) }

// Segments returns the partition's segments, oldest first: at least one, and with no hole between them.
func (p Partition) Segments() (segments []Segment, err error) {
	// A listing may miss a file that is made meanwhile.
	for range 3 {
		if segments, err = p.list(); err != nil {
			return nil, err
		}
		if err = p.checkUnbroken(segments); err == nil {
			return segments, nil
		}
	}
	return nil, err
}

func (p Partition) list() ([]Segment, error) {
	entries, err := os.ReadDir(p.Dir())
	if err != nil {
		return nil, store.Named(p.Dir(), err)
	}
	var segments []Segment
	for _, entry := range entries {
		start, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".log"), 10, 64)
		if err != nil || start < 0 || entry.Name() != segmentName(start) {
			continue
		}
		path := p.SegmentPath(start)
		switch info, err := entry.Info(); {
		case errors.Is(err, fs.ErrNotExist): // it has just expired, as have all before it
			segments = nil
		case err != nil:
			return nil, store.Named(path, err)
		default:
			segments = append(segments, Segment{path, start, info.Size(), info.ModTime()})
		}
	}
	return segments, nil
}

func (p Partition) checkUnbroken(segments []Segment) error {
	if len(segments) == 0 {
		return fmt.Errorf("%s: damaged log: the partition has no segment", p.Dir())
	}
	for i, next := range segments[1:] {
		if s := segments[i]; s.End() != next.Start {
			return fmt.Errorf("%s: damaged log: the segment ends at offset %d, but the next one starts at %d", s.Path, s.End(), next.Start)
		}
	}
	return nil
}

func (p Partition) addSegment(start int64) error {
	file, err := os.OpenFile(p.SegmentPath(start), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return store.SyncDir(p.Dir())
}
