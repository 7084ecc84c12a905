package follow

import (
	"cmp"
	"path/filepath"
	"slices"
)

// matching pairs a family's cursors with its files. No cursor takes a file whose content does not hold
// its mark. Several files may hold a short mark, though, since logs begin alike and some say the same every
// day. So the evidence is used from the strongest down, in the order of the steps in match.
type matching struct {
	*family
	*survey
	cursors []*Cursor // those that have no file yet
	marks   map[Mark]int
	current *Cursor // the one that was last on the live file, or nil
	rotated *file   // the copy that it has claimed, or nil

	sameLive bool // the live file is still the one that current was made in
	inPlace  bool // and holds its mark
	routine  bool // and nothing suggests that it has been rotated

	lossSkipped bool
}

// match gives every file of the survey a cursor, and makes those the family's.
func (f *family) match(s *survey) error {
	if err := f.adopt(s); err != nil {
		return err
	}
	m := &matching{family: f, survey: s}
	for _, step := range []func() error{
		m.begin,
		m.claimRenamed,    // a copy that is the cursor's own file
		m.claimRemade,     // a copy that was made of the cursor's copy
		m.setCopiesAside,  // copies.go
		m.setBackupsAside, // copies.go
		m.claimRotated,    // the oldest new copy, for the live file's cursor
		m.search,          // search.go
		m.claimLive,       // the live file, or the one that is held open
		m.claimRest,       // any copy that is left
		m.checkSettled,
		m.checkGaps, // gaps.go
		m.placeNew,  // place.go, old.go
		m.lookAhead,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	m.finish()
	return nil
}

func (m *matching) begin() (err error) {
	cursors := slices.Clone(m.Cursors)
	m.current, m.marks = lastLive(cursors), map[Mark]int{}
	if c := m.current; c != nil && m.live != nil && m.live.is(c) {
		m.sameLive, m.inPlace = true, m.live.compressed && m.live.stamp == c.Stamp
		if !m.inPlace && !m.isOverwritten(c) {
			m.inPlace, err = m.live.holds(c.evidence())
		}
		// A listing can miss a file that is being renamed. Only a mark in the live file shows that none came between.
		m.routine = m.inPlace && !c.isBlank() && !isRewritten(m.live, c)
	}
	m.routine = m.routine || len(cursors) == 0
	for i := range cursors {
		if c := &cursors[i]; c.Role != roleCopy || m.isSpent(c) {
			m.cursors = append(m.cursors, c)
			m.marks[c.evidence()]++
		}
	}
	// A longer mark goes first, since the file that holds it may hold a shorter one too.
	slices.SortStableFunc(m.cursors, func(a, b *Cursor) int { return cmp.Compare(b.evidence().Offset, a.evidence().Offset) })
	return err
}

// isRewritten reports whether a cursor's own file has been written to, and yet has not grown.
func isRewritten(f *file, c *Cursor) bool {
	return f.stamp.Size == c.Stamp.Size && compareTimes(f.stamp.Modified, c.Stamp.Modified) != 0
}

// isSpent reports whether a copy is complete, and all of it has been read in the live file.
// Any other is judged afresh.
func (m *matching) isSpent(c *Cursor) bool {
	return m.current != nil && c.Offset > 0 && c.Offset <= m.current.Offset && (!m.inPlace || c.wasCompressed())
}

// claim lets each cursor take the first free file that passes a test.
func (m *matching) claim(files []*file, test func(*file, *Cursor) (bool, error)) error {
	var unmatched []*Cursor
	for _, c := range m.cursors {
		found := false
		for _, candidate := range files {
			if candidate.cursor != nil || candidate.fault != nil {
				continue
			}
			var err error
			if found, err = test(candidate, c); err != nil {
				if err := m.noteFault(candidate, err); err != nil {
					return err
				}
			}
			if !found || !c.mayHaveMore() {
				m.closeCopy(m.survey, candidate)
			}
			if found {
				if candidate.cursor = c; c == m.current && candidate != m.live {
					m.rotated, m.routine = candidate, false
				}
				break
			}
		}
		if !found {
			unmatched = append(unmatched, c)
		}
	}
	m.cursors = unmatched
	return nil
}

// noteFault lets the scan go on past a copy that cannot be read. That matters only if it turns out to be new.
func (m *matching) noteFault(f *file, err error) error {
	if f == m.live || !isFileFault(err) {
		return err
	}
	f.fault = err
	return nil
}

// isCommon reports whether a cursor's mark is known to be held by another of the log's files.
func (m *matching) isCommon(c *Cursor) bool {
	if m.marks[c.evidence()] > 1 || m.live == nil {
		return m.marks[c.evidence()] > 1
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
		if f.stamp.Inode != c.Stamp.Inode || f.stamp == c.Stamp {
			return f.stamp == c.Stamp, nil
		}
		if c.Role == roleRotated && !c.isBlank() && isRewritten(f, c) && m.mayRepeat(f, c) {
			return false, nil
		}
		fits, err := f.fits(c)
		return fits && f.is(c), err
	})
}

// claimRemade finds the copies that have been compressed, or copied along with their directory.
func (m *matching) claimRemade() error {
	finished := func(c *Cursor) bool { return !c.Role.isLive() && !c.isBlank() }
	err := m.claim(m.copies, func(f *file, c *Cursor) (bool, error) {
		if !finished(c) || compareTimes(f.stamp.Modified, c.Stamp.Modified) != 0 || f.compressed == c.wasCompressed() && c.Stamp.Size >= 0 && f.stamp.Size != c.Stamp.Size {
			return false, nil
		}
		return f.fits(c)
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

func (m *matching) checkSettled() error {
	if m.routine && !slices.ContainsFunc(m.copies, isNew) {
		return nil
	}
	return m.confirm(m.survey)
}

func isNew(f *file) bool { return f.cursor == nil || f.cursor.Path == "" }
