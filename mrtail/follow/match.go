package follow

import (
	"cmp"
	"slices"
)

// matching pairs a family's cursors with its files. No cursor takes a file whose content does not hold
// its mark. Several files may hold a short mark, though, since logs begin alike; so the evidence
// is used from the strongest down:
//
//  1. a copy that is the cursor's own file, renamed;
//  2. the oldest copy that holds the mark, unless the live file still has all that the copy has;
//  3. the cursor's own file under any other name;
//  4. the live file.
type matching struct {
	*family
	*survey
	cursors []*Cursor // those that have no file yet
	current *Cursor   // the one that was last on the live file, or nil
	inPlace bool      // the live file is still that cursor's
	routine bool      // nothing has been rotated
}

// match gives every file of the survey a cursor, and makes those the family's.
func (f *family) match(s *survey) error {
	if err := f.adopt(s.live); err != nil {
		return err
	}
	m := &matching{family: f, survey: s}
	for _, step := range []func() error{m.begin, m.byIdentity, m.setCopiesAside, m.byContent, m.byName, m.checkSettled, m.checkGaps, m.placeNew, m.lookAhead} {
		if err := step(); err != nil {
			return err
		}
	}
	m.finish()
	return nil
}

func (m *matching) begin() (err error) {
	cursors := slices.Clone(m.Cursors)
	for i := range cursors {
		if cursors[i].Role.isLive() {
			m.current = &cursors[i]
		}
	}
	if m.current != nil && m.live != nil && m.live.is(m.current) {
		m.inPlace, err = m.live.holds(m.current.evidence())
	}
	// A listing can miss a file that is being renamed. Only a mark in the live file shows that none came between.
	m.routine = len(cursors) == 0 || m.inPlace && m.current.evidence().Offset > 0
	for i := range slices.Backward(cursors) {
		if c := &cursors[i]; c.Role != roleCopy || m.isSpent(c) {
			m.cursors = append(m.cursors, c)
		}
	}
	slices.SortStableFunc(m.cursors, func(a, b *Cursor) int { return cmp.Compare(precedence(b), precedence(a)) })
	return err
}

// precedence puts longer marks first. Among equal ones, as of files that hold only a header, the live
// file's cursor must not take the file of a copy that waits for its turn.
func precedence(c *Cursor) int64 {
	if c.isWaiting() {
		return 2*c.evidence().Offset + 1
	}
	return 2 * c.evidence().Offset
}

// isSpent reports whether a copy is complete, and all of it has been read in the live file.
// Any other is judged afresh.
func (m *matching) isSpent(c *Cursor) bool {
	return m.current != nil && c.Offset > 0 && c.Offset <= m.current.Offset && (!m.inPlace || isNamedCompressed(string(c.Path)))
}

// claim lets each cursor take the first free file that fits, of those that choose offers it.
func (m *matching) claim(choose func(*Cursor) ([]*file, error), fits func(*file, *Cursor) (bool, error)) error {
	var unmatched []*Cursor
	for _, c := range m.cursors {
		files, err := choose(c)
		if err != nil {
			return err
		}
		found := false
		for _, candidate := range files {
			if !found && candidate.cursor == nil {
				if found, err = fits(candidate, c); err != nil {
					return err
				} else if found {
					candidate.cursor = c
				}
			}
		}
		if !found {
			unmatched = append(unmatched, c)
		}
	}
	m.cursors = unmatched
	return nil
}

func (m *matching) amongCopies(*Cursor) ([]*file, error) { return m.copies, nil }

func (m *matching) byIdentity() error {
	return m.claim(m.amongCopies, func(candidate *file, c *Cursor) (bool, error) {
		if candidate.stamp.Inode != c.Stamp.Inode || candidate.stamp == c.Stamp {
			return candidate.stamp == c.Stamp, nil
		}
		fits, err := candidate.fits(c)
		return fits && candidate.is(c), err
	})
}

// setCopiesAside finds the copies that copytruncate has made, or is making, of a file that it has yet to truncate.
func (m *matching) setCopiesAside() error {
	if m.live == nil {
		return nil
	}
	sameLive := m.current != nil && m.live.is(m.current)
	for _, candidate := range m.copies {
		if candidate.cursor != nil || candidate.foreign || !sameLive && isNamedCompressed(candidate.path) || !candidate.isReadable() {
			continue
		}
		if err := candidate.open(false); err != nil {
			return err
		}
		if !sameLive && candidate.birth <= m.live.birth && (m.placed || candidate.birth != 0) {
			m.putDown(m.survey, candidate)
			continue // it was there before the live file
		}
		end, isPrefix, err := m.prefixOfLive(candidate)
		if err != nil {
			return err
		}
		// A short log may well be written anew with the same lines.
		rewritten := candidate.compressed || end.Offset == m.live.size && m.live.stamp.Modified > candidate.stamp.Modified
		if isPrefix && !m.awaits(candidate, end) && (end.Offset == 0 && !candidate.compressed || end.Offset >= markWindow || !rewritten) {
			candidate.cursor = &Cursor{Mark: end, Role: roleCopy}
		}
		m.putDown(m.survey, candidate)
	}
	return nil
}

// awaits reports whether a file is an unread copy that has been compressed since it was seen.
// One that holds only a header is also a prefix of the live file.
func (m *matching) awaits(candidate *file, end Mark) bool {
	return candidate.compressed && slices.ContainsFunc(m.cursors, func(c *Cursor) bool { return c.isWaiting() && c.Ahead == end })
}

func (m *matching) prefixOfLive(candidate *file) (end Mark, isPrefix bool, err error) {
	for _, limit := range []int64{markWindow, unknownSize} {
		if end, err = candidate.endMark(limit); err != nil {
			return end, false, err
		}
		if isPrefix, err = m.live.holds(end); !isPrefix {
			break
		}
	}
	return end, isPrefix, err
}

func (m *matching) byContent() error {
	return m.claim(m.amongCopies, func(candidate *file, c *Cursor) (bool, error) {
		if c.evidence().Offset == 0 && !c.Role.isLive() {
			return false, nil
		}
		m.routine = false
		return candidate.fits(c)
	})
}

func (m *matching) byName() error {
	if m.inPlace && slices.Contains(m.cursors, m.current) {
		m.live.cursor = m.current
		m.cursors = slices.DeleteFunc(m.cursors, func(c *Cursor) bool { return c == m.current })
	}
	m.routine = m.routine && len(m.cursors) == 0
	if err := m.claim(m.trace, m.fitsStray); err != nil || m.live == nil {
		return err
	}
	return m.claim(func(*Cursor) ([]*file, error) { return []*file{m.live}, nil }, func(live *file, c *Cursor) (bool, error) {
		if !c.Role.isLive() && !live.is(c) {
			return false, nil
		}
		return live.holds(c.evidence())
	})
}

func (m *matching) checkSettled() error {
	if m.routine && !slices.ContainsFunc(m.copies, isUnclaimed) {
		return nil
	}
	return m.confirm(m.survey)
}

func isUnclaimed(f *file) bool { return f.cursor == nil }
