package follow

import (
	"slices"
	"time"

	"mrtools/internal/sealed"
)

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
		c.Stamp = found.stamp
		c.Birth = found.birth
		c.Compressed = found.compressed
		c.Superseded = false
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
