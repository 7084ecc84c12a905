package follow

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/seglog"
	"mrtools/internal/store"
)

// partition follows one partition of a log. Its one cursor counts from the partition's first byte ever.
type partition struct {
	tracked
	files seglog.Partition

	newest seglog.Segment // at the last scan, if that left nothing unread
}

func logOf(p seglog.Partition) string { return fmt.Sprintf("%s/%d", p.Log.ID, p.Number) }

func (p *partition) poll() error {
	if p.unchanged() {
		return nil
	}
	p.reader.watch(string(p.Path))
	p.newest, p.lag, p.Missing = seglog.Segment{}, 0, time.Time{}
	list, err := p.files.Segments()
	if err != nil {
		return err
	}
	joined := &segments{list: list}
	defer joined.close()
	newest := list[len(list)-1]
	c := &content{ReaderAt: joined, name: string(p.Name), floor: list[0].Start, segments: true}
	// What follows the last LF may yet be cut off.
	if c.size, err = store.LinesBack(c, newest.Start, newest.End(), 1); errors.Is(err, io.EOF) {
		return c.changed()
	} else if err != nil {
		return store.Named(c.name, err)
	}
	if err := p.locate(c); err != nil {
		return err
	}
	if err := p.offerLogHeader(); err != nil {
		return err
	}
	cursor := &p.Cursors[0]
	before := cursor.Offset
	if err := p.drain(c, cursor, newest.Modified, false); err != nil {
		return err
	}
	if cursor.Offset != before {
		p.reader.noteRead(newest.Path, newest.Modified)
	}
	if cursor.Offset == newest.End() {
		p.newest = newest
		p.reader.byPath[filepath.Join(string(p.Path), filepath.Base(newest.Path))] = p
	}
	return nil
}

func (p *partition) unchanged() bool {
	if p.newest.Path == "" {
		return false
	}
	info, err := os.Stat(p.newest.Path)
	if err != nil || info.Size() != p.newest.Size || !info.ModTime().Equal(p.newest.Modified) {
		return false
	}
	_, err = os.Lstat(p.files.SegmentPath(p.newest.End()))
	return p.newest.Size == 0 || isAbsent(err)
}

// locate checks that the cursor's place is still in the partition, or gives it one.
func (p *partition) locate(c *content) error {
	r := p.reader
	log, err := seglog.Open(p.files.Log.Dir)
	if err != nil {
		return err
	}
	p.files.Log = log
	cursor := Cursor{Mark: Mark{Offset: c.floor}}
	switch {
	case !p.placed && p.first:
		cursor, err = p.startIn(c, false)
	case !p.placed:
		err = p.checkExpiry(0, c.floor)
	case p.Log != logOf(p.files):
		err = r.gap("", "%s: the log was deleted, with any unread lines, and another made in its place", p.Name)
	case p.Cursors[0].Offset < c.floor:
		err = p.checkExpiry(p.Cursors[0].Offset, c.floor)
	default:
		var holds bool
		if holds, err = c.holds(p.Cursors[0].Mark); holds || err != nil {
			return err
		}
		return hint.Errorf("restore the log, or read it all again with a new --state directory",
			"%s: damaged log: it no longer has the lines that were read up to offset %d", p.Name, p.Cursors[0].Offset)
	}
	if err == nil {
		cursor.Role = roleLive
		p.Cursors, p.Log, p.placed = []Cursor{cursor}, logOf(p.files), true
	}
	return err
}

func (p *partition) checkExpiry(offset, floor int64) error {
	if offset == floor {
		return nil
	}
	return p.reader.gap("", "%s: unread data has gone: the lines from offset %d to %d have expired", p.Name, offset, floor)
}

func (p *partition) offerLogHeader() error {
	r, log := p.reader, p.files.Log
	switch {
	case !r.Input.Header || r.sink == nil:
		return nil
	case log.Header == "":
		return hint.Errorf("leave out -H", "%s: the log has no header", log.Dir)
	}
	return p.offerStoredHeader(log.Dir, string(log.Header))
}

// segments reads a partition's files as one.
type segments struct {
	list []seglog.Segment
	at   int
	open *os.File // list[at]
}

// ReadAt implements io.ReaderAt.
func (s *segments) ReadAt(p []byte, offset int64) (total int, err error) {
	for total < len(p) && err == nil {
		at := sort.Search(len(s.list), func(i int) bool { return s.list[i].End() > offset })
		if at == len(s.list) {
			return total, io.EOF
		}
		segment := s.list[at]
		if s.open == nil || at != s.at {
			s.close()
			if s.open, err = os.Open(segment.Path); isAbsent(err) { // it has just expired
				return total, errChanged
			} else if err != nil {
				return total, err
			}
			s.at = at
		}
		var n int
		n, err = s.open.ReadAt(p[total:min(int64(len(p)), int64(total)+segment.End()-offset)], offset-segment.Start)
		total, offset = total+n, offset+int64(n)
	}
	return total, err
}

func (s *segments) close() {
	if s.open != nil {
		_ = s.open.Close() // it was only read
	}
	s.open = nil
}
