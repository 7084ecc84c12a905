package follow

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// family is a live file and its rotated copies.
type family struct {
	tracked

	replay  bool    // all copies are to be read, if it is yet to be placed
	offered *family // a new source that may be a backup of this one
	learned bool    // it has a pattern that no finished scan has had

	explanation []Explanation // of the last scan, under Explain

	target   string   // Path, with its symbolic links followed
	held     *file    // the latest live file, kept open so that it can be finished even if it is deleted
	owned    []string // its keys in Reader.owners
	absorbed bool     // an operand matches one of its copies
	finished bool     // the name has gone, and nothing more is expected in any file that had it
	searched time.Time
	ring     string // see ringOf

	// What the last scan saw. While quiet is set and these stay as they are, there is nothing to read.
	quiet  bool
	stamps []stampedPath
	listed []listedFile
}

type stampedPath struct {
	path    string
	stamp   Stamp // zero if there was no file
	changed int64
}

func (f *family) poll() error {
	if unchanged, err := f.unchanged(); unchanged || err != nil {
		return err
	}
	f.quiet, f.finished, f.lag = false, false, 0
	started := time.Now()
	s := &survey{}
	defer f.release(s)
	if err := f.look(s); err != nil {
		return err
	}
	if claimed, err := f.yieldToOwner(s); claimed || err != nil {
		return err
	}
	if err := f.place(s); err != nil {
		return err
	}
	defer f.dropEarlyRepeats(s)
	if err := f.read(s); err != nil {
		return err
	}
	f.remember(s, started)
	return f.checkFound()
}

func (f *family) unchanged() (bool, error) {
	if !f.quiet {
		return false, nil
	}
	for _, seen := range f.stamps {
		now := stampedPath{path: seen.path}
		if info, err := os.Stat(seen.path); err == nil {
			now.stamp, now.changed = stampOf(info), changeTimeOf(info)
		}
		if now != seen {
			return false, nil
		}
	}
	listed, err := f.listCopies(f.reader.pollStart)
	return slices.EqualFunc(listed, f.listed, func(a, b listedFile) bool { return a.path == b.path }), err
}

// checkFound reports, at the start of a run, a name that stands for no file, live or rotated.
func (f *family) checkFound() error {
	r := f.reader
	if f.operand.isGlob || f.Missing.IsZero() || r.sink == nil || !r.tidied.IsZero() {
		return nil
	}
	return r.absent(string(f.Name), syscall.ENOENT)
}

// read drains the files in order.
func (f *family) read(s *survey) error {
	files := s.all()
	s.abandoned = f.isAbandoned(s)
	for i, current := range files {
		c := current.cursor
		if !current.isDue() && (current != s.live || current.compressed || current.original != nil) {
			continue
		}
		// A writer that has begun a newer file will not finish its line in this one.
		final := s.abandoned && current == s.nameless || slices.ContainsFunc(files[i+1:], func(newer *file) bool {
			return newer.stamp.Size > 0 && (newer == s.live || newer.isDue())
		})
		before := c.Offset
		err := current.reopen()
		if err == nil {
			err = f.drain(&current.content, c, time.Unix(0, current.stamp.Modified), final || current.compressed)
		}
		if c.Offset != before {
			f.reader.noteRead(current.path, time.Unix(0, current.stamp.Modified))
		}
		if isUnreadable(err) {
			if err = f.reader.unreadable(err); err == nil {
				c.Unread = false
			}
		}
		if err != nil {
			return err
		}
		c.Stamp = current.stamp
		c.Birth = current.birth
		c.Compressed = current.compressed
		s.closeCopy(current)
	}
	return nil
}

// mostLingering is how many sources may wait for more lines in files that have left their names.
// Without a bound, thousands of deleted files would slow every poll.
const mostLingering = 64

// isAbandoned reports whether no more lines are expected in the files that have left the source's name.
func (f *family) isAbandoned(s *survey) bool {
	const longestWait = time.Minute
	r := f.reader
	recent := func(current *file) bool { return current.stamp.age() < longestWait }
	if s.live != nil {
		delete(r.lingering, f)
		return s.nameless != nil && !recent(s.nameless)
	}
	if slices.ContainsFunc(s.all(), recent) && !f.hasNamedCopy(s) && (r.lingering[f] || len(r.lingering) < mostLingering) {
		r.lingering[f] = true
		return false
	}
	delete(r.lingering, f)
	return s.nameless == nil || !recent(s.nameless) || !f.hasNamedCopy(s)
}

// hasNamedCopy reports whether an operand stands for the source by way of one of its copies.
func (f *family) hasNamedCopy(s *survey) bool {
	return slices.ContainsFunc(s.copies, func(c *file) bool {
		return f.absorbed || filepath.Dir(c.path) == filepath.Dir(f.target) && slices.Contains(usualBases(filepath.Base(c.path)), filepath.Base(f.target))
	})
}

// isBetweenRotations reports whether the source has been rotated to names that it had to learn, and so is expected
// back. A file that was moved just once, to a name with no serial, has more likely been put away for good.
func (f *family) isBetweenRotations() bool {
	hasGivenUp := !f.Missing.IsZero() && time.Since(f.Missing) > forgetAfter
	hasSeveralCopies := len(f.Cursors) > 1 || f.Forgotten != 0
	return len(f.Patterns) > 0 && (f.Scheme != "" || hasSeveralCopies) && !hasGivenUp
}

// remember notes what has to change before the next scan is needed.
func (f *family) remember(s *survey, started time.Time) {
	r := f.reader
	f.finished = s.live == nil && !s.twin && s.abandoned && !f.hasNamedCopy(s) && !f.isBetweenRotations() &&
		!slices.ContainsFunc(f.Cursors, func(c Cursor) bool { return c.Unread })
	// No name tells when a held file grows.
	f.quiet = !r.behind && s.nameless == nil && !r.lingering[f]
	f.stamps = append(f.stamps[:0], stampedPath{path: string(f.Path)})
	for _, current := range s.all() {
		if current == s.live {
			f.stamps[0].stamp, f.stamps[0].changed = current.stamp, current.changedAt
		} else {
			f.stamps = append(f.stamps, stampedPath{current.path, current.stamp, current.changedAt})
		}
		f.quiet = f.quiet && started.After(settledAt(current.changedAt))
		r.byPath[current.path] = f
	}
}

// release closes the survey's files, but for the one that is worth holding.
func (f *family) release(s *survey) {
	keep := f.held
	switch {
	case !f.reader.isActive(f):
		keep = nil
	case s.live != nil && s.live.cursor != nil && (s.live.stamp.Size > 0 || s.nameless == nil):
		keep = s.live
	case s.abandoned && (s.nameless == nil || !s.nameless.cursor.Unread): // a deleted file still takes up its space
		keep = nil
	}
	s.closeProbed()
	f.hold(keep)
	for _, current := range s.all() {
		if current != f.held {
			current.close()
		}
	}
}

// hold keeps a file open in place of the last one, if there are descriptors to spare.
func (f *family) hold(keep *file) {
	if f.held != nil {
		f.reader.holdable++
		if f.held != keep {
			f.held.close()
		}
	}
	f.held = nil
	if keep != nil && f.reader.holdable > 0 {
		f.reader.holdable--
		f.held = keep
		keep.rewind()
		keep.head, keep.cursor, keep.original = nil, nil, nil
	} else if keep != nil {
		keep.close()
	}
}

// openLive gives a fault its remedy, since the next run would meet it too.
func (f *family) openLive(live *file) error {
	live.name, live.raw = string(f.Name), f.reader.Input.Raw
	err := live.open()
	if isFileFault(err) && f.operand.isGlob {
		return hint.With(err, "to go on without it, name it with --exclude")
	}
	if err == nil && f.reader.isOutput(live) {
		return sinkError{hint.With(store.Named(live.name, errIsOutput), "write the output where no source or glob names it")}
	}
	return err
}

var errIsOutput = errors.New("is the output too, so it would grow for ever")

func (r *Reader) isOutput(f *file) bool {
	return slices.ContainsFunc(r.Outputs, func(output os.FileInfo) bool { return os.SameFile(f.info, output) })
}
