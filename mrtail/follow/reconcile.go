package follow

import (
	"slices"
	"time"
)

// reconcile decides which file is which. It returns one decision for each file of the snapshot, and one for each
// cursor that has no file. It changes nothing, and knows only its arguments.
//
// The invariant is that unseen bytes are read or reported:
//
//   - A cursor takes only a file that holds its mark, and a longer mark chooses before a shorter one.
//   - A file is passed over only if content shows that it is a repeat, or if it is from before the first run.
//   - If the file that was being written is not found, that is a gap.
//
// Content is not always enough, since logs begin alike and some say the same every day. Inodes, times and names then
// choose among the files that content allows. The tests that the rules call are in pairing.go, repeats.go and strays.go.
func reconcile(cursors []Cursor, s *snapshot, now time.Time) []decision {
	m := newMatching(cursors, s, now)

	// Files that have been seen before keep their cursors.
	m.pair(untouched, m.isUntouched)
	m.pair(sameFile, m.isOwnFile)
	m.pair(sameTime, m.hasSameTime)
	m.pair(sameContent, m.isRemadeInSeries)
	m.pair(sameContent, m.isRemade)

	// Backups are set aside, so that the live file's cursor goes to the real thing.
	m.setRepeatsAside()

	// That cursor goes to the deleted file that is still open, or to the oldest new copy, or else stays.
	m.pair(heldOpen, m.isHeldOpen)
	m.pair(rotated, m.isNewInSeries)
	m.pair(rotated, m.isCopySinceLastLook)
	m.pair(rotated, m.isCopyAtAnyTime)
	m.pair(stillLive, m.isStillLive)
	m.pair(samePlace, m.hasSamePlace)

	decisions := make([]decision, 0, len(s.files))
	for _, f := range s.files {
		if m.decided[f] == nil {
			m.decided[f] = &decision{file: f, reason: m.judgeNewFile(f)}
		}
		decisions = append(decisions, *m.decided[f])
	}
	for _, f := range s.strays {
		decisions = append(decisions, m.judgeStray(f))
	}
	for _, c := range m.unpaired {
		if !c.remembered {
			decisions = append(decisions, decision{cursor: c, reason: m.judgeLostCursor(c)})
		}
	}
	return decisions
}

// judgeNewFile is for a file that has no cursor, and repeats no other.
func (m *matching) judgeNewFile(f *entry) reason {
	switch {
	case f == m.held:
		return deleted
	case m.isFirstRun && (f == m.live || f.isNamed):
		return firstRun
	case f == m.live:
		return unseen
	case f.fault() != nil && slices.ContainsFunc(m.unpaired, (*Cursor).mayHaveMore): // it may be that cursor's
		return unreadable
	case m.isHistory(f):
		return history
	case m.mayBeForgotten(f):
		return forgotten
	case f.fault() != nil && m.replacesFinishedCopy(f):
		return packedAway
	case f.fault() != nil && f.end(1).Offset == 0:
		return unreadable
	}
	return unseen
}

// judgeLostCursor is for a cursor whose file has not been found.
func (m *matching) judgeLostCursor(c *Cursor) reason {
	mayComeBack := !m.isNameTaken() && (c.Role.isLive() || len(m.files) == 0)
	hasLastLine := c.Unfinished.Text != ""
	switch {
	case m.excludes(string(c.Path)):
		return excluded
	case mayComeBack && (!c.Unread || hasLastLine && !m.isGlob):
		return missing
	case hasLastLine && mayComeBack:
		return missingMidLine
	case hasLastLine && !c.Role.isLive():
		return agedOutMidLine
	case c.Unread:
		return goneUnread
	case c != m.current && m.wasOverwrittenAlone(c):
		return truncated
	case c != m.current, c.Role == roleRenamed && !m.sameLive:
		return agedOut
	case c.Superseded:
		return nameGoesRound
	case m.hasFreshCopy():
		return copiedFirst
	case m.sameLive:
		return truncated
	}
	return gone
}
