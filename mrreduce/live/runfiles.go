package live

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mrtools/internal/batch"
	"mrtools/internal/hint"
	"mrtools/internal/store"
	"mrtools/mrreduce/live/lsm"
)

// runFiles is the directory of a state's runs. It exists only while there are any. A file in it counts
// once the state names it, and no name is used twice, so copies of a state can share files.
type runFiles struct {
	state, dir string
	created    bool // some file, by this run
}

func newRunFiles(state string) *runFiles { return &runFiles{state: state, dir: state + ".runs"} }

func (f *runFiles) Create() (name string, file *os.File, err error) {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(f.state); err == nil {
		mode = info.Mode().Perm() // the keys are no less private here
	}
	if err := store.MakeDir(f.dir); err != nil {
		return "", nil, err
	}
	name, f.created = strings.ToLower(rand.Text())+batch.ImmutableSuffix, true
	file, err = os.OpenFile(filepath.Join(f.dir, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	return name, file, err
}

func (f *runFiles) Open(name string) (*os.File, error) { return os.Open(filepath.Join(f.dir, name)) }

func (f *runFiles) Error(name string, err error) error {
	path := filepath.Join(f.dir, name)
	switch {
	case errors.Is(err, lsm.ErrDamaged) && name == "":
		return store.Named(f.state, errDamaged)
	case errors.Is(err, lsm.ErrDamaged):
		return hint.With(store.Named(path, err), "restore the state from a backup, or remove "+f.state+" to start from nothing")
	case errors.Is(err, fs.ErrNotExist) && !f.created:
		return hint.Errorf("a state is its file and its .runs directory: copy, move and restore them together", "%s: a part of the state is missing", path)
	}
	return store.Named(path, err)
}

// setOrphansAside keeps the runs of a state that has gone, since it may only have been renamed.
func (f *runFiles) setOrphansAside() error {
	_, stateErr := os.Stat(f.state)
	entries, _ := os.ReadDir(f.dir) // keepOnly reports a failure
	if !errors.Is(stateErr, fs.ErrNotExist) || len(entries) == 0 {
		return nil
	}
	aside := f.dir + ".old"
	if err := os.RemoveAll(aside); err != nil {
		return store.Named(aside, err)
	}
	return store.Named(f.dir, os.Rename(f.dir, aside))
}

// sync makes the names of new files durable.
func (f *runFiles) sync() error {
	if !f.created {
		return nil
	}
	return store.Named(f.dir, store.SyncDir(f.dir))
}

// keepOnly removes the files of all other runs. The state on disk must name none of them.
func (f *runFiles) keepOnly(runs []*lsm.Run) error {
	entries, err := os.ReadDir(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return store.Named(f.dir, err)
	}
	unwanted := slices.DeleteFunc(slices.Clone(entries), func(entry fs.DirEntry) bool {
		return !strings.HasSuffix(entry.Name(), batch.ImmutableSuffix) || slices.ContainsFunc(runs, func(run *lsm.Run) bool { return run.File == entry.Name() })
	})
	if len(unwanted) > 0 { // a power cut must not bring back a state that names them
		err = store.SyncDir(filepath.Dir(f.dir))
	}
	for i := 0; i < len(unwanted) && err == nil; i++ {
		err = os.Remove(filepath.Join(f.dir, unwanted[i].Name()))
	}
	if err == nil && len(unwanted) == len(entries) {
		_ = os.Remove(f.dir) // it may be a mount point
	}
	return store.Named(f.dir, err)
}
