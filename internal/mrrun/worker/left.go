package worker

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/store"
)

// leftMarker says that the parts beside it are those of an earlier --leave, and may be replaced.
const leftMarker = ".mrrun-left"

// left is the directory of --leave. Parts are staged inside it until the whole job has succeeded.
type left struct{ dir, stage string }

func openLeft(setup *protocol.Setup) (*left, error) {
	dir, err := filepath.Abs(plan.ExpandHome(setup.Leave))
	if err != nil {
		return nil, err
	}
	l := &left{dir, filepath.Join(dir, "."+privateName(setup))}
	if _, err := os.Stat(filepath.Join(dir, leftMarker)); err != nil && len(l.parts()) > 0 {
		return nil, hint.Errorf("choose another directory for --leave", "%s: will not replace parts that --leave did not put there", dir)
	}
	if !setup.Resume {
		l.removeStage()
		cleanup.Add(l.removeStage)
	}
	return l, store.Named(dir, cleanup.Shield(func() error { return os.MkdirAll(l.stage, 0o777) }))
}

func (l *left) removeStage() { _ = os.RemoveAll(l.stage) }

func (l *left) parts() (paths []string) {
	isPart := regexp.MustCompile(`^part-\d{5,}(\.gz|\.zst)?$`)
	entries, _ := os.ReadDir(l.dir) // a directory that cannot be read fails later, when it is written
	for _, entry := range entries {
		if isPart.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(l.dir, entry.Name()))
		}
	}
	return paths
}

func (l *left) staged(id uint64) string { return filepath.Join(l.stage, strconv.FormatUint(id, 10)) }

func (l *left) ids() (ids []uint64) {
	entries, _ := os.ReadDir(l.stage) // what is not found is made again
	for _, entry := range entries {
		if id, err := strconv.ParseUint(entry.Name(), 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// clear comes before publish on every host, since several may share the directory.
func (l *left) clear() error {
	for _, path := range l.parts() {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return store.Named(path, err)
		}
	}
	return store.Named(l.dir, os.WriteFile(filepath.Join(l.dir, leftMarker), nil, 0o666))
}

func (l *left) publish(parts []protocol.LeftPart) error {
	return store.Named(l.dir, cleanup.Shield(func() error {
		for _, part := range parts {
			if err := os.Rename(l.staged(part.ID), filepath.Join(l.dir, part.Name)); err != nil {
				return err
			}
		}
		l.removeStage()
		return store.SyncDir(l.dir)
	}))
}
