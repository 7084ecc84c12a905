package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/sealed"
)

// gap reports lines that are, or may be, lost. It is an error unless the user chose to go on.
func (r *Reader) gap(remedy, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if !r.SkipGap {
		return hint.With(err, remedy+"to go on without them, add --skip-gap")
	}
	r.Warn(err)
	return nil
}

// checkGaps decides what the cursors that found no file mean, and keeps those whose file may come back.
func (m *matching) checkGaps() error {
	const remedy = "if the file was moved, name its directory with --old-dir; "
	rotated := slices.ContainsFunc(m.copies, isUnclaimed)
	copied := slices.ContainsFunc(m.copies, func(f *file) bool { return f.cursor != nil && f.cursor.Role == roleCopy && f.cursor.Offset > 0 })
	if err := m.checkForeign(); err != nil {
		return err
	}
	var kept []*Cursor
	for _, c := range m.cursors {
		var err error
		switch {
		case c.Unread:
			err = m.reader.gap(remedy, "%s: unread data has gone: the lines after byte %d of %s", m.Name, c.Offset, c.Path)
		case len(m.all()) == 0, m.live == nil && !rotated && c.Role.isLive():
			kept = append(kept, c)
		case c.Role != roleLive, copied:
		case rotated || m.live.stamp.Inode != c.Stamp.Inode:
			err = m.reader.gap(remedy, "%s: the file that was read up to byte %d has gone, with any unread lines after that", m.Name, c.Offset)
		default:
			m.reader.Warn(fmt.Errorf("%s: truncated or replaced, with no copy of what followed byte %d; reading it from the start", m.Name, c.Offset))
		}
		if err != nil {
			return err
		}
	}
	m.cursors = kept
	return nil
}

// checkForeign takes a new copy that cannot be decompressed for one that was read to its end and has gone.
func (m *matching) checkForeign() error {
	finished := len(m.strays)
	for _, c := range m.cursors {
		if c.Role == roleRotated {
			finished++
		}
	}
	for _, candidate := range m.copies {
		if !candidate.foreign || !isUnclaimed(candidate) || m.predates(candidate) {
			continue
		}
		if finished--; finished < 0 {
			const remedy = "unpack it, and have logrotate use gzip, zstd or delaycompress; "
			if err := m.reader.gap(remedy, "%s: may hold unread lines, but only gzip and zstd can be read", candidate.path); err != nil {
				return err
			}
		}
	}
	return nil
}

// predates reports whether a copy is from before the user began to follow its source.
func (m *matching) predates(rotated *file) bool {
	switch {
	case m.placed || m.wanted[rotated.path] || m.reader.Rotated:
		return false
	case m.first:
		return true
	}
	return rotated.stamp.settledAt().Before(m.since)
}

// placeNew gives a cursor to each file that has none.
func (m *matching) placeNew() error {
	for _, found := range m.all() {
		if !isUnclaimed(found) {
			continue
		}
		c, err := Cursor{}, error(nil)
		switch {
		case found.foreign:
			c.Role = roleSkipped
		case found != m.live && m.predates(found):
			c, err = found.passOver()
			c.Stamp, c.Birth = found.stamp, found.birth
		case m.first && !m.placed:
			if err = found.open(false); err == nil {
				c, err = m.reader.place(&found.content, m.reader.Snapshot || found.compressed)
			}
		}
		if err != nil {
			return err
		}
		found.cursor = &c
		m.putDown(m.survey, found)
	}
	return nil
}

// lookAhead gives the cursors at offset 0 something to know their files by, in case they stay there.
func (m *matching) lookAhead() (err error) {
	for _, found := range m.all() {
		c := found.cursor
		if c.Offset > 0 || found.stamp.Size == 0 || c.Role == roleSkipped || c.Role == roleCopy || c.Stamp == found.stamp {
			continue
		}
		if err := found.takeUp(); err != nil {
			return err
		}
		if c.Ahead = found.probe; found.compressed {
			if c.Ahead, err = found.endMark(distinctive); err != nil {
				return err
			}
		}
		c.Unread = c.Unread || c.Ahead.Offset > 0
		m.putDown(m.survey, found)
	}
	return nil
}

// passOver returns the cursor of an old copy, without decompressing much of it. It need not be readable.
func (f *file) passOver() (Cursor, error) {
	var c Cursor
	err := f.open(false)
	if err == nil && f.compressed {
		if c.Mark, err = f.endMark(distinctive); c.Offset == distinctive {
			c.Role = roleSkipped
		}
	} else if err == nil {
		c.Mark, err = f.endMark(unknownSize)
	}
	if errors.Is(err, fs.ErrPermission) || errors.As(err, new(damagedError)) {
		return Cursor{Role: roleSkipped}, nil
	}
	return c, err
}

// finish stores the cursors in the order of their files.
func (m *matching) finish() {
	files := m.all()
	cursors := make([]Cursor, 0, len(m.cursors)+len(files))
	for _, c := range m.cursors {
		cursors = append(cursors, *c)
	}
	for _, found := range files {
		c := *found.cursor
		switch {
		case found == m.live && c.Role != roleRenamed:
			c.Role = roleLive
		case found == m.live, c.Role == roleSkipped, c.Role == roleCopy && (m.inPlace || c.Path == ""):
		default:
			c.Role = roleRotated
		}
		if c.Path = sealed.Text(found.path); c.Stamp != found.stamp {
			c.Stamp, c.Birth = found.stamp, found.birth
			if role := found.cursor.Role; role != roleCopy && role != roleSkipped {
				c.Stamp = Stamp{Inode: found.stamp.Inode, Size: -1} // until the file has been read
			}
		}
		cursors = append(cursors, c)
		found.cursor = &cursors[len(cursors)-1]
		m.reader.byInode[found.stamp.Inode] = m.Source
	}
	m.Cursors, m.placed, m.wanted = cursors, true, nil
	if len(files) > 0 {
		m.Missing = time.Time{}
	} else if m.Missing.IsZero() {
		m.Missing = m.reader.pollStart.UTC()
	}
}
