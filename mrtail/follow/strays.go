package follow

import (
	"path/filepath"
	"slices"
	"strings"
)

// judgeStray decides whether a file that has none of the source's known names is one of its copies.
// The reader's own earlier output holds the mark too, and so may another log that begins alike.
func (m *matching) judgeStray(f *entry) decision {
	for i := range m.cursors {
		c := &m.cursors[i]
		switch {
		case c.remembered && !m.isBack, m.hasOwnFile(c):
		case f.is(c) && (!f.compressed || c.wasCompressed()) && fits(c, f):
			return decision{reason: movedHere, file: f, cursor: c}
		case m.isCopiedTo(c, f):
			return decision{reason: copiedHere, file: f, cursor: c}
		}
	}
	why := unrelated
	switch {
	case f.isUnread && (f.extendsName || f.isBackup) && m.repeatsAny(f):
		why = backup
	case (m.isNew || m.isBack) && f.kinship == certainKin, m.isBeingCopiedTo(f), m.isNextRotation(f), m.isBeingCopiedFrom(f):
		why = copiedHere
	case m.mayHideRotation(f), m.mayBeSkippedRotation(f):
		why = mayBeCopy
	}
	return decision{reason: why, file: f}
}

// hasOwnFile reports whether a cursor has a file that no stray could better. The live file may have been truncated.
func (m *matching) hasOwnFile(c *Cursor) bool {
	if !c.Role.isLive() {
		return !slices.Contains(m.unpaired, c)
	}
	return m.rotation != nil && m.rotation != m.held && m.rotation.is(c)
}

func (m *matching) isCopiedTo(c *Cursor, f *entry) bool {
	wasThere := plainName(f.path) == plainName(string(c.Path)) && !m.hasMoved
	isNeedless := !c.mayHaveMore() && (c.isBlank() || !f.compressed)
	switch {
	case wasThere:
		return !c.isBlank() && fits(c, f)
	case !f.wasWrittenSince(c), m.isUnchangedSinceStart(f), isNeedless, !fits(c, f):
		return false
	case f.kinship == certainKin:
		return true
	case m.rotation != nil && (m.rotation.series() == m.scheme || f.kinship == unlikelyKin && m.rotation != m.held):
		return false // the cursor has a likelier file
	case c.isBlank() || m.isTitle(c, f) || m.inPlace && !m.live.isRewritten(c):
		return false
	case m.live == nil && !f.hasTimeOf(c) && c.evidence().Offset <= markWindow:
		return false // a deleted file is no gap, and each of many short logs may say the same
	case m.isCommon(c.evidence(), m.rotation):
		isNewKin := f.kinship == possibleKin && isBornSince(f, c)
		return isNewKin && !m.hasScheme() && (m.sameLive || f.compressed)
	}
	return f.kinship != noKin || isPackedOriginal(f, c)
}

func isBornSince(f *entry, c *Cursor) bool { return f.birth == 0 || f.birth >= c.Stamp.Modified }

// isTitle reports whether a cursor's mark covers no more than the lines that the user says every file starts with.
func (m *matching) isTitle(c *Cursor, f *entry) bool {
	return m.titleLines > 0 && c.evidence().isShort() && f.lines(c.evidence().Offset) <= m.titleLines
}

func (m *matching) repeatsAny(f *entry) bool {
	return f.end(1).Offset > 0 && slices.ContainsFunc(m.files, f.isPrefixOf)
}

// isBeingCopiedTo finds copytruncate's copy before the truncation, after which the cursor may be beyond its end.
func (m *matching) isBeingCopiedTo(f *entry) bool {
	isTelling := f.kinship == certainKin || f.kinship == possibleKin && !f.isSource && f.end(uniqueLength).Offset == uniqueLength
	return m.inPlace && isTelling && !m.isUnchangedSinceStart(f) && f.end(1).Offset > 0 && f.isPrefixOf(m.live)
}

// isBeingCopiedFrom finds a file that has a passing name, such as renamecopy's .tmp, by a copy that repeats it.
func (m *matching) isBeingCopiedFrom(f *entry) bool {
	return f.extendsName && m.rotation != nil && slices.ContainsFunc(m.copies, func(copied *entry) bool {
		return m.decided[copied].reason == unseen && copied.end(1).Offset > 0 && copied.isPrefixOf(f) && !m.isCommon(copied.end(uniqueLength), copied)
	})
}

// mayBeUnreadCopy reports whether a stray is new, and has lines that nothing else will read.
func (m *matching) mayBeUnreadCopy(f *entry) bool {
	return m.current != nil && !f.isSource && isBornSince(f, m.current) && f.wasWrittenSince(m.current) &&
		!m.isUnchangedSinceStart(f) && f.end(1).Offset > 0 && !m.repeatsAny(f)
}

// mayHideRotation is for a live file that shows no truncation, as it was empty or begins as it always does.
// That matters only until it is known where its copies go.
func (m *matching) mayHideRotation(f *entry) bool {
	mayBeTruncated := m.inPlace && compareTimes(f.stamp.Modified, m.live.stamp.Modified) <= 0
	isReplaced := m.current != nil && !m.sameLive && !slices.Contains(m.unpaired, m.current)
	mayBeMirrored := isReplaced && (m.rotation == nil || m.rotation == m.held)
	if !mayBeTruncated && !mayBeMirrored {
		return false
	}
	return f.kinship >= possibleKin && !m.hasScheme() && m.mayBeUnreadCopy(f) && f.holds(m.current.evidence())
}

// hasScheme reports whether it is known where the source's copies go.
func (m *matching) hasScheme() bool {
	return m.scheme != "" || slices.ContainsFunc(m.copies, func(f *entry) bool {
		c := m.decided[f].cursor
		return c != nil && c.Role == roleRotated && f.isSerial()
	})
}

// mayBeSkippedRotation is for a live file that has been given a name that does not show the names of those after it.
func (m *matching) mayBeSkippedRotation(f *entry) bool {
	r := m.rotation
	if r == nil || r == m.held || r.usual || filepath.Dir(f.path) != filepath.Dir(r.path) {
		return false
	}
	name, live := filepath.Base(f.path), filepath.Base(string(m.current.Path))
	isPassingName := r.isSerial() && !strings.ContainsAny(strings.TrimPrefix(name, live), "0123456789")
	return (f.extendsName && !isPassingName || looksLike(name, r.path, live)) && m.mayBeUnreadCopy(f)
}

// isNextRotation finds a file of a glob that has had the live name since the last look. It would be read as a source
// of its own, but then once more when it has been given the name of a copy.
func (m *matching) isNextRotation(f *entry) bool {
	return m.rotation != nil && !m.sameLive && f.isUnread && f.extendsName && isBornSince(f, m.current)
}
