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
	live     *file   // nil if there is none
	copies   []*file // oldest first
	held     *file   // the file that is held open, if only its descriptor leads to it
	nameless *file   // the same, once it has a cursor
	probed   *file   // the one copy or stray that is open

	twin      bool // the name is a hard link to another source's live file, and so live is nil
	abandoned bool // no more lines are expected in the files that have left the name
}

func (s *survey) all() (files []*file) {
	if s.nameless != nil {
		files = append(files, s.nameless)
	}
	files = append(files, s.copies...)
	if s.live != nil {
		files = append(files, s.live)
	}
	return files
}

// closeCopy closes a copy until it is needed again, as there may be more of them than descriptors.
func (s *survey) closeCopy(f *file) {
	if f != s.live && f != s.held {
		f.close()
	}
}

func (s *survey) closeProbed() {
	if s.probed != nil {
		s.probed.close()
	}
	s.probed = nil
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
	if err := f.findLive(s); err != nil {
		return err
	}
	asOf := r.pollStart
	if s.live != nil {
		if err := f.openLive(s.live); err != nil {
			return err
		}
		if settled := s.live.stamp.settledAt(); settled.After(asOf) {
			asOf = time.Now()
		}
	}
	if s.copies, err = f.statCopies(s.live, asOf); err == nil {
		f.own(f.listed)
	}
	return err
}

// findLive sets the target, and the survey's live file.
func (f *family) findLive(s *survey) (err error) {
	path := string(f.Path)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		f.target, s.live = path, newFile(path, info)
		return nil
	}
	if f.target = targetOf(path); f.target != path {
		f.reader.watch(filepath.Dir(path))
		f.learnFromLink()
	}
	s.live, err = statFile(f.target)
	return err
}

// homes returns the directories in which usual copies are looked for.
func (f *family) homes() []string {
	dirs := []string{filepath.Dir(f.target)}
	if old := f.reader.OldDir; filepath.IsAbs(old) {
		dirs = append(dirs, filepath.Clean(old))
	} else if old != "" {
		dirs = append(dirs, filepath.Join(dirs[0], old))
	}
	return slices.Compact(dirs)
}

// listCopies returns each file once, under the latest pattern that it has.
func (f *family) listCopies(asOf time.Time) (listed []listedFile, err error) {
	r, live := f.reader, filepath.Base(f.target)
	for _, pattern := range slices.Backward(f.Patterns) {
		found, err := r.listPattern(f.expand(pattern), asOf)
		if err != nil {
			return nil, err
		}
		listed = append(listed, found...)
	}
	for _, dir := range f.homes() {
		d, err := r.list(dir, asOf)
		if err != nil {
			return nil, err
		}
		for _, name := range d.usualCopies()[live] {
			parsed := parseName(name, numbersOf(live))
			if len(parsed.serial) == 1 && len(parsed.serial[0]) == len("4321") {
				parsed.pattern = plainName(name) // the number is more often a process's than a copy's, so it is of no series
			}
			listed = append(listed, listedFile{
				path: filepath.Join(dir, name), pattern: filepath.Join(dir, parsed.pattern), serial: parsed.serial,
				usual: true, hasPlainTwin: d.isBeingCompressed(name),
			})
		}
	}
	if len(listed) == 0 {
		return nil, nil
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(listed, func(l listedFile) bool {
		again := seen[l.path]
		seen[l.path] = true
		return again || r.Excludes(l.path)
	}), nil
}

// statCopies leaves out the live file, which may have been renamed since it was opened.
func (f *family) statCopies(live *file, asOf time.Time) (copies []*file, err error) {
	if f.listed, err = f.listCopies(asOf); err != nil {
		return nil, err
	}
	if len(f.listed) == 0 {
		return nil, nil
	}
	inodes := map[uint64]*file{}
	if live != nil {
		inodes[live.stamp.Inode] = live
	}
	changeTimes, current := map[Stamp]int64{}, f.current()
	for _, c := range f.Cursors {
		if !c.Role.isLive() {
			changeTimes[c.Stamp] = c.Changed
		}
	}
	for _, listed := range f.listed {
		found, err := statFile(listed.path)
		if err != nil {
			return nil, err
		}
		if found == nil {
			if _, err := os.Lstat(listed.path); isAbsent(err) {
				return nil, store.Named(listed.path, errChanged)
			}
			continue
		}
		changed, isKnown := changeTimes[found.stamp]
		if listed.hasPlainTwin && !isKnown && !f.hasMovedOn(live, found) {
			continue // a compressor removes its input only once its output is whole
		}
		if other := inodes[found.stamp.Inode]; !f.reader.isOutput(found) && (other == nil || !os.SameFile(found.info, other.info)) {
			found.listedFile = listed
			found.name = f.shown(listed.path)
			found.raw = f.reader.Input.Raw
			found.isKnown = isKnown
			found.isUnchanged = isKnown && changed == found.changedAt
			inodes[found.stamp.Inode] = found
			found.wasLive = current != nil && found.stamp.Inode == current.Stamp.Inode
			copies = append(copies, found)
		}
	}
	return oldestFirst(copies, !f.placed), nil
}

// hasMovedOn reports whether the plain twin of a compressed file is the live file, and is no longer its input:
// a new one, as after gzip app.log, or one that has been written since, as after gzip -k.
func (f *family) hasMovedOn(live, compressed *file) bool {
	if current := f.current(); live != nil && current != nil && live.path == plainName(compressed.path) {
		return !live.is(current) || live.stamp.Modified > compressed.stamp.Modified
	}
	return false
}

// confirm fails if the names have changed since the survey, which may then have missed a file on the move.
func (f *family) confirm(s *survey, decisions []decision) error {
	if s.twin {
		return nil
	}
	copies, err := f.statCopies(s.live, time.Now())
	if err != nil {
		return err
	}
	live, err := statFile(f.target)
	if err != nil {
		return err
	}
	// A copy that was judged while it was being made may have been judged wrongly.
	judged := map[*file]Stamp{}
	for _, d := range decisions {
		mayGrow := d.reason == repeat || d.cursor != nil && d.file != nil && d.file.is(d.cursor)
		if d.file != nil && !mayGrow {
			judged[probeOf(d.file).file] = d.file.stamp
		}
	}
	same := func(now, then *file) bool {
		if now == nil || then == nil {
			return now == then
		}
		stamp, isFixed := judged[then]
		mayChange := then == s.live || !isFixed
		return now.path == then.path && now.stamp.Inode == then.stamp.Inode && (mayChange || now.stamp == stamp)
	}
	if !same(live, s.live) || !slices.EqualFunc(copies, s.copies, same) {
		return store.Named(string(f.Name), errChanged)
	}
	if live != nil {
		return s.live.checkIntact()
	}
	return nil
}
