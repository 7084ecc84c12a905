package follow

import (
	"path/filepath"
	"slices"
	"time"
)

// isHistory reports whether a copy is from before its source was first followed, and the user has not named it.
func (m *matching) isHistory(f *entry) bool {
	switch {
	case f.isNamed, m.isReplay, !m.isCopy(f):
		return false
	case m.isFirstRun:
		return true
	case m.isNew:
		return f.stamp.settledAt().UnixNano() < m.since
	case m.followsRotation(f):
		return false
	}
	return m.wasWrittenBeforeStart(f) || f.stamp.Modified <= m.horizon && !m.isFuture(m.horizon)
}

// wasWrittenBeforeStart reports whether a file was made here, and had its last line, before the first poll.
func (m *matching) wasWrittenBeforeStart(f *entry) bool {
	// rsync --inplace keeps a file's birth, and gives it a time that may be from before the last transfer.
	isWrittenOver := slices.ContainsFunc(m.cursors, func(c Cursor) bool { return f.is(&c) && !f.hasTimeOf(&c) })
	return f.birth != 0 && max(f.birth, f.stamp.Modified) < m.since && !m.isFuture(m.since) && !isWrittenOver
}

// isUnchangedSinceStart reports whether a file was there as it is before the first poll, so that no rotation has made it.
func (m *matching) isUnchangedSinceStart(f *entry) bool {
	return f.changed < m.since && !m.isFuture(m.since)
}

// isFuture reports whether the clock has gone back behind a time.
func (m *matching) isFuture(fileTime int64) bool {
	return time.Unix(0, fileTime).Sub(m.now) > time.Minute
}

// followsRotation reports whether a file's name is later than that of the copy just made, whatever the clock has done.
func (m *matching) followsRotation(f *entry) bool {
	if m.rotation == nil || m.rotation.series() != f.series() {
		return false
	}
	order := compareSerials(f.serial, m.rotation.serial)
	if isChronological(f.serial) {
		return order > 0
	}
	isUsualElsewhere := slices.Contains(usualBases(filepath.Base(f.path)), filepath.Base(string(m.current.Path))) // as under olddir
	return (f.usual || isUsualElsewhere) && order < 0
}

// mayBeForgotten reports whether a copy may have been read so long ago that its mark is no longer remembered.
func (m *matching) mayBeForgotten(f *entry) bool {
	written := f.stamp.Modified
	return written <= m.forgotten && m.now.Sub(time.Unix(0, written)) > forgetAfter && !m.followsRotation(f)
}

// replacesFinishedCopy reports whether a file has the name or time of a lost copy that was read to its end.
func (m *matching) replacesFinishedCopy(f *entry) bool {
	return slices.ContainsFunc(m.unpaired, func(c *Cursor) bool {
		return !c.mayHaveMore() && !c.remembered && (string(c.Path) == plainName(f.path) || f.hasTimeOf(c))
	})
}

// isNameTaken reports whether the source has had another live file since the last look.
func (m *matching) isNameTaken() bool {
	return m.live != nil || slices.ContainsFunc(m.copies, func(f *entry) bool { return m.decided[f].reason == unseen && !f.isNamed })
}

// wasOverwrittenAlone reports whether a named copy has been written over with new lines, though nothing has been
// rotated. It is then a log of its own, such as app.log.4321 beside app.log.
func (m *matching) wasOverwrittenAlone(c *Cursor) bool {
	isRotated := m.current == nil || m.rotation != nil || slices.Contains(m.unpaired, m.current)
	return !isRotated && c.Role == roleRotated && !c.isBlank() && slices.ContainsFunc(m.copies, func(f *entry) bool {
		mayBeLog := f.isNamed && !f.compressed && f.series() != m.scheme
		return mayBeLog && f.is(c) && f.path == string(c.Path) && f.stamp.Size > 0 && m.decided[f].reason == unseen
	})
}

// hasFreshCopy reports whether the lines of the lost live file have gone into a copy that has another cursor.
// Either that cursor fits it too, or a poll fell between copytruncate's copy and its truncation.
func (m *matching) hasFreshCopy() bool {
	return slices.ContainsFunc(m.copies, func(f *entry) bool {
		d := m.decided[f]
		switch {
		case !f.isSerial() || d == nil:
			return false
		case d.cursor == nil || d.cursor.Role != roleCopy:
			mayBeWrittenOver := d.reason != sameFile || f.compressed || d.cursor.evidence() == m.current.evidence()
			return d.reason != untouched && mayBeWrittenOver && f.wasWrittenSince(m.current) && f.holds(m.current.evidence())
		}
		// A backup of a file that was then moved away stays where it is, and is the last of its series.
		wasTruncated := m.sameLive || string(d.cursor.Path) != f.path || !m.isNewestOfSeries(f)
		isRotations := m.scheme == "" || m.scheme == f.series()
		isOfThisFile := d.cursor.Mark == m.current.Mark || !m.isCommon(d.cursor.Mark)
		return wasTruncated && isRotations && isOfThisFile && f.stamp.Modified >= m.current.Stamp.Modified-int64(copyTime)
	})
}
