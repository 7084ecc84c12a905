package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/source"
)

// gap reports lines that are, or may be, lost. It is an error unless the user chose to go on.
func (r *Reader) gap(remedy, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if !r.SkipGap {
		return hint.With(err, remedy+"to go on without them, add --skip-gap")
	}
	r.Warn(err)
	return nil
}

// isUnreadable reports whether an error in reading a file is one that SkipGap lets go of.
func isUnreadable(err error) bool {
	_, damaged := errors.AsType[*source.DamageError](err)
	return (damaged || errors.Is(err, fs.ErrPermission)) && !errors.As(err, new(sinkError))
}

// unreadable is the gap of a file that may have unread lines.
func (r *Reader) unreadable(cause error) error {
	remedy := hint.Of(cause)
	if remedy == "" {
		remedy = "mend the file"
	}
	return r.gap(remedy+", as it may hold unread lines; ", "%w", cause)
}

const oldDirRemedy = "if the file was moved, name its directory with --old-dir; "

// checkGaps decides what the cursors that found no file mean, and keeps those whose file may come back.
func (m *matching) checkGaps() error {
	if err := m.checkFaults(); err != nil {
		return err
	}
	if err := m.checkEmptied(); err != nil {
		return err
	}
	replaced := m.live != nil || slices.ContainsFunc(m.copies, func(f *file) bool { return f.cursor == nil && !m.isOld(f) })
	var kept []*Cursor
	for _, c := range m.cursors {
		var err error
		keep := !replaced && (c.Role.isLive() || len(m.all()) == 0)
		switch unfinished := c.Unfinished.Text != ""; {
		case c.Path != "" && m.reader.Excludes(string(c.Path)):
			keep = false
		case unfinished && keep && !m.operand.isGlob: // the name is expected back
		case unfinished && (keep || !c.Role.isLive()):
			err = m.finishGone(c)
		case c.Unread:
			keep, err = false, m.lose("%s: unread data has gone: the lines after byte %d of %s", m.Name, c.Offset, m.shown(string(c.Path)))
		case keep, c.Role != roleLive, c != m.current, c.Superseded, m.wasJustCopied():
		case m.sameLive:
			err = m.lose("%s: truncated, with no copy of any lines that followed byte %d", m.Name, c.Offset)
		default:
			err = m.lose("%s: the file that was read up to byte %d has gone, with any unread lines after that", m.Name, c.Offset)
		}
		if err != nil {
			return err
		}
		if keep {
			kept = append(kept, c)
		}
	}
	m.cursors = kept
	return nil
}

func (m *matching) lose(format string, args ...any) error {
	err := m.reader.gap(oldDirRemedy, format, args...)
	m.lossSkipped = m.lossSkipped || err == nil
	return err
}

// finishGone stores the cursor's move at once, since a later step may yet fail.
func (m *matching) finishGone(c *Cursor) error {
	stored := &m.Cursors[slices.IndexFunc(m.Cursors, func(stored Cursor) bool { return stored == *c })]
	err := m.deliverUnfinished(stored)
	*c = *stored
	return err
}

// wasJustCopied reports whether the live file was read beyond the end of the copy that copytruncate made of it.
func (m *matching) wasJustCopied() bool {
	for i, f := range m.copies {
		if c := f.cursor; c == nil || c.Role != roleCopy || c.Offset == 0 || f.stamp.Modified < m.current.Stamp.Modified-int64(time.Minute) {
			continue
		}
		// A backup of a file that was then moved away is followed by no other copy of its kind.
		if m.sameLive || string(f.cursor.Path) != f.path || slices.ContainsFunc(m.copies[i+1:], f.inSeriesWith) {
			return true
		}
	}
	return false
}

// checkFaults reports the copies that could not be looked into, if a cursor may belong to one of them.
func (m *matching) checkFaults() error {
	if !slices.ContainsFunc(m.cursors, (*Cursor).mayHaveMore) {
		return nil
	}
	for _, f := range m.copies {
		if f.fault != nil && f.cursor == nil {
			if err := m.reader.unreadable(f.fault); err != nil {
				return err
			}
			f.cursor = &Cursor{Role: roleSkipped}
		}
	}
	return nil
}

// checkEmptied finds a live file that was empty, has been written to, and is empty again with no copy to show for it.
func (m *matching) checkEmptied() error {
	c := m.current
	if !m.inPlace || m.live.cursor != c || c.Superseded || c.Stamp.Size != 0 || !isRewritten(m.live, c) {
		return nil
	}
	// Copying and truncating within one tick of the clock looks like touch, so that counts only if it is known where copies go.
	if len(m.copies) > 0 && wasTouched(m.live.info) || slices.ContainsFunc(m.copies, func(f *file) bool { return f.stamp.Modified >= c.Stamp.Modified }) {
		return nil
	}
	// A write sets the time a moment before it sets the size.
	if m.live.stamp.age().Abs() < time.Second/2 {
		return m.live.changed()
	}
	return m.lose("%s: was written to and emptied again, with no copy of any lines that it had", m.Name)
}
