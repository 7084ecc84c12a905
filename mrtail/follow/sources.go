package follow

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
)

// forgetAfter is how long the cursors of a source that has gone are kept, in case it comes back.
const forgetAfter = 7 * 24 * time.Hour

func (r *Reader) addPartition(o *operand, p seglog.Partition) {
	path := r.absolute(p.Dir())
	// While it did not exist, the name was taken for a file's.
	for _, awaited := range []string{r.absolute(p.Log.Dir), path} {
		if s := r.stored[awaited]; s != nil && s.Log == "" && len(s.Cursors) == 0 {
			r.drop(func(other *Source) bool { return other == s })
		}
	}
	if r.active[path] != nil {
		return
	}
	t := r.tallyFor(found{o, p.Dir(), path}, logOf(p))
	r.activate(&partition{tally: t, files: p})
}

// addFamilies counts a rotated copy to its live file, and a link to its target, so that neither is read twice.
func (r *Reader) addFamilies(files []found) {
	named := map[string]bool{}
	for _, f := range files {
		named[f.path] = true
	}
	var copies []found
	for _, f := range files {
		target := targetOf(f.path)
		switch {
		case r.baseOf(f.path, named) != "":
			copies = append(copies, f)
		case target == f.path || !named[target] && r.active[target] == nil:
			r.familyOf(f)
		}
	}
	for _, f := range copies {
		base := r.baseOf(f.path, named)
		for r.baseOf(base, named) != "" {
			base = r.baseOf(base, named)
		}
		name := filepath.Join(filepath.Dir(f.name), filepath.Base(base))
		if owner := r.familyOf(found{f.operand, name, base}); owner != nil {
			r.absorb(owner, f.path)
		}
	}
}

// baseOf returns the path of the source of which a file is a rotated copy, or "".
func (r *Reader) baseOf(path string, named map[string]bool) string {
	if r.Snapshot {
		return ""
	}
	for _, name := range parseName(filepath.Base(path)).bases() {
		base := filepath.Join(filepath.Dir(path), name)
		if named[base] || r.active[base] != nil {
			return base
		}
		if r.stored[base] != nil {
			if _, err := os.Lstat(base); errors.Is(err, fs.ErrNotExist) {
				return base
			}
		}
	}
	return ""
}

// familyOf returns nil if the path is a partition's.
func (r *Reader) familyOf(f found) *family {
	if r.active[f.path] == nil {
		r.activate(&family{tally: r.tallyFor(f, f.name), since: f.since, wanted: map[string]bool{}})
	}
	owner, _ := r.active[f.path].(*family)
	return owner
}

// absorb makes a file one of a family's copies, with the cursors that it had as a source of its own.
func (r *Reader) absorb(owner *family, path string) {
	if !owner.placed {
		owner.wanted[path] = true
	}
	if s := r.stored[path]; s != nil {
		for i := range s.Cursors {
			if s.Cursors[i].Role.isLive() {
				s.Cursors[i].Role = roleRotated
			}
		}
		owner.Cursors, owner.quiet = append(s.Cursors, owner.Cursors...), false
		r.drop(func(other *Source) bool { return other == s })
	}
}

// tallyFor finds what is stored of a source by its path or else, as when its directory has moved, by its alias.
func (r *Reader) tallyFor(f found, alias string) tally {
	s := r.stored[f.path]
	if other := r.byAlias[alias]; s == nil && other != nil && r.stored[string(other.Path)] == other && r.active[string(other.Path)] == nil {
		s = other
		delete(r.stored, string(s.Path))
	}
	placed := s != nil
	if !placed {
		s = &Source{}
		r.known.Sources = append(r.known.Sources, s)
	}
	if r.sink != nil || !placed {
		s.Name = sealed.Text(f.name)
	}
	s.Path, r.stored[f.path] = sealed.Text(f.path), s
	return tally{Source: s, reader: r, placed: placed, first: f.first, rank: f.rank}
}

func (r *Reader) activate(s source) {
	r.sources, r.active[string(s.state().Path)] = append(r.sources, s), s
}

func (r *Reader) drop(unwanted func(*Source) bool) {
	r.known.Sources = slices.DeleteFunc(r.known.Sources, func(s *Source) bool {
		if !unwanted(s) {
			return false
		}
		if f, ok := r.active[string(s.Path)].(*family); ok {
			f.hold(nil)
		}
		delete(r.stored, string(s.Path))
		delete(r.active, string(s.Path))
		s.Cursors, r.changed = nil, true
		return true
	})
	r.sources = slices.DeleteFunc(r.sources, func(s source) bool { return r.active[string(s.state().Path)] != s })
}

// tidy forgets what has been gone for long, so that neither the position nor the reader grows without end.
func (r *Reader) tidy() {
	named := map[string]bool{}
	for _, o := range r.operands {
		named[o.text] = true
	}
	r.drop(func(s *Source) bool {
		if r.active[string(s.Path)] == nil {
			if _, err := os.Lstat(string(s.Path)); !isAbsent(err) {
				s.Missing = time.Time{}
			} else if s.Missing.IsZero() {
				s.Missing, r.changed = r.pollStart.UTC(), true
			}
		}
		return !s.Missing.IsZero() && time.Since(s.Missing) > forgetAfter && !named[string(s.Name)]
	})
	// A name that the shell found by a glob of its own may never be given again.
	for _, s := range r.known.Sources {
		named[string(s.Name)] = true
	}
	r.known.Operands = slices.DeleteFunc(r.known.Operands, func(o Operand) bool {
		return !named[string(o.Text)] && time.Since(o.Since) > forgetAfter
	})
	r.index()
	r.tidied = r.pollStart
}

func (r *Reader) index() {
	r.byInode, r.byAlias = map[uint64]*Source{}, map[string]*Source{}
	for _, s := range r.known.Sources {
		r.stored[string(s.Path)], r.byAlias[cmp.Or(s.Log, string(s.Name))] = s, s
		for _, c := range s.Cursors {
			r.byInode[c.Stamp.Inode] = s
		}
	}
	maps.DeleteFunc(r.byPath, func(path string, _ source) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}

// checkFound reports a name that stands for no file, live or rotated.
func (r *Reader) checkFound() error {
	for _, o := range r.operands {
		if o.isGlob || r.sink == nil {
			continue
		}
		if s := r.active[r.absolute(o.text)]; s != nil && !s.state().Missing.IsZero() {
			if err := r.absent(o.text, syscall.ENOENT); err != nil {
				return err
			}
		}
	}
	return nil
}
