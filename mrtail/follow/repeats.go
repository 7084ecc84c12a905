package follow

import (
	"slices"
	"strings"
	"time"
)

// copyTime is how long copytruncate may take from the end of its copy to the truncation.
const copyTime = time.Minute

// setRepeatsAside finds the files with no cursor that have nothing but the start of another. It begins with the
// newest, so that of several backups each is compared with the original.
func (m *matching) setRepeatsAside() {
	if m.held != nil {
		m.setAsideIfRepeat(m.held)
	}
	for _, f := range slices.Backward(m.files) {
		m.setAsideIfRepeat(f)
	}
}

func (m *matching) setAsideIfRepeat(f *entry) {
	isTaken := m.decided[f] != nil || f == m.live && m.current != nil
	if isTaken || f.stamp.Size == 0 || m.isNew && m.isHistory(f) || m.isAwaited(f) {
		return
	}
	for _, original := range slices.Backward(m.files) {
		if m.mayBeOriginal(original, f) && f.end(1).Offset > 0 && f.isPrefixOf(original) && m.wasCopiedFrom(f, original) {
			m.decided[f] = &decision{reason: repeat, file: f, original: original}
			return
		}
	}
}

// isAwaited reports whether a copy has just what was seen, but not read, in a live file that has since been rotated.
func (m *matching) isAwaited(f *entry) bool {
	c := m.current
	return c != nil && c.Unread && !m.inPlace && m.rotation == nil && m.isMain(f) && m.isCopySinceLastLook(c, f) && f.endsAt(c.evidence().Offset) &&
		m.isCommon(c.evidence(), f)
}

// mayBeOriginal lets the live file repeat only what it is being unpacked from.
func (m *matching) mayBeOriginal(original, f *entry) bool {
	switch {
	case original == f:
		return false
	case m.isRepeat(original):
		return m.decided[original].cursor != nil && plainName(original.path) == f.path
	case original == m.held:
		return slices.ContainsFunc(m.unpaired, func(c *Cursor) bool { return m.isHeldOpen(c, original) })
	case f == m.live:
		return plainName(original.path) == f.path
	}
	return true
}

func (m *matching) isRepeat(f *entry) bool {
	d := m.decided[f]
	return d != nil && (d.reason == repeat || d.cursor != nil && !d.cursor.Role.isRead())
}

// wasCopiedFrom is for a file that has nothing but the start of another. One that rotation has made is new all the
// same if the log has merely said the same again.
func (m *matching) wasCopiedFrom(f, original *entry) bool {
	end := f.end(unknownSize)
	isWhole := original.endsAt(end.Offset)
	isEarlier := !m.isMain(original) || slices.Index(m.files, f) < slices.Index(m.files, original)
	areCopies := m.isCopy(f) && m.isCopy(original)
	hasPassingName := areCopies && !original.isSerial() && (m.decided[original] != nil || !isWhole)
	switch {
	case f == m.held && original == m.live:
		return original.hasGivenTime() || !m.isCommon(end, f, original)
	case hasPassingName && (m.isNewestOfSeries(f) || !m.isCommon(end, f, original)):
		return true
	case !m.isMain(f), plainName(original.path) == plainName(f.path):
		return true
	case !isWhole && (!end.isShort() || f.lines(end.Offset) == 0):
		return true
	case m.wasFinishedBefore(f, original):
		return false
	case original == m.live:
		return m.wasCopiedFromLive(f, end, isWhole)
	case isWhole:
		age := compareTimes(f.stamp.Modified, original.stamp.Modified)
		if !m.isMain(original) {
			return m.decided[original] != nil && !m.isCommon(end, f, original)
		}
		wasLastBackup := age > 0 && isEarlier && original == m.rotation && original.is(m.current)
		return age == 0 || wasLastBackup
	}
	return isEarlier && !m.isCommon(end, f, original)
}

// wasFinishedBefore reports whether a file had its last line before another was made. Only a file that was written
// here, as the live one, tells when that was.
func (m *matching) wasFinishedBefore(f, other *entry) bool {
	wasLive := other == m.live || other == m.rotation && other.is(m.current)
	wasSeenEarlier := other == m.live && m.sameLive && f.wasWrittenSince(m.current) // as a mirror's is, whatever its birth
	return wasLive && !wasSeenEarlier && !other.hasGivenTime() && f.stamp.Modified < other.birth
}

func (m *matching) wasCopiedFromLive(f *entry, end Mark, isWhole bool) bool {
	packedLater := f.compressed && !f.hasGivenTime() && !m.sameLive
	if isWhole { // a live file that has been written to since, and has not grown, was truncated first
		return !packedLater && (m.live.stamp.Modified <= f.stamp.Modified || m.sameLive && !end.isShort())
	}
	mayBeUnderWay := !f.compressed && !m.live.hasGivenTime() && m.isNewestOfSeries(f)
	if !mayBeUnderWay {
		return !m.isCommon(end, f, m.live)
	}
	isLongFinished := m.now.Sub(time.Unix(0, f.stamp.Modified)) > copyTime
	return !isLongFinished || end.Offset >= markWindow || !m.isCommon(end, f, m.live)
}

func (m *matching) isNewestOfSeries(f *entry) bool {
	return !slices.ContainsFunc(m.copies[slices.Index(m.copies, f)+1:], func(later *entry) bool {
		isLater := later.isOrderedByName || later.stamp.Modified > f.stamp.Modified
		return isLater && later.series() == f.series() && !m.isRepeat(later)
	})
}

// isMain reports whether a file is a copy of the series that rotation makes. The others are taken for backups.
func (m *matching) isMain(f *entry) bool {
	return m.isCopy(f) && f.isSerial() && f.series() == m.mainSeries
}

// findMainSeries prefers the series that the live file was renamed to, then the last one, a compressed one, then a counted one.
func (m *matching) findMainSeries() (series string) {
	best := -1
	for _, f := range m.copies {
		rank := 0
		for _, sign := range []bool{f.isSerial(), m.current != nil && f.is(m.current), f.series() == m.scheme, f.compressed, strings.Contains(f.pattern, anyCounter)} {
			rank *= 2
			if sign {
				rank++
			}
		}
		if rank >= best {
			best, series = rank, f.series()
		}
	}
	return series
}
