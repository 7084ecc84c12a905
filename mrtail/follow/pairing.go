package follow

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"
)

// matching is reconcile's work in progress.
type matching struct {
	*snapshot
	now      time.Time
	cursors  []Cursor
	copies   []*entry
	unpaired []*Cursor // the longest mark first
	decided  map[*entry]*decision

	current  *Cursor // the one that was last on the live file, or nil
	rotation *entry  // the copy that it has taken, or nil
	sameLive bool    // the live file is still the one that current was made in
	inPlace  bool    // and holds its mark

	mainSeries string // see isMain
}

func newMatching(cursors []Cursor, s *snapshot, now time.Time) *matching {
	m := &matching{snapshot: s, now: now, cursors: cursors, copies: s.files, decided: map[*entry]*decision{}, current: lastLive(cursors)}
	if s.held != nil {
		m.copies = m.copies[1:]
	}
	if s.live != nil {
		m.copies = m.copies[:len(m.copies)-1]
	}
	if c := m.current; c != nil && s.live != nil && s.live.is(c) {
		m.sameLive = true
		m.inPlace = s.live.compressed && s.live.stamp == c.Stamp || s.live.holds(c.evidence())
	}
	for i := range cursors {
		m.unpaired = append(m.unpaired, &cursors[i])
	}
	slices.SortStableFunc(m.unpaired, func(a, b *Cursor) int { return cmp.Compare(b.evidence().Offset, a.evidence().Offset) })
	m.mainSeries = m.findMainSeries()
	return m
}

// pair lets each cursor that has no file take the first free one that passes a test.
func (m *matching) pair(why reason, test func(*Cursor, *entry) bool) {
	for i := 0; i < len(m.unpaired); i++ {
		c := m.unpaired[i]
		at := slices.IndexFunc(m.files, func(f *entry) bool { return m.decided[f] == nil && test(c, f) })
		if at < 0 {
			continue
		}
		f := m.files[at]
		m.decided[f] = &decision{reason: m.doubt(why, c, f), file: f, cursor: c}
		if c == m.current && f != m.live {
			m.rotation = f
		}
		m.unpaired = slices.Delete(m.unpaired, i, i+1)
		i--
	}
}

// doubt turns a pairing into a gap if the file cannot have all the lines that followed the cursor.
func (m *matching) doubt(why reason, c *Cursor, f *entry) reason {
	switch {
	case why == rotated && m.live != nil && !m.sameLive && !f.isSerial() && !f.is(c) && !isPackedOriginal(f, c) && !m.hasFreshCopy():
		return onlyBackup
	case why == stillLive && m.sameLive && len(m.copies) == 0 && c.Stamp.Size == 0 && f.isRewritten(c) && !c.Superseded:
		if m.isGlob { // which may well match a lock or a flag
			return touched
		}
		return emptied
	}
	return why
}

// isPackedOriginal tells what is left of a file that was compressed from a compressed backup of what had been read.
func isPackedOriginal(f *entry, c *Cursor) bool {
	return f.compressed && (f.hasTimeOf(c) || !f.endsAt(c.evidence().Offset))
}

// fits reports whether a file has the content that a cursor was made in. One that is not read must have no more.
func fits(c *Cursor, f *entry) bool {
	return f.holds(c.evidence()) && (c.Role.isRead() || c.marksOnlyTheStart() || f.endsAt(c.Offset))
}

func (m *matching) isCopy(f *entry) bool { return f != m.live && f != m.held }

// isUntouched trusts the stamp only while the inode has not changed: a file may be rewritten, and given its old time.
func (m *matching) isUntouched(c *Cursor, f *entry) bool {
	switch {
	case f.stamp != c.Stamp || f == m.held || c.Role.isLive() != (f == m.live):
		return false
	case f == m.live:
		return c == m.current && m.inPlace
	case f.changed == c.Changed:
		return true
	case f.compressed && !c.evidence().isShort():
		return f.holds(c.evidence().start()) || f.fault() != nil
	}
	return f.holds(c.evidence()) || f.fault() != nil
}

// isOwnFile finds a file that has been renamed, or has grown. An inode alone proves nothing, as it may have been
// given to another file in the same tick of the clock, or been written over by rsync --inplace.
func (m *matching) isOwnFile(c *Cursor, f *entry) bool {
	switch {
	case !f.is(c) || f == m.held || f.compressed && !c.wasCompressed():
		return false
	case c.Role.isLive():
		return f != m.live && fits(c, f) && !m.isReplacedByLive(f)
	case f == m.live && m.sameLive:
		return false
	}
	isWrittenOver := !f.hasTimeOf(c) && (f.compressed || f.stamp.Size <= c.Stamp.Size || m.isElsewhereAsItWas(c))
	if c.isBlank() || !fits(c, f) || m.fitsLongerMark(c, f) {
		return false
	}
	return !isWrittenOver || !m.isCommon(c.evidence(), f)
}

// isElsewhereAsItWas reports whether a free copy of rotation's has a cursor's time, and just the content that it marks.
func (m *matching) isElsewhereAsItWas(c *Cursor) bool {
	return slices.ContainsFunc(m.copies, func(f *entry) bool {
		return m.decided[f] == nil && m.isMain(f) && m.hasSameTime(c, f) && f.endsAt(c.evidence().Offset)
	})
}

// isReplacedByLive reports whether a file is the backup that is left when the live file is replaced by a longer self.
func (m *matching) isReplacedByLive(f *entry) bool {
	return !f.isSerial() && m.live != nil && f.stamp.Size > 0 && f.isPrefixOf(m.live)
}

// hasSameTime finds a copy that gzip, rsync or cp -p has made anew.
func (m *matching) hasSameTime(c *Cursor, f *entry) bool {
	return m.mayBeRemade(c, f) && f.hasTimeOf(c) && fits(c, f) && !m.fitsLongerMark(c, f)
}

// isRemade finds a copy that has been made anew and given a new time, if its content leaves no doubt.
func (m *matching) isRemade(c *Cursor, f *entry) bool {
	if !m.mayBeRemade(c, f) || !fits(c, f) || m.fitsLongerMark(c, f) {
		return false
	}
	isTelling := !m.isCommon(c.evidence(), f)
	justPacked := f.compressed && !c.wasCompressed() && !c.remembered
	justUnpacked := !f.compressed && c.wasCompressed() && plainName(string(c.Path)) == f.path
	switch {
	case isTelling && (justPacked || justUnpacked):
		return true
	case f == m.live:
		return false
	case isTelling:
		isNewByName := f.isOrderedByName && !m.hasOnlyGrown() && m.followsLaterFile(c, f)
		return !isNewByName && !m.isOnlyHomeOfLive(c, f)
	}
	isFreshlyPacked := justPacked && !f.hasGivenTime()
	mayHaveMoved := m.hasMoved && !c.remembered
	return (isFreshlyPacked || c.Unread || mayHaveMoved) && !m.followsLaterFile(c, f)
}

// hasOnlyGrown reports whether the live file's own content shows that there has been no rotation.
func (m *matching) hasOnlyGrown() bool {
	return m.inPlace && !m.current.isBlank() && !m.live.isRewritten(m.current)
}

// hasSamePlace finds a copy whose content is common, now that it is known which files are new.
func (m *matching) hasSamePlace(c *Cursor, f *entry) bool {
	isSettled := m.current != nil && !slices.Contains(m.unpaired, m.current)
	return isSettled && !c.remembered && m.mayBeRemade(c, f) && fits(c, f) && !m.followsLaterFile(c, f)
}

// mayBeRemade lets a copy's cursor go back to the live name only if that has no cursor, as after gunzip.
func (m *matching) mayBeRemade(c *Cursor, f *entry) bool {
	isFreeLive := f == m.live && m.current == nil
	return !c.Role.isLive() && !c.isBlank() && (m.isCopy(f) || isFreeLive) && !m.isBeingUnpacked(f)
}

// isBeingUnpacked reports whether a file's compressed twin is still there, and has the cursor.
func (m *matching) isBeingUnpacked(f *entry) bool {
	return !f.compressed && slices.ContainsFunc(m.copies, func(twin *entry) bool {
		return twin.hasPlainTwin && m.decided[twin] != nil && plainName(twin.path) == f.path
	})
}

// isRemadeInSeries lets a cursor choose rotation's own copy before a backup.
func (m *matching) isRemadeInSeries(c *Cursor, f *entry) bool { return m.isMain(f) && m.isRemade(c, f) }

// isOnlyHomeOfLive reports whether a live file that was empty has been rotated, and can have gone to no other copy than this one.
func (m *matching) isOnlyHomeOfLive(c *Cursor, f *entry) bool {
	switch {
	case m.current == nil || !m.current.isBlank() || m.rotation != nil:
		return false
	case f.is(c) || m.hasMoved || !m.isCopySinceLastLook(m.current, f):
		return false
	case m.sameLive && m.inPlace && !m.live.isRewritten(m.current):
		return false
	case !m.sameLive && (!f.hasGivenTime() || m.live != nil && m.live.hasGivenTime()): // all has been copied anew
		return false
	}
	return !slices.ContainsFunc(m.copies, func(other *entry) bool {
		return other != f && m.decided[other] == nil && m.isCopySinceLastLook(m.current, other)
	})
}

func (m *matching) fitsLongerMark(c *Cursor, f *entry) bool {
	return slices.ContainsFunc(m.unpaired, func(other *Cursor) bool {
		return other.evidence().Offset > c.evidence().Offset && other.Role.isRead() && f.holds(other.evidence())
	})
}

// followsLaterFile reports whether a file comes after all the known ones of its series, and they are younger than
// the cursor's. Rotation keeps the order, so such a file is new.
func (m *matching) followsLaterFile(c *Cursor, f *entry) bool {
	patternOf := func(path string) string { return parseName(filepath.Base(path), nil).pattern }
	if !c.evidence().isShort() || !c.remembered && patternOf(string(c.Path)) != patternOf(f.path) {
		return false
	}
	isAfter := false
	for _, known := range slices.Backward(m.copies) {
		isAfter = isAfter || known == f
		if d := m.decided[known]; d != nil && d.cursor != nil && d.cursor.Role.isRead() && known.series() == f.series() {
			if isAfter || !d.cursor.Role.isLive() {
				return isAfter && m.isYounger(d.cursor, c)
			}
		}
	}
	return false
}

// isYounger goes by the order of the last scan where it can, since compression may give a file a new time.
func (m *matching) isYounger(c, than *Cursor) bool {
	if than.remembered {
		return c.Role.isLive() || c.Stamp.Modified > than.Stamp.Modified
	}
	for i := range m.cursors {
		if first := &m.cursors[i]; first == c || first == than {
			return first == than
		}
	}
	return false
}

// isCommon reports whether a mark is known to be held by several of the log's files, as a header is. The given files
// do not count, and nor do backups.
func (m *matching) isCommon(mark Mark, except ...*entry) bool {
	if !mark.isShort() {
		return false
	}
	owners := 0
	for i := range m.cursors {
		if c := &m.cursors[i]; c.Role.isRead() && c.evidence() == mark {
			owners++
		}
	}
	return owners > 1 || slices.ContainsFunc(m.files, func(f *entry) bool {
		hasCursor := m.decided[f] != nil && m.decided[f].cursor != nil
		isLogs := f == m.live || m.isMain(f) || f != m.held && hasCursor
		return isLogs && !slices.Contains(except, f) && !m.isRepeat(f) && f.holds(mark)
	})
}

func (m *matching) isCopySinceLastLook(c *Cursor, f *entry) bool {
	isEmptyBackup := !f.isSerial() && m.isCopy(f) && c.Role.isLive() && f.end(1).Offset == 0
	isTooOld := m.isUnchangedSinceStart(f) || c.isBlank() && m.wasWrittenBeforeStart(f)
	return c.Role.isLive() && m.isCopy(f) && !isEmptyBackup && f.wasWrittenSince(c) && !isTooOld && fits(c, f)
}

func (m *matching) isNewInSeries(c *Cursor, f *entry) bool {
	return f.isSerial() && m.isCopySinceLastLook(c, f)
}

// isCopyAtAnyTime is for a clock that has gone back.
func (m *matching) isCopyAtAnyTime(c *Cursor, f *entry) bool {
	return c.Role.isLive() && m.isCopy(f) && !c.isBlank() && fits(c, f) && !m.isCommon(c.evidence(), f)
}

// isStillLive accepts another file under the live name only if there is a sign that it continues the old one.
func (m *matching) isStillLive(c *Cursor, f *entry) bool {
	if !c.Role.isLive() || f != m.live || !f.holds(c.evidence()) {
		return false
	}
	isMirrored := f.hasGivenTime() || f.hasTimeOf(c) || m.hasMoved
	isTelling := !c.isBlank() && !c.Superseded && !m.isTitle(c, f) && !m.isCommon(c.evidence(), f)
	return f.is(c) || isMirrored || isTelling
}

func (m *matching) isHeldOpen(c *Cursor, f *entry) bool {
	return f == m.held && f.is(c) && fits(c, f)
}
