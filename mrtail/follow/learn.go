package follow

import (
	"path/filepath"
	"slices"

	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// adoptStrays learns the names of the strays that are the family's. If there is one, the scan must start again.
func (f *family) adoptStrays(sc *scan, decisions []decision) error {
	patterns, anyAdopted := len(f.Patterns), false
	for _, d := range decisions {
		if d.action != adopt {
			continue
		}
		found, name := sc.strays[d.file], filepath.Base(d.file.path)
		receiver, isSource := f.reader.active[found.path].(*family)
		// A label names no log, so it is not a passing name's to learn.
		isOthers := !found.isNamedAsRotated() || name[0] == '@' && sc.survey.live == nil
		switch anyAdopted = true; {
		case d.reason == movedHere && isSource && isOthers && d.cursor.mayHaveMore():
			receiver.takeOver(f.Source, slices.Index(f.Cursors, *d.cursor))
			return errRescan
		case !slices.Contains(f.homes(), filepath.Dir(found.path)) || !slices.Contains(usualBases(name), filepath.Base(f.target)):
			f.addPattern(filepath.Dir(f.target), filepath.Dir(found.path), patternFor(name, filepath.Base(found.live)))
		}
	}
	switch {
	case len(f.Patterns) > patterns:
		return errRescan
	case anyAdopted: // the listing has missed it
		return store.Named(string(f.Name), errChanged)
	}
	return nil
}

// prunePatterns keeps those that have files, and the latest few.
func (f *family) prunePatterns() {
	const mostUnused = 8
	if surplus := len(f.Patterns) - mostUnused; surplus > 0 {
		used := slices.DeleteFunc(slices.Clone(f.Patterns[:surplus]), func(pattern sealed.Text) bool {
			return !slices.ContainsFunc(f.listed, func(l listedFile) bool { return l.pattern == f.expand(pattern) })
		})
		f.Patterns = append(used, f.Patterns[surplus:]...)
	}
}

// learnFromLink adds the pattern of the files that a link has passed on its way to another.
func (f *family) learnFromLink() {
	if c := f.current(); c != nil && c.Path != "" && c.Path != f.Path && string(c.Path) != f.target {
		old, now := string(c.Path), f.target
		f.addPattern(filepath.Dir(old), filepath.Dir(now), linkPattern(filepath.Base(now), filepath.Base(old)))
		f.addPattern(filepath.Dir(now), filepath.Dir(old), linkPattern(filepath.Base(old), filepath.Base(now)))
	}
}

// addPattern makes wildcards only in the directories that lead from one to the other.
func (f *family) addPattern(from, dir, name string) {
	between, _ := filepath.Rel(from, dir) // both are absolute
	relative, _ := filepath.Rel(filepath.Dir(string(f.Path)), filepath.Join(from, directoryPattern(between), name))
	if pattern := sealed.Text(relative); !slices.Contains(f.Patterns, pattern) {
		f.Patterns, f.learned = append(f.Patterns, pattern), true
	}
}

// expand returns the absolute form of a stored pattern.
func (f *family) expand(pattern sealed.Text) string {
	return filepath.Join(filepath.Dir(string(f.Path)), string(pattern))
}
