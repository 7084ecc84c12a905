package follow

import (
	"slices"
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

// isOld reports whether a copy with no cursor has only lines that have been dealt with, or were never wanted.
// It is a copy that has been restored, or one whose pattern or directory was not known before.
func (m *matching) isOld(f *file) bool {
	if !m.placed {
		return m.predatesRun(f)
	}
	defer m.closeCopy(m.survey, f)
	err := f.open() // for its birth; one that cannot be read is judged without
	age := compareTimes(f.stamp.Modified, m.horizon())
	known, isBefore := m.neighbour(f)
	switch dated := isChronological(f.serial); {
	case known != nil && isBefore && (age > 0 || age == 0 && !f.isBackdated()) && m.wasCopiedFirst(f):
		return false
	case known != nil && isBefore:
		return age <= 0 || m.rotated == nil && m.inPlace && !m.current.isBlank() ||
			f.compressed && !known.compressed || dated && !onSameDay(f.serial, known.serial) || m.predatesSource(f)
	case known != nil && known == m.rotated && (dated || f.usual):
		return false
	case isFileFault(err) && slices.ContainsFunc(m.Cursors, func(c Cursor) bool { return !c.mayHaveMore() && string(c.Path) == plainName(f.path) }):
		return true
	}
	return age < 0 || age == 0 && f.isBackdated() || !f.usual && m.predatesSource(f)
}

// neighbour returns the newest copy of a file's series that has been read, and whether the file comes before it.
func (m *matching) neighbour(f *file) (known *file, isBefore bool) {
	isBefore = true
	for _, other := range slices.Backward(m.copies) {
		if other == f {
			isBefore = false
		} else if c := other.cursor; c != nil && c.Role.isRead() && other.series() == f.series() && (known == nil || other == m.rotated) {
			if known = other; m.rotated == nil || other == m.rotated || m.rotated.series() != f.series() {
				break
			}
		}
	}
	return known, isBefore
}

// wasCopiedFirst reports whether a file may be a copy of the live file, which was truncated and only later renamed.
func (m *matching) wasCopiedFirst(f *file) bool {
	if !f.usual || m.rotated == nil || !m.rotated.is(m.current) || m.precedesKnown(f) {
		return false
	}
	holds, _ := f.hasMark(m.current.evidence())
	return holds
}

// isOutOfOrder reports whether a numbered copy that is not old by its time comes before one that has been read.
func (m *matching) isOutOfOrder(f *file) bool {
	known, isBefore := m.neighbour(f)
	_ = f.loadHead() // a fault shows when the file is read
	return m.placed && len(f.head) > 0 && known != nil && isBefore && !isChronological(f.serial) && byTime(f, known) != 0 && !m.wasCopiedFirst(f)
}

// horizon is 0 if the clock has gone back behind it. Version 1 has none, but has the times that it is made of.
func (m *matching) horizon() int64 {
	horizon := m.Horizon
	for _, c := range m.Cursors {
		if m.Horizon == 0 {
			horizon = max(horizon, c.Stamp.Modified)
		}
	}
	if isFuture(horizon) {
		return 0
	}
	return horizon
}

func isFuture(fileTime int64) bool { return time.Until(time.Unix(0, fileTime)) > time.Minute }

// predatesSource reports whether an open file was written on this machine before the source's first poll.
func (m *matching) predatesSource(f *file) bool {
	return f.birth != 0 && max(f.birth, f.stamp.Modified) < m.Since && !isFuture(m.Since)
}

// predatesRun reports whether a copy of a new source is from before the user began to follow it.
func (m *matching) predatesRun(f *file) bool {
	switch {
	case m.replay || slices.Contains(m.wanted, f.path):
		return false
	case m.first:
		return true
	}
	return f.stamp.settledAt().Before(m.operand.since)
}

// passOver returns the cursor of an old copy, without decompressing much of it. It need not be readable.
// A writer may still be at work on those that a first run finds. One that turns up later can only be being restored.
func (m *matching) passOver(f *file) (c Cursor, err error) {
	limit := int64(unknownSize)
	if err = f.open(); f.compressed {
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
		if c.Path = sealed.Text(f.path); c.Stamp != f.stamp {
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

func (m *matching) moveHorizon() {
	horizon := m.horizon()
	for _, f := range m.copies {
		if !isFuture(f.stamp.Modified) {
			horizon = max(horizon, f.stamp.Modified)
		}
	}
	// What came before the live file was not wanted, or has been given up.
	if m.live != nil && (!m.placed || m.lossSkipped) {
		horizon = max(horizon, m.live.stamp.Modified+1)
	}
	if m.Horizon = horizon; !m.placed {
		m.Since = m.reader.pollStart.UnixNano()
	}
}
