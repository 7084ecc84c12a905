// Package lsm keeps a sorted table in a log-structured merge tree, so that an update costs what it
// touches, and no part of the table need be in memory.
//
// A tree is a list of runs, oldest first. A run is never changed: an update adds one, and a key's value
// is what the newest run with that key says. Runs are merged until each is larger than all the newer ones
// together. So there are logarithmically many, and they take at most twice the space of the oldest.
//
// A value is one or more pieces, and has a stamp. Nothing is deleted by key: values expire by their
// stamps. A new value's stamp must not be below that of the value it replaces, so the old one expires no
// later, and cannot reappear.
//
// The caller stores the list of runs, which is what commits an update.
package lsm

import (
	"errors"
	"math"
	"os"
	"slices"
)

// ErrDamaged means that a run is not as it was written.
var ErrDamaged = errors.New("the state is damaged")

// Files is where runs too large for memory are kept.
type Files interface {
	// Create returns a new file, open for reading and writing.
	Create() (name string, file *os.File, err error)
	Open(name string) (*os.File, error)
	// Error words the failure of an operation on a file.
	Error(name string, err error) error
}

// Run describes a run. Users store this format: it must never change.
type Run struct {
	File    string `json:"file,omitempty"` // "" if the run is Data
	Data    []byte `json:"-"`
	Size    int64  `json:"size"`
	Root    block  `json:"root"`
	Height  int    `json:"height"`  // of the index; 0 if the root is the only leaf
	Newest  int64  `json:"newest"`  // the greatest stamp
	Expired int64  `json:"expired"` // values with stamps up to this are gone

	file  *os.File
	isNew bool // it has not been synced
}

// inlineSize is the most that a run may take and stay in memory. Only the newest run does.
const inlineSize = 64 << 10

// Tree is a table. It is not safe for concurrent use.
type Tree struct {
	runs    []*Run
	files   Files
	compare func(a, b []byte) int
}

// Open returns the tree that has the given runs, which may be none. The caller must close it.
func Open(runs []*Run, files Files, compare func(a, b []byte) int) (*Tree, error) {
	t := &Tree{runs: slices.Clone(runs), files: files, compare: compare}
	for _, run := range runs {
		if err := run.open(files); err != nil {
			t.Close()
			return nil, files.Error(run.File, err)
		}
	}
	return t, nil
}

func (r *Run) open(files Files) (err error) {
	size := int64(len(r.Data))
	if r.File != "" {
		if r.file, err = files.Open(r.File); err != nil {
			return err
		}
		info, err := r.file.Stat()
		if err != nil {
			return err
		}
		size = info.Size()
	}
	if size != r.Size {
		return ErrDamaged
	}
	return nil
}

func (r *Run) close() {
	if r.file != nil {
		_ = r.file.Close() // Sync has reported on whatever is to last
	}
}

// Sync makes the runs' files durable, and returns the runs.
func (t *Tree) Sync() ([]*Run, error) {
	for _, run := range t.runs {
		if run.isNew {
			if err := run.file.Sync(); err != nil {
				return nil, t.files.Error(run.File, err)
			}
		}
		run.isNew = false
	}
	return slices.Clone(t.runs), nil
}

// Expire removes the values with stamps up to limit, but not those that are added later.
func (t *Tree) Expire(limit int64) {
	t.runs = slices.DeleteFunc(t.runs, func(run *Run) bool {
		if run.Expired = max(run.Expired, limit); run.Newest > run.Expired {
			return false
		}
		run.close()
		return true
	})
}

// Close empties the tree, and closes its files. It does not remove them.
func (t *Tree) Close() { t.Expire(math.MaxInt64) }

// Update adds the values that fill writes, unless that fails. Readers that were made before see the old
// values while fill runs, and must not be used afterwards.
func (t *Tree) Update(fill func(*Writer) error) error {
	run, err := t.write(fill)
	if run == nil {
		return err
	}
	t.runs = append(t.runs, run)
	from, newer := len(t.runs)-1, int64(0)
	for i := from - 1; i >= 0; i-- {
		newer += t.runs[i+1].Size
		if t.runs[i].Size <= newer || t.runs[i].File == "" {
			from = i
		}
	}
	if from == len(t.runs)-1 {
		return nil
	}
	return t.replace(from, func(w *Writer) error {
		r := t.newReader(t.runs[from:])
		add := func(stamp int64, piece []byte) error { return w.Add(r.Key(), stamp, piece) }
		return r.Each(func(key []byte) error { return r.Get(key, add) })
	})
}

// Rewrite replaces all values by those that fill writes.
func (t *Tree) Rewrite(fill func(*Writer) error) error { return t.replace(0, fill) }

func (t *Tree) replace(from int, fill func(*Writer) error) error {
	run, err := t.write(fill)
	if err != nil {
		return err
	}
	for _, old := range t.runs[from:] {
		old.close()
	}
	t.runs = t.runs[:from]
	if run != nil {
		t.runs = append(t.runs, run)
	}
	return nil
}
