package follow

import (
	"cmp"
	"slices"
)

// place carries out reconcile's decisions: it gives each file of the survey its cursor, and makes those the family's.
func (f *family) place(s *survey) error {
	if err := f.adopt(s); err != nil {
		return err
	}
	f.settleFirst(s)
	sc := f.takeSnapshot(s)
	decisions, err := sc.decide()
	if err != nil {
		return err
	}
	if f.reader.explains {
		f.explain(decisions)
	}
	if err := f.adoptStrays(sc, decisions); err != nil {
		return err
	}
	// A rotation that fell into the survey may have misled reconcile.
	isRoutine := !slices.ContainsFunc(decisions, func(d decision) bool { return !f.isRoutine(d, sc) })
	if !isRoutine {
		if err := f.confirm(s, decisions); err != nil {
			return err
		}
	}
	if err := f.reportGaps(decisions); err != nil {
		return err
	}
	for _, d := range decisions {
		isOnlyHeld := d.file == sc.snapshot.held && d.cursor == nil
		if d.file != nil && d.action != ignore && d.reason != mayBeCopy && !isOnlyHeld {
			if err := f.giveCursor(sc, d); err != nil {
				return err
			}
		}
	}
	if !isRoutine {
		if err := f.confirm(s, decisions); err != nil {
			return err
		}
	}
	return f.storeCursors(sc, decisions)
}

// settleFirst tells a name that a glob of the shell's has just found, which is a file that appeared later, from a
// source that the user adds.
func (f *family) settleFirst(s *survey) {
	if r := f.reader; !f.placed && !f.operand.isGlob && !r.firstRun && s.live != nil {
		f.first = f.first && cmp.Or(s.live.birth, s.live.stamp.Modified) < r.position.Since.UnixNano()
	}
}

// isRoutine reports whether a decision holds even if the listing has missed a file that was being renamed.
// Only a mark in the live file shows that none came between.
func (f *family) isRoutine(d decision, sc *scan) bool {
	switch live := sc.snapshot.live; {
	case d.file == nil:
		return false
	case d.file != live:
		return d.reason == untouched || d.reason == unrelated
	case d.cursor == nil:
		return len(f.Cursors) == 0
	default:
		return d.action == resume && live.is(d.cursor) && !d.cursor.isBlank() && !live.isRewritten(d.cursor)
	}
}

// giveCursor changes nothing that is stored, since the scan may yet fail.
func (f *family) giveCursor(sc *scan, d decision) (err error) {
	target := probeOf(d.file).file
	defer sc.closeCopy(target)
	target.wasEmpty = d.file.stamp.Size == 0 && target != sc.survey.live && target != sc.survey.held
	if err := target.checkStillEmpty(); err != nil {
		return err
	}
	var c Cursor
	switch {
	case d.cursor != nil:
		c = *d.cursor
	case d.reason == repeat:
		c.Mark = d.file.end(unknownSize)
		c.Role = roleSkipped
		target.original = probeOf(d.original).file
		if d.original == sc.snapshot.live {
			c.Role = roleCopy
		}
	case d.action == passOver:
		c, err = passedOver(target)
	case d.reason == unreadable:
		c = Cursor{Stamp: target.stamp} // it is looked at again only if it changes
	case f.reader.Period != nil && (d.reason == firstRun || d.reason == unseen && sc.isReplay):
		c, err = f.startInPeriod(sc, target)
	case d.reason == firstRun:
		if err = target.open(); err == nil {
			c, err = f.startIn(&target.content, target.compressed)
		}
	}
	if isFileFault(err) && target != sc.survey.live {
		c, err = Cursor{Stamp: target.stamp}, f.reader.unreadable(err)
	}
	target.cursor = &c
	if err != nil {
		return err
	}
	if target == sc.survey.held {
		sc.nameless = target
	}
	return lookAhead(target)
}

// passedOver returns the cursor of an old copy, without decompressing much of it. It need not be readable.
// A writer may still be at work on it, so what is added to it is read.
func passedOver(f *file) (c Cursor, err error) {
	limit := int64(unknownSize)
	err = f.open()
	if f.compressed {
		limit = uniqueLength
	}
	if err == nil {
		c.Mark, err = f.endMark(limit)
	}
	if isFileFault(err) {
		c.Mark, err = Mark{}, nil
	}
	if c.Offset == limit {
		c.Role = roleSkipped
	}
	c.Stamp, c.Birth, c.Compressed = f.stamp, f.birth, f.compressed
	return c, err
}

// lookAhead gives a cursor at offset 0 something to know its file by, in case it stays there.
func lookAhead(f *file) error {
	c := f.cursor
	if c.Offset > 0 || f.stamp.Size == 0 || !c.Role.isRead() || c.Stamp == f.stamp {
		return nil
	}
	err := f.reopen()
	ahead := f.probe
	if err == nil && f.size == unknownSize {
		ahead, err = f.endMark(uniqueLength)
	}
	if err != nil && !isUnreadable(err) {
		return err
	}
	c.Ahead = ahead
	c.Unfinished = Unfinished{}
	c.Unread = c.Unread || ahead.Offset > 0 || err != nil
	return nil
}
