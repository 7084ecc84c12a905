package follow

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"mrtools/internal/store"
)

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

// has reports whether a file is in the survey, under any name.
func (s *survey) has(f *file) bool {
	return slices.ContainsFunc(s.all(), func(known *file) bool { return os.SameFile(known.info, f.info) })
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
		return err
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
