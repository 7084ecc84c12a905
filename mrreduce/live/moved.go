package live

import (
	"os"
	"path/filepath"
	"syscall"

	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// A state that has gone was either removed, and its runs are garbage, or renamed, and still needs them. A hard link
// to it among the runs tells which: it has another name only in the second case.
const stateLink = ".state"

// linkState does what it can, since not every file system has hard links.
func (f *runFiles) linkState() {
	link := filepath.Join(f.dir, stateLink)
	if _, err := os.Stat(f.dir); err != nil {
		return
	}
	_ = os.Remove(link)
	if syscall.Rmdir(f.dir) == nil { // it was empty
		return
	}
	if state, err := filepath.EvalSymlinks(f.state); err == nil {
		_ = os.Link(state, link)
	}
}

// followState gives the runs of a renamed state its new name, so that the old name can start from nothing.
func (f *runFiles) followState() error {
	link, err := os.Stat(filepath.Join(f.dir, stateLink))
	if _, gone := os.Stat(f.state); err != nil || gone == nil {
		return nil //nolint:nilerr // there is nothing to follow
	}
	if stat, ok := link.Sys().(*syscall.Stat_t); !ok || stat.Nlink < 2 {
		return nil
	}
	siblings, _ := os.ReadDir(filepath.Dir(f.state))
	for _, sibling := range siblings {
		if info, err := sibling.Info(); err == nil && os.SameFile(info, link) {
			return store.Named(f.dir, os.Rename(f.dir, filepath.Join(filepath.Dir(f.state), sibling.Name()+".runs")))
		}
	}
	return hint.Errorf("move "+hint.Quote(f.dir)+" beside the file, as its name followed by .runs; or, if it is not needed, remove it",
		"%s: the state was moved away without its directory", f.state)
}
