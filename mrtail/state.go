package mrtail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
	"mrtools/internal/store"
)

// The entries of a state directory. Only the checkpoint says what has been committed.
const (
	lockName       = "lock"
	checkpointName = "checkpoint"
	filesPrefix    = "files-"   // $MR_STATE as a batch left it
	workPrefix     = "work-"    // $MR_STATE while the command runs
	outboxPrefix   = "outbox-"  // what mrsplit --append was given in a batch
	backlogPrefix  = "backlog-" // what the command of --source printed
	gonePrefix     = "gone-"    // see spillGone
	oldGoneName    = "gone"     // where version 2 kept the files that had gone
	spoolName      = "batch"    // the lines of the batch in hand
	runningName    = "running"
	failedName     = "failed" // these two describe that batch
	outputName     = "output"
	skippedName    = "skipped"
)

var checkpointFormat = sealed.Format[checkpoint]{Name: "mrtail-state", Version: 3, Oldest: 1}

// checkpoint is all that a commit changes. Replacing its file is the commit.
type checkpoint struct {
	Batch int64 `json:"batch"` // how many have been committed
	place
	Behind bool    `json:"behind,omitempty"` // the command was last told that there is more to come
	Files  tree    `json:"files,omitzero"`
	Output *output `json:"output,omitempty"` // committed, but perhaps not yet delivered
	Outbox string  `json:"outbox,omitempty"` // likewise
}

// state is a state directory.
type state struct {
	checkpoint
	dir  string
	lock *flock.Flock

	spilled []byte // the list that spillGone last stored
}

func (s *state) path(name string) string { return filepath.Join(s.dir, name) }

func (s *state) filesPath(batch int64) string {
	return s.path(filesPrefix + strconv.FormatInt(batch, 10))
}

// openState locks the directory, which it makes if need be. Commands do not inherit the lock.
func openState(dir string) (*state, error) {
	s := &state{dir: dir, lock: flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR))} // NFS locks no file that is only read
	if err := s.makeDir(); err != nil {
		return nil, err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, store.Named(dir, err)
	} else if !locked {
		return nil, fmt.Errorf("%s: busy: another mrtail is using it", dir)
	}
	err := s.readCheckpoint()
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.checkVacant(); err == nil {
			err = s.commit(s.checkpoint)
		}
	}
	if err == nil && s.Files.Batch == 0 {
		// Its presence also tells a directory that has lost its checkpoint from a new one.
		err = store.Named(dir, os.MkdirAll(s.filesPath(0), 0o777))
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

// makeDir keeps a new directory private, as it will hold lines of logs that others may not read.
func (s *state) makeDir() error {
	if _, err := os.Stat(s.path(lockName)); err == nil {
		return nil
	}
	parent := filepath.Dir(filepath.Clean(s.dir))
	if err := store.MakeDir(parent); err != nil {
		return store.Named(s.dir, err)
	}
	if err := os.Mkdir(s.dir, 0o700); err == nil {
		return store.Named(s.dir, store.SyncDir(parent))
	} else if !errors.Is(err, fs.ErrExist) {
		return store.Named(s.dir, err)
	}
	vacant := s.checkVacant()
	if _, err := os.Stat(s.path(checkpointName)); err == nil {
		return nil
	}
	return vacant
}

func (s *state) checkVacant() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if name := entry.Name(); name != lockName && !isTemporary(name) {
			return hint.Errorf("give --state a directory of its own; a new one starts from the beginning",
				"%s: holds %q but no %s, so it is damaged or is not a state directory", s.dir, name, checkpointName)
		}
	}
	return store.Named(s.dir, err)
}

func isTemporary(name string) bool {
	return strings.HasPrefix(name, "."+checkpointName) || strings.HasPrefix(name, "."+oldGoneName) || strings.HasPrefix(name, "."+failedName)
}

func (s *state) readCheckpoint() error {
	stored, err := checkpointFormat.Read(s.path(checkpointName))
	if err != nil {
		return explainDamage(err)
	}
	s.checkpoint = *stored
	return nil
}

func explainDamage(err error) error {
	if _, isSystem := errors.AsType[syscall.Errno](err); isSystem || hint.Of(err) != "" {
		return err
	}
	return hint.With(err, "restore the directory from a backup, or read everything again with a new one")
}

func (s *state) commit(next checkpoint) error {
	data, err := encodeWithPlace(checkpointFormat, &next, &next.place)
	if err != nil {
		return err
	}
	if err := store.WriteFile(s.path(checkpointName), data); err != nil {
		return err
	}
	s.checkpoint = next
	return nil
}

// sweep removes what the checkpoint does not need. The command of a killed run may still be
// writing there, so whatever stays is left for the next sweep.
func (s *state) sweep(keepBatch bool) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case s.Output != nil && name == s.Output.File, s.path(name) == s.filesPath(s.Files.Batch), name == s.Outbox:
		case name == s.Gone.File:
		case name == oldGoneName:
			if s.positionJSON != nil { // a commit of this run has taken it over
				_ = os.Remove(s.path(name))
			}
		case s.Fetched != nil && name == s.Fetched.Backlog.File:
		case strings.HasPrefix(name, outboxPrefix):
			_ = seglog.Forget(s.path(name)) // a receipt that stays is a few bytes that nobody reads
			_ = os.RemoveAll(s.path(name))
		case name == spoolName, name == runningName, name == failedName, strings.HasPrefix(name, backlogPrefix), strings.HasPrefix(name, gonePrefix):
			if !keepBatch {
				_ = os.Remove(s.path(name))
			}
		case name == outputName, isTemporary(name), strings.HasPrefix(name, workPrefix), strings.HasPrefix(name, filesPrefix):
			_ = os.RemoveAll(s.path(name))
		}
	}
}
