package follow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mrtools/internal/store"
)

// directory is a listing that all the sources in one directory share.
type directory struct {
	path     string
	stamp    Stamp
	settled  bool      // any change since the listing would have changed the stamp
	validAt  time.Time // when it was last known to be right
	listedAt time.Time
	names    []string // sorted
	subdirs  []string

	// These are made when they are first needed.
	bases   map[string][]string // usualBases of each name; it outlives the listing, as they are slow to find
	copies  map[string][]string // the names of the usual copies of each live file
	matches map[string][]string // the names that have each pattern
	census  *census
}

// list returns the directory as it was at some time since asOf. One that does not exist is empty.
func (r *Reader) list(path string, asOf time.Time) (*directory, error) {
	if d := r.directories[path]; d == nil || !d.validAt.After(asOf) {
		r.watch(path)
	}
	return r.listUnwatched(path, asOf)
}

func (r *Reader) listUnwatched(path string, asOf time.Time) (*directory, error) {
	d := r.directories[path]
	if d == nil {
		d = &directory{path: path}
		r.directories[path] = d
	}
	if d.validAt.After(asOf) {
		return d, nil
	}
	now := time.Now()
	info, err := os.Stat(path)
	switch {
	case isAbsent(err) || err == nil && !info.IsDir():
		*d = directory{path: path}
	case err != nil:
		return nil, store.Named(path, err)
	case !d.settled || d.stamp != stampOf(info):
		if err := d.read(); err != nil {
			return nil, store.Named(path, err)
		}
		d.stamp, d.listedAt = stampOf(info), now
		d.settled = now.After(d.stamp.settledAt())
	}
	d.validAt = now
	return d, nil
}

func (d *directory) read() error {
	entries, err := os.ReadDir(d.path)
	// Without permission its files can still be followed, and a rotation will show as a gap.
	if err != nil && !errors.Is(err, fs.ErrPermission) && !isAbsent(err) {
		return err
	}
	*d = directory{path: d.path, bases: d.bases, names: make([]string, len(entries))}
	for i, entry := range entries {
		d.names[i] = entry.Name()
		if entry.IsDir() {
			d.subdirs = append(d.subdirs, entry.Name())
		}
	}
	return nil
}

func (d *directory) has(name string) bool {
	_, found := slices.BinarySearch(d.names, name)
	return found
}

func (d *directory) startingWith(prefix string) []string {
	from, _ := slices.BinarySearch(d.names, prefix)
	to := from
	for to < len(d.names) && strings.HasPrefix(d.names[to], prefix) {
		to++
	}
	return d.names[from:to]
}

// isBeingCompressed relies on a compressor's removing its input only once its output is whole.
func (d *directory) isBeingCompressed(name string) bool {
	return isNamedCompressed(name) && d.has(plainName(name))
}

// usualCopies returns the names of the usual copies of each live file, which need not exist.
func (d *directory) usualCopies() map[string][]string {
	if d.copies != nil {
		return d.copies
	}
	known := d.bases
	d.bases, d.copies = make(map[string][]string, len(d.names)), map[string][]string{}
	for _, name := range d.names {
		bases, found := known[name]
		if !found {
			bases = usualBases(name)
		}
		d.bases[name] = bases
		for _, base := range bases {
			d.copies[base] = append(d.copies[base], name)
		}
	}
	return d.copies
}

func (d *directory) basesOf(name string) []string {
	d.usualCopies()
	return d.bases[name]
}

func (d *directory) matching(pattern string) []string {
	names, known := d.matches[pattern]
	if known {
		return names
	}
	prefix, _, _ := strings.Cut(pattern, wildcard)
	for _, name := range d.startingWith(prefix) {
		if hasPattern(name, pattern) {
			names = append(names, name)
		}
	}
	if d.matches == nil {
		d.matches = map[string][]string{}
	}
	d.matches[pattern] = names
	return names
}

// listPattern returns the files that match a pattern, which may have wildcards in any element of its path.
func (r *Reader) listPattern(pattern string, asOf time.Time) (found []listedFile, err error) {
	parents, last := []listedFile{{path: filepath.Dir(pattern)}}, filepath.Base(pattern)
	if strings.Contains(parents[0].path, wildcard) {
		if parents, err = r.listPattern(parents[0].path, asOf); err != nil {
			return nil, err
		}
	}
	own := numbersOf(last)
	for _, parent := range parents {
		d, err := r.list(parent.path, asOf)
		if err != nil {
			return nil, err
		}
		for _, name := range d.matching(last) {
			serial := slices.Concat(parent.serial, parseName(name, own).serial)
			found = append(found, listedFile{path: filepath.Join(d.path, name), pattern: pattern, serial: serial, hasPlainTwin: d.isBeingCompressed(name)})
		}
	}
	return found, nil
}
