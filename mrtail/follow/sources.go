package follow

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
	"mrtools/internal/source"
)

func (r *Reader) addPartition(o *operand, p seglog.Partition) {
	path := r.absolute(p.Dir())
	awaited := false
	// While it did not exist, the name was taken for a file's.
	for _, name := range []string{r.absolute(p.Log.Dir), path} {
		if s := r.stored[name]; s != nil && s.Log == "" && len(s.Cursors) == 0 {
			r.drop(s)
			o.first, awaited = false, true
		}
	}
	if r.active[path] != nil {
		return
	}
	t := r.track(found{operand: o, name: p.Dir(), path: path}, logOf(p))
	t.first = t.first && !awaited
	r.activate(&partition{tracked: t, files: p})
}

// addFamilies counts a rotated copy to its live file, and a link to its target, so that neither is read twice.
func (r *Reader) addFamilies(files []found) {
	r.newcomers = map[uint64]*family{}
	named := map[string]bool{}
	for _, f := range files {
		named[f.path] = true
	}
	var copies []found
	for _, f := range files {
		switch {
		case r.baseOf(f.path, named) != "":
			copies = append(copies, f)
		case f.target == f.path || !named[f.target] && r.active[f.target] == nil:
			r.familyOf(f)
		}
	}
	for _, f := range copies {
		base := r.baseOf(f.path, named)
		for r.baseOf(base, named) != "" {
			base = r.baseOf(base, named)
		}
		owner := r.familyOf(found{operand: f.operand, name: filepath.Join(filepath.Dir(f.name), filepath.Base(base)), path: base})
		if owner == nil {
			continue
		}
		owner.absorb(f.path)
		if !f.isGlob {
			r.named[f.path] = true
		}
	}
}

// baseOf returns the path of the source of which a file is a usual copy, or "".
// A link has only the copies of its target: its own name may well look like the base of theirs.
func (r *Reader) baseOf(path string, named map[string]bool) string {
	for _, name := range usualBases(filepath.Base(path)) {
		base := filepath.Join(filepath.Dir(path), name)
		if named[base] || r.active[base] != nil {
			if targetOf(base) == base {
				return base
			}
		} else if r.stored[base] != nil || r.gone.has(base) {
			if _, err := os.Lstat(base); isAbsent(err) {
				return base
			}
		}
	}
	return ""
}

// familyOf returns nil if the path is a partition's.
func (r *Reader) familyOf(f found) *family {
	if r.active[f.path] == nil {
		t := r.track(f, f.name)
		added := &family{tracked: t, replay: r.Rotated && f.first, ring: ringOf(f.path)}
		r.activate(added)
		if !t.placed && f.inode != 0 {
			r.newcomers[f.inode] = added
		}
	}
	owner, _ := r.active[f.path].(*family)
	if owner != nil && !f.isGlob {
		owner.operand = f.operand // a file that is named is never let go
	}
	return owner
}

// track finds what is stored of a source by its path or else, as when its directory has moved, by its alias.
func (r *Reader) track(f found, alias string) tracked {
	s := r.stored[f.path]
	if other := r.byAlias[alias]; s == nil && other != nil && r.stored[string(other.Path)] == other && r.active[string(other.Path)] == nil {
		s = other
		delete(r.stored, string(s.Path))
	}
	placed, isBack := s != nil, false
	if s == nil {
		s = r.gone.recall(f.path)
		placed, isBack = s != nil, s != nil
		s = cmp.Or(s, &Source{})
		r.position.Sources, r.changed = append(r.position.Sources, s), r.changed || placed
	}
	if r.sink != nil || !placed {
		s.Name = sealed.Text(f.name)
		if f.relativeTo != "" {
			s.Name = sealed.Text(strings.TrimPrefix(f.name, f.relativeTo+"/"))
		}
	}
	s.Path, r.stored[f.path] = sealed.Text(f.path), s
	return tracked{Source: s, reader: r, operand: f.operand, placed: placed, isBack: isBack, first: f.first}
}

func (r *Reader) activate(s poller) {
	r.sources, r.active[string(s.state().Path)] = append(r.sources, s), s
}

func (r *Reader) isActive(s poller) bool { return r.active[string(s.state().Path)] == s }

// drop takes a source out of the position. It stays in the lists until compact, so that many cost no more than one.
func (r *Reader) drop(s *Source) {
	if f, ok := r.active[string(s.Path)].(*family); ok {
		f.hold(nil)
		f.own(nil)
		delete(r.lingering, f)
	}
	for _, c := range s.Cursors {
		if r.byInode[c.Stamp.Inode] == s {
			delete(r.byInode, c.Stamp.Inode)
		}
		delete(r.byPath, string(c.Path))
	}
	delete(r.stored, string(s.Path))
	delete(r.active, string(s.Path))
	r.anyDropped, r.changed = true, true
}

func (r *Reader) compact() {
	if r.anyDropped {
		r.position.Sources = slices.DeleteFunc(r.position.Sources, func(s *Source) bool { return r.stored[string(s.Path)] != s })
		r.sources = slices.DeleteFunc(r.sources, func(s poller) bool { return !r.isActive(s) })
		r.anyDropped = false
	}
}

// tidy lets go of the sources that have gone, so that neither a commit nor an idle poll pays for them.
// One that this poll has read from waits for the next, by when its cursors are committed.
func (r *Reader) tidy() {
	r.compact()
	if r.sink == nil {
		return
	}
	hourly := time.Since(r.tidied) > time.Hour
	var gone []*Source
	for _, s := range r.sources {
		if f, ok := s.(*family); ok && f.finished && f.operand.isGlob && !f.advanced && f.fault == nil {
			gone = append(gone, f.Source)
		}
	}
	if hourly {
		for _, s := range r.position.Sources {
			if r.active[string(s.Path)] == nil && r.hasLeft(s) {
				gone = append(gone, s)
			}
		}
	}
	for _, s := range gone {
		r.gone.addSource(s)
		// The name may be back before a listing has shown it to be missing.
		if active := r.active[string(s.Path)]; active != nil {
			for _, o := range r.operands {
				if o.isGlob && o.names[string(s.Name)] {
					delete(o.names, string(s.Name))
					o.waiting = true
				}
			}
		}
		r.drop(s)
	}
	r.compact()
	if hourly {
		r.position.Operands = slices.DeleteFunc(r.position.Operands, r.isDisused)
		if !r.tidied.IsZero() { // New has only just made the index
			r.index()
		}
		r.gone.expire()
		r.tidied = r.pollStart
	}
}

// hasLeft is for a source that no operand stands for. One that the memory of files cannot hold waits in the position.
func (r *Reader) hasLeft(s *Source) bool {
	if _, err := os.Lstat(string(s.Path)); !isAbsent(err) {
		return false
	}
	if s.Missing.IsZero() {
		s.Missing, r.changed = r.pollStart.UTC(), true
	}
	return isRetirable(s) || time.Since(s.Missing) > forgetAfter
}

// isRetirable reports whether the memory of files that have gone can hold all that a source knows.
func isRetirable(s *Source) bool {
	return s.Log == "" && !slices.ContainsFunc(s.Cursors, func(c Cursor) bool { return c.Unread })
}

// isDisused reports whether a stored operand has no more use: it is no glob, or an old one that stands for no source.
func (r *Reader) isDisused(known Operand) bool {
	text := string(known.Text)
	switch {
	case !source.IsGlob(text):
		return true
	case time.Since(known.Since) < forgetAfter || slices.ContainsFunc(r.operands, func(o *operand) bool { return o.text == text }):
		return false
	}
	return !slices.ContainsFunc(r.position.Sources, func(s *Source) bool { return source.Match(text, string(s.Name)) })
}

func (r *Reader) index() {
	r.byInode, r.byAlias = map[uint64]*Source{}, map[string]*Source{}
	for _, s := range r.position.Sources {
		r.byAlias[cmp.Or(s.Log, string(s.Name))] = s
		for _, c := range s.Cursors {
			r.byInode[c.Stamp.Inode] = s
		}
	}
	maps.DeleteFunc(r.byPath, func(path string, _ poller) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}
