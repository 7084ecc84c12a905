package follow

import (
	"slices"
	"time"
)

// isOld reports whether a copy with no cursor has only lines that have been dealt with, or were never wanted.
// It is a copy that has been restored, or one whose pattern or directory was not known before.
func (m *matching) isOld(f *file) bool {
	if !m.placed {
		return m.predatesRun(f)
	}
	defer m.closeCopy(m.survey, f)
	unreadable := isFileFault(f.open()) // it is then judged without its birth
	age := compareTimes(f.stamp.Modified, m.horizon())
	oldByTime := age < 0 || age == 0 && f.isBackdated()
	unrotated := m.rotated == nil && m.inPlace && !m.current.isBlank()
	known, isBefore := m.neighbour(f)
	switch dated := isChronological(f.serial); {
	case known != nil && known == m.rotated && m.followsByName(f, dated):
		return false // whatever the clock has done
	case known != nil && isBefore:
		if !oldByTime && m.wasCopiedFirst(f) {
			return false
		}
		if _, repeats, _ := f.isPrefixOf(known); repeats {
			return true
		}
		return age <= 0 || unrotated || f.compressed && !known.compressed || dated && !onSameDay(f.serial, known.serial) || m.predatesSource(f)
	case unreadable:
		// It may be a copy that was read to its end, and then packed.
		return oldByTime || slices.ContainsFunc(m.Cursors, func(c Cursor) bool { return !c.mayHaveMore() && string(c.Path) == plainName(f.path) })
	case known == nil && unrotated && f.birth != 0 && !f.isBackdated():
		return true // only a transfer from another host brings a copy later than its successor
	}
	return oldByTime || !f.usual && m.predatesSource(f)
}

// followsByName reports whether a file's name is later than that of the copy that has just been made of the live file.
func (m *matching) followsByName(f *file, dated bool) bool {
	order := compareSerials(f.serial, m.rotated.serial)
	return dated && order > 0 || f.usual && !dated && order < 0
}

// neighbour returns the newest copy of a file's series that has been read, and whether the file comes before it.
func (m *matching) neighbour(f *file) (known *file, isBefore bool) {
	isBefore = true
	for _, other := range slices.Backward(m.copies) {
		if other == f {
			isBefore = false
		} else if c := other.cursor; c != nil && c.Role.isRead() && other.series() == f.series() && (known == nil || other == m.rotated) {
			known = other
			if m.rotated == nil || other == m.rotated || m.rotated.series() != f.series() {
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
	return m.placed && len(f.head) > 0 && known != nil && isBefore && !isChronological(f.serial) && byTime(f, known) != 0 &&
		!m.wasCopiedFirst(f) && (known != m.rotated || !m.followsByName(f, false))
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
	m.Horizon = horizon
	if !m.placed {
		m.Since = m.reader.pollStart.UnixNano()
	}
}
