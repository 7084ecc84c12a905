package follow

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// operand is a file, a log, or a glob of them.
type operand struct {
	text       string
	relativeTo string // the directory that was put before text, and that names are shown without
	rank       int    // its place on the command line
	isGlob     bool
	first      bool      // no poll has had it: for a glob, not in an earlier run either
	since      time.Time // a copy from before then is old, if its source is new
	polled     bool
	names      map[string]bool // those that are there, and whether each has been dealt with
	waiting    bool            // some have not
	dirs       []string        // the directories that a glob was matched in
	listings   []time.Time     // and when they were listed
}

func (r *Reader) setOperands(texts []string) {
	p, now := &r.position, time.Now().UTC()
	r.firstRun = p.Since.IsZero() && len(p.Operands) == 0
	isLate := r.firstRun && !r.Since.IsZero()
	if isLate {
		now = r.Since
	}
	r.lastRun = cmp.Or(p.Polled, now)
	if p.Since.IsZero() {
		p.Since, r.changed = now, true
		if len(p.Operands) > 0 {
			p.Since = p.Operands[0].Since
		}
	}
	if len(texts) > 0 {
		p.Exclude = nil
		for _, glob := range r.Exclude {
			p.Exclude = append(p.Exclude, sealed.Text(glob))
		}
	}
	dir, _ := os.Getwd()
	for rank, text := range texts {
		o := &operand{text: text, rank: rank, first: true, since: r.lastRun}
		if o.isGlob = source.IsGlob(text) && r.stored[r.absolute(text)] == nil; o.isGlob {
			at := slices.IndexFunc(p.Operands, func(known Operand) bool { return string(known.Text) == text })
			if o.first = at < 0; o.first {
				at, p.Operands = len(p.Operands), append(p.Operands, Operand{Text: sealed.Text(text), Since: now})
			}
			r.changed = r.changed || string(p.Operands[at].Dir) != dir
			o.since, p.Operands[at].Dir = p.Operands[at].Since, sealed.Text(dir)
		}
		o.first = o.first && !isLate
		r.operands = append(r.operands, o)
	}
}

// absolute returns the one spelling of a name. A last element that is a link stays, as it may be pointed elsewhere.
func (r *Reader) absolute(name string) string {
	name = filepath.Clean(name)
	return filepath.Join(r.resolve(filepath.Dir(name)), filepath.Base(name))
}

func (r *Reader) resolve(given string) string {
	if r.resolved[given] == "" {
		dir, _ := filepath.Abs(given)
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
		r.resolved[given] = cmp.Or(dir, given)
	}
	return r.resolved[given]
}

// found is a file's name that no source stands for yet.
type found struct {
	*operand
	name, path string
	inode      uint64 // 0 if it is not there
	target     string // path, with its symbolic links followed
}

// expand adds the sources that have appeared since the last poll.
func (r *Reader) expand() error {
	var files []found
	known := len(r.sources)
	for _, o := range r.operands {
		names, changed, err := r.namesOf(o)
		if err != nil {
			return err
		} else if !changed {
			continue
		}
		o.waiting = false
		dealt := make(map[string]bool, len(names))
		for _, name := range names {
			if dealt[name] = o.names[name] || r.Excludes(name); dealt[name] {
				continue
			}
			f := found{operand: o, name: name, path: r.absolute(name)}
			isFile, err := r.classify(&f, dealt)
			if err != nil {
				return err
			}
			o.waiting = o.waiting || !dealt[name]
			if isFile {
				files = append(files, f)
			}
		}
		o.names = dealt
	}
	r.addFamilies(files)
	if len(r.sources) > known {
		slices.SortStableFunc(r.sources, func(a, b poller) int { return a.state().operand.rank - b.state().operand.rank })
	}
	for _, o := range r.operands {
		o.first, o.polled = false, true
	}
	return nil
}

// namesOf includes, the first time, the stored sources that a glob would match if they were still there.
func (r *Reader) namesOf(o *operand) (names []string, changed bool, err error) {
	if !o.isGlob {
		return []string{o.text}, !o.polled || o.waiting, nil
	}
	dirs := []string{filepath.Dir(o.text)}
	if strings.ContainsAny(dirs[0], `*?[\`) {
		if dirs, err = source.Glob(dirs[0]); err != nil {
			return nil, false, err
		}
	}
	listed, listings := make([]*directory, len(dirs)), make([]time.Time, len(dirs))
	for i, dir := range dirs {
		if listed[i], err = r.list(r.resolve(dir), r.pollStart); err != nil {
			return nil, false, err
		}
		listings[i] = listed[i].listedAt
	}
	if o.polled && !o.waiting && slices.Equal(listings, o.listings) {
		return nil, false, nil
	}
	o.listings, o.dirs = listings, nil
	for i, dir := range dirs {
		o.dirs = append(o.dirs, listed[i].path)
		names = append(names, r.matchesIn(o, dir, listed[i])...)
	}
	if !o.polled {
		slices.Sort(names)
		listed := names
		for _, s := range r.position.Sources {
			if _, isListed := slices.BinarySearch(listed, string(s.Name)); !isListed && s.Log == "" && source.Match(o.text, string(s.Name)) {
				names = append(names, string(s.Name))
			}
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) == 0 && o.first {
		if _, err := source.Glob(o.text); err != nil {
			return nil, false, err
		}
		if r.Resumes && exists(fixedDirectory(o.text)) {
			return nil, true, nil // its files may come before the next run
		}
		return nil, true, r.absent(o.text, errors.New("no file matches"))
	}
	return names, true, nil
}

// fixedDirectory returns the directory of a glob, as far as it has no wildcard.
func fixedDirectory(glob string) string {
	dir := filepath.Dir(glob)
	for source.IsGlob(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// matchesIn includes the names of which only copies are left: they were rotated or compressed before any poll saw them.
func (r *Reader) matchesIn(o *operand, dir string, d *directory) (names []string) {
	glob := filepath.Base(o.text)
	for _, name := range d.names {
		if source.Match(glob, name) {
			names = append(names, filepath.Join(dir, name))
			continue
		}
		for _, base := range slices.Backward(d.basesOf(name)) {
			if source.Match(glob, base) {
				if given := filepath.Join(dir, base); !d.has(base) && (o.names[given] || r.isNewCopy(o, filepath.Join(d.path, name))) {
					names = append(names, given)
				}
				break
			}
		}
	}
	return names
}

func (r *Reader) isNewCopy(o *operand, path string) bool {
	copied, _ := statFile(path)
	if copied == nil || r.Excludes(path) {
		return false
	}
	wantsAll := o.first && r.Rotated
	return wantsAll || !copied.stamp.settledAt().Before(o.since)
}

// absent is an error, unless the reader can wait.
func (r *Reader) absent(name string, cause error) error {
	err := store.Named(name, cause)
	switch {
	case r.Patient:
		r.Warn(fmt.Errorf("%w; waiting for it", err))
	case r.ListsAbsent:
		r.absentees = append(r.absentees, Absence{name, err})
	default:
		return err
	}
	return nil
}

// Absence is an operand that stands for no file.
type Absence struct {
	Operand string
	Err     error
}

// TakeAbsent returns those that have been found under ListsAbsent since the last call.
func (r *Reader) TakeAbsent() (absent []Absence) {
	absent, r.absentees = r.absentees, nil
	return absent
}

// classify adds a log's partitions, and reports whether the name is a file's instead. A name that may yet
// become a log's is left undealt.
func (r *Reader) classify(f *found, dealt map[string]bool) (isFile bool, err error) {
	f.target = f.path
	info, err := os.Lstat(f.name)
	if err == nil && info.Mode().Type() == os.ModeSymlink {
		f.target = targetOf(f.path)
		info, err = os.Stat(f.name)
	}
	switch {
	case isAbsent(err):
		_, seen := f.names[f.name]
		if s := r.stored[f.path]; s != nil && s.Log != "" && !seen && r.sink != nil {
			return false, r.absent(f.name, err)
		}
		dealt[f.name] = f.isGlob
		return !seen, nil
	case err != nil:
		dealt[f.name] = true
		return true, nil //nolint:nilerr // its scan meets the same error, which then stops no other source
	case info.Mode().IsRegular():
		dealt[f.name], f.inode = true, stampOf(info).Inode
		return true, nil
	case !info.IsDir() && !f.isGlob:
		return false, fmt.Errorf("%s: is not a regular file, so it has no place to keep", f.name)
	case !info.IsDir():
		return false, nil
	}
	partitions, err := seglog.Find(f.name)
	if errors.Is(err, seglog.ErrNotLog) && (f.isGlob || r.Patient) {
		r.watch(f.path)
		if !f.polled && !f.isGlob {
			return false, r.absent(f.name, seglog.ErrNotLog)
		}
		return false, nil
	}
	for _, p := range partitions {
		r.addPartition(f.operand, p)
	}
	dealt[f.name] = true
	return false, err
}
