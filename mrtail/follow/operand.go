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
	"mrtools/internal/store"
)

// operand is a file, a log, or a glob of them.
type operand struct {
	text     string
	rank     int // its place on the command line
	isGlob   bool
	first    bool // no poll, in this run or an earlier one, has had it
	since    time.Time
	polled   bool
	names    map[string]bool // those that have been dealt with, and are still there
	waiting  bool            // some have not
	listedAt time.Time       // when the directory that a glob was matched in was listed
}

// IsGlob reports whether an operand is a pattern rather than a name.
func IsGlob(text string) bool {
	if !strings.ContainsAny(text, "*?[") {
		return false
	}
	_, err := os.Lstat(text)
	return err != nil
}

// Glob returns the names that a pattern matches. As in the shell, a leading dot must be spelled out.
func Glob(pattern string) ([]string, error) {
	names, err := filepath.Glob(goPattern(pattern))
	if err != nil {
		return nil, store.Named(pattern, err)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return filepath.Base(name)[0] == '.' && filepath.Base(pattern)[0] != '.'
	}), nil
}

func goPattern(pattern string) string { return filepath.Clean(strings.ReplaceAll(pattern, "[!", "[^")) }

func (r *Reader) setOperands(texts []string) {
	since := map[string]time.Time{}
	for _, known := range r.known.Operands {
		since[string(known.Text)] = known.Since
	}
	for rank, text := range texts {
		o := &operand{text: text, rank: rank, since: since[text], isGlob: IsGlob(text) && r.stored[r.absolute(text)] == nil}
		if o.first = o.since.IsZero(); o.first {
			o.since, r.changed = time.Now().UTC(), true
			r.known.Operands = append(r.known.Operands, Operand{sealed.Text(text), o.since})
		}
		r.operands = append(r.operands, o)
	}
}

// absolute returns the one spelling of a name. A last element that is a link stays, as it may be pointed elsewhere.
func (r *Reader) absolute(name string) string {
	name = filepath.Clean(name)
	given := filepath.Dir(name)
	if r.resolved[given] == "" {
		dir, _ := filepath.Abs(given)
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
		r.resolved[given] = cmp.Or(dir, given)
	}
	return filepath.Join(r.resolved[given], filepath.Base(name))
}

// found is a file's name that no source stands for yet.
type found struct {
	*operand
	name, path string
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
			if dealt[name] = o.names[name]; dealt[name] {
				continue
			}
			isFile, err := r.classify(o, name, dealt)
			if err != nil {
				return err
			}
			if o.waiting = o.waiting || !dealt[name]; isFile {
				files = append(files, found{o, name, r.absolute(name)})
			}
		}
		o.names = dealt
	}
	if r.addFamilies(files); len(r.sources) > known {
		slices.SortStableFunc(r.sources, func(a, b source) int { return a.state().rank - b.state().rank })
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
	if dir := filepath.Dir(o.text); !IsGlob(dir) {
		d, err := r.list(filepath.Dir(r.absolute(o.text)), r.pollStart)
		if err != nil || o.polled && d.listedAt.Equal(o.listedAt) && !o.waiting {
			return nil, false, err
		}
		o.listedAt = d.listedAt
	}
	if names, err = Glob(o.text); err != nil || o.polled {
		return names, true, err
	}
	for _, s := range r.known.Sources {
		if matches, _ := filepath.Match(goPattern(o.text), string(s.Name)); matches && s.Log == "" {
			names = append(names, string(s.Name))
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) == 0 && o.first {
		return nil, true, r.absent(o.text, errors.New("no file matches"))
	}
	return names, true, nil
}

// absent is an error, unless the reader can wait.
func (r *Reader) absent(name string, cause error) error {
	err := store.Named(name, cause)
	if !r.Patient {
		return err
	}
	r.Warn(fmt.Errorf("%w; waiting for it", err))
	return nil
}

// classify adds a log's partitions, and reports whether the name is a file's instead. A name that may yet
// become a log's is left undealt.
func (r *Reader) classify(o *operand, name string, dealt map[string]bool) (isFile bool, err error) {
	info, err := os.Stat(name)
	switch {
	case isAbsent(err):
		_, seen := o.names[name]
		if s := r.stored[r.absolute(name)]; s != nil && s.Log != "" && !seen {
			return false, r.absent(name, err)
		}
		dealt[name] = o.isGlob
		return !seen, nil
	case err != nil:
		return false, store.Named(name, err)
	case info.Mode().IsRegular():
		dealt[name] = true
		return true, nil
	case !info.IsDir() && !o.isGlob:
		return false, fmt.Errorf("%s: is not a regular file, so it has no place to keep", name)
	case !info.IsDir():
		return false, nil
	}
	partitions, err := seglog.Find(name)
	if errors.Is(err, seglog.ErrNotLog) && (o.isGlob || r.Patient) {
		if r.watch(r.absolute(name)); !o.polled && !o.isGlob {
			return false, r.absent(name, seglog.ErrNotLog)
		}
		return false, nil
	}
	for _, p := range partitions {
		r.addPartition(o, p)
	}
	dealt[name] = true
	return false, err
}
