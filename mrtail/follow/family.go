package follow

import (
	"os"
	"slices"
	"time"
)

// family is a live file and its rotated copies.
type family struct {
	tally

	// For a source that is yet to be placed:
	since  time.Time       // when its operand was first given
	wanted map[string]bool // the copies that the user named

	target string // Path, with its symbolic links followed
	held   *file  // the latest live file, kept open so that it can be finished even if it is deleted

	// What the last scan saw. While quiet is set and these stay as they are, there is nothing to read.
	quiet  bool
	stamps map[string]Stamp
	listed []string
}

func (f *family) poll() error {
	if unchanged, err := f.unchanged(); unchanged || err != nil {
		return err
	}
	f.quiet, f.lag = false, 0
	started := time.Now()
	s := &survey{}
	defer f.release(s)
	if err := f.look(s); err != nil {
		return err
	}
	if err := f.match(s); err != nil {
		return err
	}
	if err := f.read(s); err != nil {
		return err
	}
	f.remember(s, started)
	return nil
}

func (f *family) unchanged() (bool, error) {
	if !f.quiet {
		return false, nil
	}
	for path, stamp := range f.stamps {
		var now Stamp
		if info, err := os.Stat(path); err == nil {
			now = stampOf(info)
		}
		if now != stamp {
			return false, nil
		}
	}
	paths, err := f.listCopies(f.reader.pollStart)
	return slices.Equal(paths, f.listed), err
}

// read drains the files in order.
func (f *family) read(s *survey) error {
	r, files := f.reader, s.all()
	for i, current := range files {
		c := current.cursor
		if current != s.live && !current.isDue() {
			continue
		}
		if err := current.takeUp(); err != nil {
			return err
		}
		// A writer that has begun a newer file will not finish its line in this one.
		final := r.Snapshot || current.compressed || slices.ContainsFunc(files[i+1:], func(newer *file) bool {
			return newer.stamp.Size > 0 && (newer == s.live || newer.isDue())
		})
		before := c.Offset
		if before == 0 {
			f.headed = false
		}
		if err := r.drain(&current.content, c, final, &f.tally); err != nil {
			return err
		}
		if c.Stamp, c.Birth = current.stamp, current.birth; c.Offset != before {
			r.noteRead(current.path, time.Unix(0, current.stamp.Modified))
		}
		f.putDown(s, current)
	}
	return nil
}

// putDown closes a copy until it is needed again, as there may be more of them than descriptors.
func (f *family) putDown(s *survey, current *file) {
	if current != s.live && current != f.held {
		current.close()
	}
}

// remember notes what has to change before the next scan is needed.
func (f *family) remember(s *survey, started time.Time) {
	f.quiet, f.stamps = !f.reader.behind, map[string]Stamp{string(f.Path): {}}
	for _, current := range s.all() {
		path := current.path
		switch {
		case current == s.live:
			path = string(f.Path)
			f.quiet = f.quiet && started.After(current.stamp.settledAt())
		case current == f.held:
			f.quiet = false // no name tells when it grows
		case isNamedCompressed(path):
			continue
		}
		f.stamps[path] = current.stamp
		f.reader.byPath[current.path] = f
	}
}

// release closes the survey's files, but for the one that is worth holding.
func (f *family) release(s *survey) {
	const longestHold = time.Minute // of a deleted file, which still takes up its space
	keep := f.held
	switch {
	case s.live != nil && s.live.cursor != nil && (s.live.stamp.Size > 0 || !slices.Contains(s.strays, f.held)):
		keep = s.live
	case keep != nil && keep.cursor != nil && !keep.cursor.Unread && time.Since(time.Unix(0, keep.stamp.Modified)) > longestHold:
		keep = nil
	}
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
		if f.reader.holdable++; f.held != keep {
			f.held.close()
		}
	}
	if f.held = nil; keep != nil && f.reader.holdable > 0 {
		f.reader.holdable--
		f.held = keep
		keep.rewind()
	}
}
