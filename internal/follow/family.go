package follow

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/store"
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

// survey is a family's files at one time.
type survey struct {
	live   *file   // nil if there is none
	copies []*file // oldest first
	strays []*file // files under other names that cursors were traced to
}

func (s *survey) all() []*file {
	files := slices.Concat(s.strays, s.copies)
	if s.live != nil {
		files = append(files, s.live)
	}
	return files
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

// targetOf follows a path that is a symbolic link.
func targetOf(path string) string {
	if _, notLink := os.Readlink(path); notLink == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

// look opens the live file before it lists the copies. A copytruncate that the listing misses
// then copies at least as much as is read now, and spoils the live file's probe when it truncates.
func (f *family) look(s *survey) (err error) {
	r := f.reader
	if f.target = targetOf(string(f.Path)); f.target != string(f.Path) {
		r.watch(filepath.Dir(string(f.Path)))
	}
	if s.live, err = statFile(f.target); err != nil {
		return store.Named(string(f.Name), err)
	}
	asOf := r.pollStart
	if s.live != nil {
		s.live.name = string(f.Name)
		if err := s.live.open(r.Input.Raw); err != nil {
			return err
		}
		if err := r.refuseOutput(s.live); err != nil {
			return err
		}
		if settled := s.live.stamp.settledAt(); settled.After(asOf) {
			asOf = time.Now()
		}
	}
	s.copies, err = f.statCopies(s.live, asOf)
	return err
}

func (f *family) listCopies(asOf time.Time) (paths []string, err error) {
	if f.reader.Snapshot {
		return nil, nil
	}
	dirs := []string{filepath.Dir(f.target)}
	if old := f.reader.OldDir; filepath.IsAbs(old) {
		dirs = []string{filepath.Clean(old), dirs[0]}
	} else if old != "" {
		dirs = []string{filepath.Join(dirs[0], old), dirs[0]}
	}
	for _, dir := range slices.Compact(dirs) {
		d, err := f.reader.list(dir, asOf)
		if err != nil {
			return nil, err
		}
		for _, rotated := range d.copies[filepath.Base(f.target)] {
			paths = append(paths, filepath.Join(dir, rotated.name))
		}
	}
	return paths, nil
}

// statCopies leaves out the live file, which may have been renamed since it was opened.
func (f *family) statCopies(live *file, asOf time.Time) (copies []*file, err error) {
	if f.listed, err = f.listCopies(asOf); err != nil {
		return nil, err
	}
	for _, path := range f.listed {
		found, err := statFile(path)
		if err != nil {
			return nil, err
		}
		if found == nil {
			if _, err := os.Lstat(path); isAbsent(err) {
				return nil, store.Named(path, errChanged)
			}
		} else if !f.reader.isOutput(found) && (live == nil || !os.SameFile(found.info, live.info)) {
			found.foreign = isForeign(path)
			copies = append(copies, found)
		}
	}
	return copies, nil
}

// confirm fails if the names have changed since the survey, which may then have missed a file on the move.
func (f *family) confirm(s *survey) error {
	copies, err := f.statCopies(s.live, time.Now())
	if err != nil {
		return err
	}
	live, err := statFile(f.target)
	same := func(now, then *file) bool {
		if now == nil || then == nil {
			return now == then
		}
		// A copy that was judged while it was being made may have been judged wrongly.
		mayGrow := then == s.live || then.cursor != nil && (then.cursor.Role == roleCopy || then.is(then.cursor))
		return now.path == then.path && now.stamp.Inode == then.stamp.Inode && (mayGrow || now.stamp == then.stamp)
	}
	if err == nil && (!same(live, s.live) || !slices.EqualFunc(copies, s.copies, same)) {
		return store.Named(string(f.Name), errChanged)
	}
	if err == nil && live != nil {
		err = s.live.checkIntact()
	}
	return err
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

// isDue reports whether a file that has its cursor may have more to read.
func (f *file) isDue() bool {
	return f.cursor.Role != roleCopy && f.cursor.Role != roleSkipped && (f.cursor.Unread || f.cursor.Stamp != f.stamp)
}

// takeUp opens a file that has its cursor. By now another may have its name, and even its inode.
func (f *file) takeUp() error {
	if f.ReaderAt != nil {
		return nil
	}
	fits, err := f.fits(f.cursor)
	if err == nil && !fits {
		return f.changed()
	}
	return err
}

// putDown closes a copy until it is needed again, as there may be more of them than descriptors.
func (f *family) putDown(s *survey, current *file) {
	if current != s.live && current != f.held {
		current.close()
	}
}

func (f *family) remember(s *survey, started time.Time) {
	f.quiet, f.stamps = !f.reader.behind, map[string]Stamp{string(f.Path): {}}
	for _, current := range s.all() {
		path := current.path
		if current == s.live {
			path = string(f.Path)
			f.quiet = f.quiet && (started.After(current.stamp.settledAt()) || current.stamp.Modified > time.Now().Add(time.Minute).UnixNano())
		} else if current == f.held {
			f.quiet = false // no name tells when it grows
		} else if isNamedCompressed(path) {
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
