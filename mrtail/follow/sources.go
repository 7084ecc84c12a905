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

func (r *Reader) addPartition(o *operand, p seglog.Partition) error {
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
		return nil
	}
	t, err := r.track(found{operand: o, name: p.Dir(), path: path}, logOf(p))
	t.first = t.first && !awaited
	if err == nil {
		r.activate(&partition{tracked: t, files: p})
	}
	return err
}

// addFamilies counts a rotated copy to its live file, and a link to its target, so that neither is read twice.
func (r *Reader) addFamilies(files []found) error {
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
			if _, err := r.familyOf(f); err != nil {
				return err
			}
		}
	}
	for _, f := range copies {
		base := r.baseOf(f.path, named)
		for r.baseOf(base, named) != "" {
			base = r.baseOf(base, named)
		}
		owner, err := r.familyOf(found{operand: f.operand, name: filepath.Join(filepath.Dir(f.name), filepath.Base(base)), path: base})
		if err != nil {
			return err
		} else if owner == nil {
			continue
		}
		owner.absorb(f.path)
		if !owner.placed {
			owner.wanted = append(owner.wanted, f.path)
		}
	}
	return nil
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
func (r *Reader) familyOf(f found) (*family, error) {
	if r.active[f.path] == nil {
		t, err := r.track(f, f.name)
		if err != nil {
			return nil, err
		}
		added := &family{tracked: t, replay: r.Rotated && f.first}
		r.activate(added)
		if !t.placed && f.inode != 0 {
			r.newcomers[f.inode] = added
		}
	}
	owner, _ := r.active[f.path].(*family)
	if owner != nil && !f.isGlob {
		owner.operand = f.operand // a file that is named is never let go
	}
	return owner, nil
}

// track finds what is stored of a source by its path or else, as when its directory has moved, by its alias.
func (r *Reader) track(f found, alias string) (t tracked, err error) {
	s := r.stored[f.path]
	if other := r.byAlias[alias]; s == nil && other != nil && r.stored[string(other.Path)] == other && r.active[string(other.Path)] == nil {
		s = other
		delete(r.stored, string(s.Path))
	}
	placed := s != nil
	if s == nil {
		if s, err = r.gone.recall(f.path); err != nil {
			return t, err
		}
		placed = s != nil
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
	return tracked{Source: s, reader: r, operand: f.operand, placed: placed, first: f.first}, nil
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
func (r *Reader) tidy() error {
	r.compact()
	if r.sink == nil {
		return nil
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
			if r.active[string(s.Path)] == nil {
				if _, err := os.Lstat(string(s.Path)); isAbsent(err) {
					gone = append(gone, s)
				}
			}
		}
	}
	if err := r.gone.add(gone); err != nil {
		return err
	}
	for _, s := range gone {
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
		r.tidied = r.pollStart
	}
	return nil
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
