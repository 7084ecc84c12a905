package follow

import (
	"cmp"
	"path/filepath"
	"slices"
)

// isCommon reports whether a cursor's mark is known to be held by another of the log's files.
func (m *matching) isCommon(c *Cursor) bool {
	if isShared := m.marks[c.evidence()] > 1; isShared || m.live == nil {
		return isShared
	}
	holds, _ := m.live.hasMark(c.evidence())
	return holds
}

// mayRepeat reports whether a file that holds a rotated cursor's mark may just as well be a new one with the same lines.
func (m *matching) mayRepeat(f *file, c *Cursor) bool {
	mayBeTruncated := m.sameLive && m.live.stamp != m.current.Stamp && len(m.copies) > 0 && f == m.copies[len(m.copies)-1]
	return !m.routine && (mayBeTruncated || m.isCommon(c))
}

func (m *matching) claimRenamed() error {
	return m.claim(m.copies, func(f *file, c *Cursor) (bool, error) {
		switch {
		case f.stamp == c.Stamp && c.Role.isLive(): // it may have been truncated and filled again within one tick of the clock
			holds, err := f.hasMark(c.evidence())
			if isFileFault(err) {
				return true, nil
			}
			return holds, err
		case f.stamp == c.Stamp:
			return true, nil
		case f.stamp.Inode != c.Stamp.Inode, c.Role == roleRotated && !c.isBlank() && isRewritten(f, c) && m.mayRepeat(f, c):
			return false, nil
		}
		// A compressor may be given the inode of a file that was born in the same tick.
		fits, err := f.fits(c)
		return fits && f.is(c) && (!f.compressed || c.wasCompressed() || c.isBlank()), err
	})
}

// claimRemade finds the copies that have been compressed, or copied along with their directory.
func (m *matching) claimRemade() error {
	finished := func(c *Cursor) bool { return !c.Role.isLive() && !c.isBlank() }
	err := m.claim(m.copies, func(f *file, c *Cursor) (bool, error) {
		if !finished(c) || compareTimes(f.stamp.Modified, c.Stamp.Modified) != 0 {
			return false, nil
		}
		fits, err := f.fits(c)
		return fits && (f.isBackdated() || f.birth == 0), err // two files may also be written in one tick of the clock
	})
	if err != nil {
		return err
	}
	return m.claim(m.copies, func(f *file, c *Cursor) (bool, error) {
		if !finished(c) {
			return false, nil
		}
		if fits, err := f.fits(c); !fits || m.hasMoved() {
			return fits, err
		}
		if f.isBackdated() && !c.Unread && !m.routine {
			// It has the time of its last line, and that is not the cursor's. So it is another file, unless it has more.
			if ends, err := f.endsAt(c.Offset); ends || err != nil {
				return false, err
			}
		}
		return f.compressed && !c.wasCompressed() || !m.mayRepeat(f, c), nil
	})
}

// hasMoved reports whether the source's directory is another than it was.
func (m *matching) hasMoved() bool {
	return m.current != nil && m.target == string(m.Path) && filepath.Dir(string(m.current.Path)) != filepath.Dir(m.target)
}

// claimRotated looks only at the copies that were written since the live file was last seen, unless there is
// none: the clock may have gone back.
func (m *matching) claimRotated() error {
	for _, anyTime := range []bool{false, true} {
		err := m.claim(m.copies, func(f *file, c *Cursor) (bool, error) {
			if !c.Role.isLive() || anyTime && (m.inPlace || c.isBlank() || m.isCommon(c)) || m.inPlace && m.precedesKnown(f) {
				return false, nil
			}
			if !anyTime && compareTimes(f.stamp.Modified, cmp.Or(c.Stamp.Modified, m.Horizon)) < 0 {
				return false, nil
			}
			fits, err := f.fits(c)
			return fits && (anyTime || f.usual || !m.predatesSource(f)), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// precedesKnown reports whether a copy comes before one of its series that has been read.
func (m *matching) precedesKnown(f *file) bool {
	return slices.ContainsFunc(m.copies[slices.Index(m.copies, f)+1:], func(later *file) bool {
		return later.cursor != nil && later.cursor.Role == roleRotated && !later.cursor.isBlank() && later.series() == f.series()
	})
}

func (m *matching) claimLive() error {
	if m.inPlace && slices.Contains(m.cursors, m.current) {
		m.live.cursor = m.current
		m.cursors = slices.DeleteFunc(m.cursors, func(c *Cursor) bool { return c == m.current })
	}
	m.routine = m.routine && len(m.cursors) == 0
	if held := m.held; held != nil && !m.has(held) {
		err := m.claim([]*file{held}, func(f *file, c *Cursor) (bool, error) {
			if !f.is(c) {
				return false, nil
			}
			fits, err := f.fits(c)
			return fits && !m.isReplaced(f, c), err
		})
		if err != nil {
			return err
		} else if held.cursor != nil {
			m.nameless = held
		}
	}
	if m.live == nil {
		return nil
	}
	return m.claim([]*file{m.live}, func(live *file, c *Cursor) (bool, error) {
		if !c.Role.isLive() && (!live.is(c) || isRewritten(live, c) || c.Role == roleSkipped && c.isBlank()) {
			return false, nil
		}
		// A file that was empty can have been replaced only by a copy of itself. Any other may have followed a rotation.
		if c.isBlank() && !live.is(c) && !live.isBackdated() && !m.hasMoved() && compareTimes(live.stamp.Modified, c.Stamp.Modified) != 0 {
			return false, nil
		}
		if m.isOverwritten(c) {
			return false, nil
		}
		return live.holds(c.evidence())
	})
}

// isReplaced reports whether the live file is a copy of a cursor's file, perhaps with more lines, as rsync makes.
func (m *matching) isReplaced(old *file, c *Cursor) bool {
	if !c.Role.isLive() || m.live == nil || m.live.cursor != nil {
		return false
	}
	end, isPrefix, _ := old.isPrefixOf(m.live)
	return isPrefix && (end.Offset > 0 || m.live.isBackdated())
}

// claimRest gives a rotated cursor no file that came after the one that was live, unless its mark leaves no doubt.
func (m *matching) claimRest() error {
	return m.claim(m.copies, func(f *file, c *Cursor) (bool, error) {
		isEarlier := m.rotated != nil && slices.Index(m.copies, f) < slices.Index(m.copies, m.rotated)
		switch {
		case c.Role.isLive():
			return false, nil
		case c.isBlank():
			if c.Role != roleRotated || c.wasCompressed() || !f.compressed || compareTimes(f.stamp.Modified, c.Stamp.Modified) < 0 {
				return false, nil
			}
		case !isEarlier && (m.rotated != nil || m.live == nil || m.live.cursor == nil):
			return false, nil
		}
		return f.fits(c)
	})
}
