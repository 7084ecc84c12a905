package follow

import (
	"slices"
	"time"
)

// findOriginal is for a cursor that has claimed the first file of its pattern, which may be a mere backup.
func (m *matching) findOriginal() {
	c, live := m.current, m.liveName(m.current)
	dirs := m.places(live, searchDepth, c.Stamp.Modified)
	if f := m.findByInode(c, dirs); f != nil && m.reader.active[f.path] == nil {
		m.learn(f.path, live)
	}
	for _, f := range m.unknownKin(dirs, live, c.Stamp.Modified) {
		if _, extends, _ := m.rotated.isPrefixOf(f); extends && (isSurelyCopy(f, live) || m.isTelling(f, c)) {
			m.learn(f.path, live)
		}
		f.close()
	}
}

// mayHideRotation reports whether a live file that shows no rotation may have had one all the same: it is new to
// the reader, or was empty, or begins as it always does.
func (m *matching) mayHideRotation() bool {
	if m.current == nil || m.live == nil {
		return !m.placed && (m.replay || !m.first)
	}
	return m.live.stamp != m.current.Stamp && (m.inPlace || m.current.isBlank() && m.live.isBackdated())
}

// findCopies goes by names and times, since no cursor has lost its file.
func (m *matching) findCopies() error {
	c, depth, since := m.current, 0, int64(0)
	if c != nil {
		// A copy that was begun before the last poll may be truncated after this one.
		since = c.Stamp.Modified - int64(time.Minute)
		if c.isBlank() || time.Since(m.searched) > time.Second {
			depth, m.searched = searchDepth, time.Now()
		}
	}
	for _, f := range m.unknownKin(m.places(m.target, depth, since), m.target, since) {
		if f.loadHead() != nil {
			f.close()
			continue
		}
		isCopy, inDoubt := isSurelyCopy(f, m.target), false
		if c != nil {
			isCopy, inDoubt = m.judgeKin(f, isCopy)
		}
		f.close()
		if isCopy {
			m.learn(f.path, m.target)
		} else if inDoubt {
			const remedy = "if it is, give it as a source too; if it is another log, name it with --exclude; "
			if err := m.reader.gap(remedy, "%s: may be a rotated copy of %s, with unread lines", m.shown(f.path), m.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *matching) judgeKin(f *file, surelyCopy bool) (isCopy, inDoubt bool) {
	c := m.current
	if m.predatesSource(f) || m.isSourceInPlace(f) {
		return false, false
	}
	end, isPrefix, _ := f.isPrefixOf(m.live)
	holds, _ := f.hasMark(c.evidence())
	holds = holds && compareTimes(f.stamp.Modified, c.Stamp.Modified) >= 0
	if surelyCopy || isPrefix && end.Offset > markWindow {
		return holds || isPrefix && end.Offset > 0, false
	}
	// A copy is newer than the last poll, and older than the truncation.
	if !holds || f.birth != 0 && f.birth < c.Stamp.Modified || byTime(f, m.live) > 0 {
		return false, false
	}
	if isRewritten(m.live, c) && !wasTouched(m.live.info) || m.isTelling(f, c) && !c.isBlank() {
		return true, false
	}
	hasScheme := slices.ContainsFunc(m.copies, func(known *file) bool { return known.cursor != nil && known.cursor.Role == roleRotated })
	return false, !isPrefix && !hasScheme && m.reader.active[f.path] == nil
}
