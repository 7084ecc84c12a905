package follow

import (
	"time"

	"mrtools/internal/sealed"
)

// placeNew gives a cursor to each file that has none.
func (m *matching) placeNew() error {
	// A name that a glob of the shell's has just found is a file that appeared later, not a source that the user adds.
	if !m.placed && !m.operand.isGlob && !m.reader.firstRun && m.live != nil {
		born := m.live.birth
		if born == 0 {
			born = m.live.stamp.Modified
		}
		m.first = m.first && born < m.reader.position.Since.UnixNano()
	}
	cursors := map[*file]*Cursor{} // isOld must not see them yet
	for _, f := range m.all() {
		if f.cursor != nil {
			continue
		}
		c, err := m.place(f)
		if err != nil {
			return err
		}
		cursors[f] = &c
		m.closeCopy(m.survey, f)
	}
	for f, c := range cursors {
		f.cursor = c
	}
	return nil
}

func (m *matching) place(f *file) (Cursor, error) {
	skipped := Cursor{Role: roleSkipped}
	err := f.open()
	switch {
	case err != nil && !isFileFault(err):
		return skipped, err
	case f != m.live && m.isOld(f):
		return m.passOver(f)
	case err != nil:
		return skipped, m.reader.unreadable(err)
	case f != m.live && m.isOutOfOrder(f):
		const remedy = "if it is old, give it its old time with touch; if it is new, give it a later name; "
		return skipped, m.reader.gap(remedy, "%s: may hold unread lines: its name says that it is old, and its time that it is new", f.name)
	case m.first && !m.placed:
		return m.startIn(&f.content, f.compressed)
	}
	return Cursor{}, nil
}

// passOver returns the cursor of an old copy, without decompressing much of it. It need not be readable.
// A writer may still be at work on those that a first run finds. One that turns up later can only be being restored.
func (m *matching) passOver(f *file) (c Cursor, err error) {
	limit := int64(unknownSize)
	err = f.open()
	if f.compressed {
		limit = uniqueLength
	}
	if err == nil {
		c.Mark, err = f.endMark(limit)
	}
	if isFileFault(err) {
		return Cursor{Role: roleSkipped}, nil
	}
	if c.Offset == limit || m.placed && c.Offset > 0 {
		c.Role = roleSkipped
	}
	c.Stamp, c.Birth, c.Compressed = f.stamp, f.birth, f.compressed
	return c, err
}

// lookAhead gives the cursors at offset 0 something to know their files by, in case they stay there.
func (m *matching) lookAhead() error {
	for _, f := range m.all() {
		c := f.cursor
		if c.Offset > 0 || f.stamp.Size == 0 || !c.Role.isRead() || c.Stamp == f.stamp {
			continue
		}
		err := f.reopen()
		ahead := f.probe
		if err == nil && f.size == unknownSize {
			ahead, err = f.endMark(uniqueLength)
		}
		if err != nil && !isUnreadable(err) {
			return err
		}
		c.Ahead, c.Unfinished, c.Unread = ahead, Unfinished{}, c.Unread || ahead.Offset > 0 || err != nil
		m.closeCopy(m.survey, f)
	}
	return nil
}

// finish stores the cursors in the order of their files.
func (m *matching) finish() {
	files := m.all()
	m.moveHorizon()
	cursors := make([]Cursor, 0, len(m.cursors)+len(files))
	for _, c := range m.cursors {
		cursors = append(cursors, *c)
	}
	for _, f := range files {
		c := *f.cursor
		switch {
		case f == m.live && c.Role != roleRenamed:
			c.Role = roleLive
		case f == m.live, c.Role == roleSkipped, c.Role == roleCopy && (m.inPlace || c.Path == ""):
		default:
			c.Role = roleRotated
		}
		c.Path = sealed.Text(f.path)
		if c.Stamp != f.stamp {
			c.Stamp, c.Birth, c.Compressed, c.Superseded = f.stamp, f.birth, f.compressed, false
			if f.cursor.Role.isRead() {
				c.Stamp.Size = -1 // until the file has been read
			}
		}
		cursors = append(cursors, c)
		f.cursor = &cursors[len(cursors)-1]
		m.reader.byInode[f.stamp.Inode] = m.Source
	}
	const mostPatterns = 8
	m.Patterns = m.Patterns[max(0, len(m.Patterns)-mostPatterns):]
	m.Cursors, m.placed, m.wanted = cursors, true, nil
	if len(files) > 0 || m.twin {
		m.Missing = time.Time{}
	} else if m.Missing.IsZero() {
		m.Missing = m.reader.pollStart.UTC()
	}
}
