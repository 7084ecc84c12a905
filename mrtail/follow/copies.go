package follow

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// setCopiesAside finds the copies of a live file that has not been truncated: copytruncate is still at work,
// or they are backups.
func (m *matching) setCopiesAside() error {
	if m.live == nil {
		return nil
	}
	superseded := map[string]bool{} // the patterns with a later copy of other lines
	for _, f := range slices.Backward(m.copies) {
		if f.cursor != nil || f.fault != nil || superseded[f.pattern] || !m.placed && f.compressed {
			continue
		}
		end, isCopy, err := m.isCopyOfLive(f)
		switch {
		case err != nil:
			if err := m.noteFault(f, err); err != nil {
				return err
			}
		case isCopy:
			f.cursor = &Cursor{Mark: end, Role: roleCopy}
		case !f.compressed || len(f.head) > 0:
			superseded[f.pattern] = true
		}
		m.closeCopy(m.survey, f)
	}
	return nil
}

func (m *matching) isCopyOfLive(f *file) (end Mark, isCopy bool, err error) {
	if err := f.loadHead(); err != nil {
		return end, false, err
	}
	wasBefore := f.birth <= m.live.birth && (m.placed || f.birth != 0) || f.stamp.Modified < m.live.birth
	if !m.sameLive && (f.compressed || wasBefore) {
		return end, false, nil
	}
	end, isPrefix, err := f.isPrefixOf(m.live)
	if !isPrefix || end.Offset == 0 {
		return end, isPrefix && !f.compressed, err
	}
	if m.live.stamp.Modified <= f.stamp.Modified || m.sameLive && m.live.stamp == m.current.Stamp {
		return end, true, nil
	}
	// The live file has been written since. It was truncated first if that did not make it grow, or if a short
	// copy is long since finished, in a pattern that copytruncate is known to use.
	truncated := end.Offset == m.live.size || end.Offset < markWindow && f.compressed ||
		end.Offset < uniqueLength && f.stamp.age() > time.Minute && m.sameLive && m.wasRotatedTo(f.pattern)
	return end, !truncated, nil
}

// wasRotatedTo reports whether a file of a pattern has been the live file, or has taken its lines.
func (m *matching) wasRotatedTo(pattern string) bool {
	return slices.ContainsFunc(m.copies, func(f *file) bool {
		return f.pattern == pattern && f.cursor != nil && f.cursor.Role == roleRotated
	})
}

// setBackupsAside finds the files that repeat the start of another copy. Within one pattern that is no sign,
// since a log may say the same every day, unless the one was made while the other was live.
func (m *matching) setBackupsAside() error {
	for _, f := range m.copies {
		if f.cursor != nil || f.fault != nil || !m.placed && m.predatesRun(f) {
			continue
		}
		for _, original := range m.copies {
			if original == f || original.fault != nil || original.cursor != nil && original.cursor.Role == roleCopy || original.isBackup {
				continue
			}
			end, isBackup, err := m.isBackupOf(f, original)
			if original.cursor == nil || !original.cursor.mayHaveMore() {
				original.close()
			}
			if err != nil && !isFileFault(err) { // a lasting fault shows when that file is read
				return err
			}
			if isBackup {
				f.cursor, f.isBackup = &Cursor{Mark: end, Role: roleSkipped}, true
				break
			}
		}
		f.close()
	}
	return nil
}

func (m *matching) isBackupOf(f, original *file) (end Mark, isBackup bool, err error) {
	if f.pattern == original.pattern {
		if original.cursor != m.current || m.current == nil || !original.is(m.current) {
			return end, false, nil
		}
		overlaps := m.current.Birth != 0 && f.stamp.Modified > m.current.Birth && byTime(f, original) < 0
		isEarlier := isChronological(f.serial) && compareSerials(f.serial, original.serial) < 0
		if err := f.loadHead(); err != nil || !isEarlier && (!overlaps || !f.hasOwnTime()) {
			return end, false, err
		}
	} else if original.cursor != nil && !original.cursor.Role.isLive() && slices.ContainsFunc(m.cursors, func(c *Cursor) bool {
		fits, _ := f.fits(c)
		return fits && c.Role.isLive() && !c.isBlank() && !m.inPlace
	}) {
		return end, false, nil // the live file's cursor has no better one
	}
	end, isBackup, err = f.isPrefixOf(original)
	return end, isBackup && end.Offset > 0 && (m.rank(f) <= m.rank(original) || !m.beginsLikeOthers(f)), err
}

// rank is higher for the pattern that is more likely to be the rotation's own, and not that of backups.
func (m *matching) rank(f *file) (rank int) {
	for _, sign := range []bool{m.rotated != nil && m.rotated.pattern == f.pattern, f.compressed, strings.Contains(f.pattern, anyCounter)} {
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}

// beginsLikeOthers reports whether a file's head is also that of the live file or another of its pattern.
func (m *matching) beginsLikeOthers(f *file) bool {
	return slices.ContainsFunc(m.all(), func(other *file) bool {
		if other == f || other != m.live && other.pattern != f.pattern {
			return false
		}
		defer m.closeCopy(m.survey, other)
		return other.loadHead() == nil && bytes.HasPrefix(other.head, f.head)
	})
}
