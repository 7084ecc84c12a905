package follow

import (
	"path/filepath"
	"slices"

	"mrtools/internal/sealed"
)

// learn adds the pattern of a file that a live file has been rotated to.
func (f *family) learn(path, live string) {
	if slices.Contains(f.homes(), filepath.Dir(path)) && slices.Contains(usualBases(filepath.Base(path)), filepath.Base(f.target)) {
		return // the listing has missed it, which confirm will notice
	}
	f.addPattern(filepath.Dir(f.target), filepath.Dir(path), patternFor(filepath.Base(path), filepath.Base(live)))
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
		f.Patterns = append(f.Patterns, pattern)
	}
}

// expand returns the absolute form of a stored pattern.
func (f *family) expand(pattern sealed.Text) string {
	return filepath.Join(filepath.Dir(string(f.Path)), string(pattern))
}
