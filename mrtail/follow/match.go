package follow

import (
	"cmp"
	"errors"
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
		m.claimRenamed,    // claims.go: a copy that is the cursor's own file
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
		m.checkSettled,
		m.lookAhead,
	} {
		if err := step(); isFileFault(err) && !errors.Is(err, errRescan) && !errors.As(err, new(sinkError)) {
			return cmp.Or(m.confirm(s), err) // a rotation may have misled the step
		} else if err != nil {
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
				candidate.cursor = c
				if c == m.current && candidate != m.live {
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

func (m *matching) checkSettled() error {
	if m.routine && !slices.ContainsFunc(m.copies, isNew) {
		return nil
	}
	return m.confirm(m.survey)
}

func isNew(f *file) bool { return f.cursor == nil || f.cursor.Path == "" }
