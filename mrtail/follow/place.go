package follow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mrtools/internal/sealed"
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
		if d.file != nil && d.action != ignore && d.reason != mayBeCopy && (d.file != sc.snapshot.held || d.cursor != nil) {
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
	var c Cursor
	switch {
	case d.cursor != nil:
		c = *d.cursor
	case d.reason == repeat:
		c.Mark, c.Role, target.original = d.file.end(unknownSize), roleSkipped, probeOf(d.original).file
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
	if target.cursor = &c; err != nil {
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
	c.Ahead, c.Unfinished, c.Unread = ahead, Unfinished{}, c.Unread || ahead.Offset > 0 || err != nil
	return nil
}

// storeCursors puts the cursors in the order of their files, after those that wait for theirs.
func (f *family) storeCursors(sc *scan, decisions []decision) error {
	r, s := f.reader, sc.survey
	for _, d := range decisions {
		if d.reason == missingMidLine || d.reason == agedOutMidLine {
			if err := f.finishLost(d.cursor); err != nil {
				return err
			}
		}
	}
	cursors := make([]Cursor, 0, len(decisions))
	for _, d := range decisions {
		switch {
		case d.action == keep:
			cursors = append(cursors, *d.cursor)
		case d.file == nil:
			r.gone.add(f.Source, *d.cursor)
			f.Forgotten = max(f.Forgotten, d.cursor.Stamp.Modified)
		case d.cursor != nil && d.cursor.remembered:
			r.gone.remove(f.Source, *d.cursor)
		}
		f.warnOfDoubt(d)
	}
	current := lastLive(sc.cursors)
	f.noteScheme(sc, current, decisions)
	staysLive := slices.ContainsFunc(decisions, func(d decision) bool { return d.cursor == current && d.file != nil && d.file == sc.snapshot.live })
	files := s.all()
	for _, found := range files {
		c := f.updated(*found.cursor, found, found == s.live, staysLive || found.original != nil)
		cursors = append(cursors, c)
		found.cursor = &cursors[len(cursors)-1]
		r.byInode[found.stamp.Inode] = f.Source
	}
	if !f.placed {
		f.noteStart(sc, decisions)
	}
	f.prunePatterns()
	f.Cursors, f.placed, f.learned, f.isBack = cursors, true, false, false
	if len(files) > 0 || s.twin {
		f.Missing = time.Time{}
	} else if f.Missing.IsZero() {
		f.Missing = r.pollStart.UTC()
	}
	return nil
}

// updated returns a cursor with its file's role, name and stamp.
func (f *family) updated(c Cursor, found *file, isLive, copiesLive bool) Cursor {
	wasRead := c.Role.isRead()
	switch {
	case isLive && found.original == nil:
		if c.Role != roleRenamed {
			c.Role = roleLive
		}
	case wasRead:
		c.Role = roleRotated
	case !copiesLive:
		c.Role = roleSkipped
	}
	c.Path, c.Changed, c.remembered = sealed.Text(found.path), 0, false
	if !isLive && f.reader.pollStart.After(settledAt(found.changedAt)) {
		c.Changed = found.changedAt
	}
	if c.Stamp != found.stamp {
		c.Stamp, c.Birth, c.Compressed, c.Superseded = found.stamp, found.birth, found.compressed, false
		if wasRead {
			c.Stamp.Size = -1 // until the file has been read
		}
	}
	return c
}

// noteStart records where history ends.
func (f *family) noteStart(sc *scan, decisions []decision) {
	f.Since = f.operand.since.UnixNano()
	if f.first {
		f.Since = f.reader.pollStart.UnixNano()
	}
	for _, d := range decisions {
		if d.reason == history || d.reason == firstRun && !sc.isReplay {
			f.Horizon = max(f.Horizon, d.file.stamp.Modified)
		}
	}
}

// noteScheme remembers where the live file's lines have gone, which tells rotation from backups.
func (f *family) noteScheme(sc *scan, current *Cursor, decisions []decision) {
	for _, d := range decisions {
		switch {
		case d.action == stop: // the scheme may have changed
			f.Scheme = ""
		case current == nil || d.cursor != current || d.file == nil || d.file == sc.snapshot.live || d.file == sc.snapshot.held:
		case d.file.isSerial() && (d.reason == sameFile || !current.isBlank() && !sc.isInPlace(current)):
			f.Scheme = sealed.Text(d.file.series())
		}
	}
}

func (sc *scan) isInPlace(c *Cursor) bool {
	live := sc.snapshot.live
	return live != nil && live.is(c) && live.holds(c.evidence())
}

// warnOfDoubt reports what may have cost lines, though it is more likely to be harmless.
func (f *family) warnOfDoubt(d decision) {
	var cause string
	switch {
	case d.reason == touched:
		cause = "was touched, or written to and emptied again"
	case d.reason == history && f.placed && !f.learned && d.file.changed > f.Since && probeOf(d.file).cursor.Offset > 0:
		cause = "is not read: it was last written before " + string(f.Name) + " was first followed"
	case d.reason == forgotten:
		cause = "is not read: it is as old as copies that were read, and have gone"
	case d.reason == packedAway:
		cause = "cannot be read, and is taken for a copy that has been"
	default:
		return
	}
	if f.reader.sink != nil {
		f.reader.Warn(fmt.Errorf("%s: %s", f.shown(d.file.path), cause))
	}
}

// finishLost gives the last line of a lost file its LF. It stores the cursor's move at once, since a later step may yet fail.
func (f *family) finishLost(c *Cursor) error {
	stored := &f.Cursors[slices.Index(f.Cursors, *c)]
	err := f.deliverUnfinished(stored)
	*c = *stored
	return err
}

// dropEarlyRepeats drops the cursors of the new repeats whose bytes have yet to be read in their originals. Such a
// file may be needed, if its original is truncated, and so is judged again.
func (f *family) dropEarlyRepeats(s *survey) {
	early := map[sealed.Text]bool{}
	for _, found := range s.all() {
		if original := found.original; original != nil {
			early[found.cursor.Path] = found == s.live || original.cursor == nil || original.cursor.Offset < found.cursor.Offset
		}
	}
	f.Cursors = slices.DeleteFunc(f.Cursors, func(c Cursor) bool { return !c.Role.isRead() && early[c.Path] })
}
