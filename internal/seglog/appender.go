package seglog

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"mrtools/internal/store"
)

// appender is one producer's end of a partition. It keeps no file open between appends, so the number
// of partitions is not bound by the limit on descriptors.
type appender struct {
	Partition
	retention Retention

	start   int64 // of the newest segment, when last seen; -1 before that
	flusher store.Flusher
	written bool
	rolled  bool // this appender has started a segment since Expire last ran
}

// newest is a partition's newest segment, open under the partition's lock.
type newest struct {
	*os.File
	size  int64
	stale bool
}

func newAppender(p Partition, retention Retention) *appender {
	return &appender{Partition: p, retention: retention, start: -1}
}

// append adds whole lines. If it fails, some of them may have been added.
func (a *appender) append(lines []byte) error {
	return a.exclusively(func(*os.File) error { return a.write(lines) })
}

// write is append for one who holds the lock.
func (a *appender) write(lines []byte) error {
	for first := true; first || len(lines) > 0; first = false {
		segment, err := a.openNewest()
		if err != nil {
			return err
		}
		lines, err = a.fill(segment, lines)
		if err = cmp.Or(err, segment.Close()); err != nil {
			return store.Named(segment.Name(), err)
		}
	}
	return nil
}

// fill writes the lines that belong in the segment and returns the others, for which it starts the next.
func (a *appender) fill(segment newest, lines []byte) (rest []byte, err error) {
	room := a.retention.segmentSize(a.Log.Partitions) - segment.size
	if segment.size > 0 && (room <= 0 || segment.stale) {
		// The old segment must be durable first, or a power cut could leave a hole.
		if err := segment.Sync(); err != nil {
			return nil, err
		}
		a.rolled = true
		return lines, a.addSegment(a.start + segment.size)
	}
	if room < int64(len(lines)) {
		end := int(room) + bytes.IndexByte(lines[room-1:], '\n')
		lines, rest = lines[:end], lines[end:]
	}
	a.written = true
	n, err := segment.WriteAt(lines, segment.size)
	if err != nil {
		// The next producer would cut the torn line too, but until then it would mislead cat and grep.
		if size, statErr := segment.Seek(0, io.SeekEnd); statErr == nil {
			_, _ = cutTornLine(segment.File, size)
		}
		return nil, err
	}
	a.flusher.ResumeAt(segment.size)
	a.flusher.Wrote(segment.File, n)
	return rest, nil
}

// openNewest lists the partition only if the segment that was the newest has a successor, or has gone.
func (a *appender) openNewest() (newest, error) {
	if a.start >= 0 {
		segment, err := a.open()
		if err == nil {
			if _, err := os.Lstat(a.SegmentPath(a.start + segment.size)); segment.size == 0 || errors.Is(err, fs.ErrNotExist) {
				return segment, nil
			}
			_ = segment.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return newest{}, err
		}
	}
	segments, err := a.Segments()
	if err != nil {
		return newest{}, err
	}
	a.start = segments[len(segments)-1].Start
	return a.open()
}

func (a *appender) open() (newest, error) {
	path := a.SegmentPath(a.start)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return newest{}, store.Named(path, err)
	}
	segment := newest{File: file}
	info, err := file.Stat()
	if err == nil {
		segment.stale = a.retention.stale(info.ModTime())
		segment.size, err = cutTornLine(file, info.Size())
	}
	if err != nil {
		_ = file.Close()
	}
	return segment, store.Named(path, err)
}

// cutTornLine removes what a killed producer left of its last line, and returns the new size.
// Adding an LF instead would leave a believable but wrong record.
func cutTornLine(file *os.File, size int64) (int64, error) {
	end, err := store.LinesBack(file, 0, size, 1)
	if err == nil && end < size {
		err = file.Truncate(end)
	}
	return end, err
}

// sync makes all that was appended durable. Segments before the last one written were synced as they ended.
func (a *appender) sync() error {
	if !a.written {
		return nil
	}
	path := a.SegmentPath(a.start)
	if err := store.SyncFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // it may have expired
		return store.Named(path, err)
	}
	// The segment's maker may have been killed before it synced the name.
	return store.Named(a.Dir(), store.SyncDir(a.Dir()))
}
