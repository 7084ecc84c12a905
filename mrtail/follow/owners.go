package follow

import (
	"os"
	"path/filepath"
	"slices"
)

// A glob may match a file under several names in turn, or at once. Each file has one owner, which alone reads it.

// own makes the listed files the family's, in place of those that were.
func (f *family) own(listed []listedFile) {
	r := f.reader
	for _, key := range f.owned {
		if r.owners[key] == f {
			delete(r.owners, key)
		}
	}
	f.owned = f.owned[:0]
	for _, l := range listed {
		key := plainName(l.path)
		r.owners[key], f.owned = f, append(f.owned, key)
		f.absorb(l.path)
		if key != l.path {
			f.absorb(key)
		}
	}
}

// absorb ends a file's being a source of its own, and takes its cursors.
func (f *family) absorb(path string) {
	r := f.reader
	s := r.stored[path]
	if s == nil || s == f.Source || s.Log != "" {
		return
	}
	r.drop(s)
	for i := range s.Cursors {
		if s.Cursors[i].Role.isLive() {
			s.Cursors[i].Role = roleRotated
		}
	}
	f.Cursors, s.Cursors = append(s.Cursors, f.Cursors...), nil
	f.quiet, f.absorbed = false, true
}

// yieldToOwner reports whether the source has turned out to be another's copy, as app-1.log may be of app.log.
// If a new file has the name, any such owner is scanned first, and so sees the rotation that put it there.
func (f *family) yieldToOwner(s *survey) (yielded bool, err error) {
	r, path := f.reader, string(f.Path)
	current := f.current()
	hasReadNothing := f.hasReadNothing()
	if !hasReadNothing && current != nil && s.live != nil && s.live.is(current) && s.live.stamp.Size > current.Stamp.Size {
		if holds, _ := s.live.holds(current.evidence()); holds {
			return false, nil
		}
	} else if current != nil && s.live != nil && s.live.stamp == current.Stamp {
		return false, nil
	}
	dir, name := filepath.Split(path)
	for _, base := range append(possibleBases(name), r.originalsOf(path)...) {
		owner, ok := r.active[dir+base].(*family)
		if !ok || !owner.placed {
			continue
		}
		if hasReadNothing && (extendsName(name, base) || isBackupName(name, base)) {
			owner.offered, owner.quiet = f, false
		}
		err := r.pollSource(owner)
		owner.offered = nil
		if err != nil {
			return false, err
		}
	}
	if owner := r.owners[plainName(path)]; owner != nil && owner != f && r.isActive(f) {
		owner.absorb(path)
	}
	return !r.isActive(f), nil
}

// originalsOf returns the names of the files beside a path of which it is named as a backup.
func (r *Reader) originalsOf(path string) (names []string) {
	name := filepath.Base(path)
	stem, _ := originalOf(name)
	if stem == "" {
		return nil
	}
	d, err := r.listUnwatched(filepath.Dir(path), r.pollStart)
	if err != nil { // the source's own scan reports it
		return nil
	}
	for _, live := range d.startingWith(stem) {
		if live != name && isBackupName(name, live) {
			names = append(names, live)
		}
	}
	return names
}

// spellings returns the source's path, and those of its files that only add a compressor's ending to that.
func (f *family) spellings() []string {
	paths := []string{string(f.Path)}
	for _, l := range f.listed {
		if plainName(l.path) == string(f.Path) {
			paths = append(paths, l.path)
		}
	}
	return paths
}

func (f *family) hasReadNothing() bool {
	return !slices.ContainsFunc(f.Cursors, func(c Cursor) bool { return !c.isBlank() })
}

// current returns the cursor that was last on the live file, or nil.
func (f *family) current() *Cursor { return lastLive(f.Cursors) }

func lastLive(cursors []Cursor) *Cursor {
	for i := range slices.Backward(cursors) {
		if cursors[i].Role.isLive() {
			return &cursors[i]
		}
	}
	return nil
}

// adopt takes over the cursor of a live file that was read under another source's name.
func (f *family) adopt(s *survey) error {
	r, live := f.reader, s.live
	isLive := func(c Cursor) bool { return live.is(&c) }
	if live == nil || slices.ContainsFunc(f.Cursors, isLive) {
		return nil
	}
	owner := r.byInode[live.stamp.Inode]
	if owner == nil || owner == f.Source {
		return nil
	}
	at := slices.IndexFunc(owner.Cursors, isLive)
	if at < 0 {
		return nil
	}
	if there, _ := statFile(string(owner.Path)); there != nil && os.SameFile(there.info, live.info) && r.active[string(owner.Path)] != nil {
		live.close()
		s.live, s.twin = nil, true
		return nil
	}
	holds, err := live.holds(owner.Cursors[at].evidence())
	if holds {
		f.takeOver(owner, at)
	}
	return err
}

func (f *family) takeOver(owner *Source, at int) {
	r, c := f.reader, owner.Cursors[at]
	if former, ok := r.active[string(owner.Path)].(*family); ok {
		former.quiet = false
	}
	c.Role = roleRenamed
	owner.Cursors, f.Cursors = slices.Delete(owner.Cursors, at, at+1), append(f.Cursors, c)
	r.byInode[c.Stamp.Inode], r.changed = f.Source, true
	f.placed, f.quiet = true, false
}
