package driver

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"

	"mrtools/internal/cleanup"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/store"
)

const journalVersion = 2

// journal is the hidden directory in which the output of -o is made. Besides the finished tasks' output
// it holds a list of them, a line of JSON each, from which --resume goes on. Nothing is synced:
// what is kept is checked against its sum before it is used. find, add and close work on nil.
type journal struct {
	dir    string
	token  string // names what the hosts keep
	resume bool
	lock   *flock.Flock
	forget func()

	mu        sync.Mutex
	earlier   fingerprint // of the run that made kept
	file      *os.File    // nil if this run cannot be resumed
	kept      map[string]*outcome
	resumable int
}

type journalHead struct {
	Format      string      `json:"format"`
	Version     int         `json:"version"`
	Token       string      `json:"token"`
	Fingerprint fingerprint `json:"fingerprint"`
}

func openJournal(output string, resume bool) (*journal, error) {
	dir, err := store.Beside(output, ".mrrun")
	if err != nil {
		return nil, err
	}
	j := &journal{dir: dir, resume: resume, token: rand.Text(), lock: flock.New(filepath.Join(dir, "lock"))}
	j.forget, err = cleanup.Make(func() (func(), error) {
		if err := store.MakePrivate(dir); err != nil {
			return nil, err
		}
		if locked, err := j.lock.TryLock(); err != nil {
			_ = os.Remove(dir) // only if it is empty
			return nil, err
		} else if !locked {
			return nil, errors.New("another mrrun is writing it")
		}
		return func() {
			if !resume {
				j.remove()
			}
		}, nil
	})
	if err != nil {
		return nil, store.Named(output, err)
	}
	if err := store.ReadFile(j.listPath(), j.read); !errors.Is(err, fs.ErrNotExist) {
		return j, err
	}
	return j, nil
}

func (j *journal) remove() {
	for range 10 { // after a signal, parts may still be arriving
		if os.RemoveAll(j.dir) == nil {
			return
		}
		for _, path := range []string{j.lock.Path(), j.listPath(), j.partPath(joinedID), j.outputsPath(), j.dir} {
			_ = os.Remove(path) // which works when descriptors have run out
		}
	}
}

func (j *journal) listPath() string          { return filepath.Join(j.dir, "journal") }
func (j *journal) outputsPath() string       { return filepath.Join(j.dir, "outputs") }
func (j *journal) partPath(id uint64) string { return filepath.Join(j.dir, partFile(id)) }

// joinedID stands for an attempt's in the name of the part that joins all output.
const joinedID = 0

func partFile(id uint64) string { return strconv.FormatUint(id, 10) }

// read takes in an earlier run's list, if this release understands it.
func (j *journal) read(list io.Reader) error {
	lines := bufio.NewReader(list)
	line, err := lines.ReadBytes('\n')
	var head journalHead
	if json.Unmarshal(line, &head) != nil || head.Version != journalVersion || filepath.Base(head.Token) != head.Token {
		return nil //nolint:nilerr // the job starts afresh
	}
	j.token, j.earlier, j.kept = head.Token, head.Fingerprint, map[string]*outcome{}
	for j.resume && err == nil {
		line, err = lines.ReadBytes('\n')
		if o := new(outcome); json.Unmarshal(line, o) == nil { // a killed run may leave a torn line
			j.kept[o.Name] = o
		}
	}
	return nil
}

// begin takes over an earlier run's finished tasks if that had the same fingerprint, and otherwise
// starts afresh. With no fingerprint, nothing is listed. It returns where joined output is to wait.
func (j *journal) begin(current fingerprint, joins bool) (outputs *spool.File, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	opening := []byte("\n")
	if len(j.kept) == 0 || !j.earlier.matches(current) {
		j.kept = nil
		opening, _ = json.Marshal(journalHead{"mrtools-journal", journalVersion, j.token, current})
		opening, err = append(opening, '\n'), j.clear()
	}
	if err != nil || current.Job == "" {
		return nil, store.Named(j.dir, err)
	}
	if joins {
		if outputs, err = spool.Open(j.outputsPath()); err != nil {
			return nil, err
		}
	}
	if j.file, err = os.OpenFile(j.listPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, err = j.file.Write(opening)
	}
	j.resumable = len(j.kept)
	j.verify(outputs)
	return outputs, store.Named(j.dir, err)
}

func (j *journal) clear() error {
	entries, err := os.ReadDir(j.dir)
	for _, entry := range entries {
		if entry.Name() != "lock" && entry.Name() != partFile(joinedID) { // which is already open
			err = errors.Join(err, os.RemoveAll(filepath.Join(j.dir, entry.Name())))
		}
	}
	return err
}

// verify drops the kept tasks whose output is here but is not what they made.
func (j *journal) verify(outputs *spool.File) {
	for name, o := range j.kept {
		if o.Held {
			continue
		}
		var sum store.Summer
		var err error
		if outputs != nil {
			err = errors.Join(spool.Copy(&sum, outputs.Reader(o.Extents)), spool.Copy(io.Discard, outputs.Reader(o.Spawned)))
		} else {
			err = store.ReadFile(j.partPath(o.ID), spool.CopyTo(&sum))
		}
		if err != nil || sum != o.Result.Output {
			delete(j.kept, name)
		}
	}
}

// find returns how an earlier run finished a task, or nil.
func (j *journal) find(task *job.Task) *outcome {
	if j == nil || len(j.kept) == 0 {
		return nil
	}
	o := j.kept[task.Name()]
	if o == nil || !bytes.Equal(o.Line, task.Line) {
		return nil
	}
	delete(j.kept, task.Name())
	return o
}

// add lists a finished task. Output that is held on a host outlasts the run only under --resume, but its sum
// is needed in any case.
func (j *journal) add(o *outcome) error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return nil
	}
	if j.resume || !o.Held {
		j.resumable++
	}
	return store.Named(j.listPath(), json.NewEncoder(j.file).Encode(o))
}

// close removes the directory, unless the job has failed and there is something to resume.
func (j *journal) close(failure error) error {
	if j == nil {
		return failure
	}
	defer j.forget()
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case failure != nil && j.resume && j.file == nil: // an earlier run's work has not been looked at
		if _, err := os.Stat(j.listPath()); err == nil {
			return failure
		}
	case failure != nil && j.resumable > 0 && (j.resume || errors.As(failure, new(taskFailure))):
		return fmt.Errorf("%w\nthe finished tasks are kept in %s, for the same command with --resume", failure, j.dir)
	}
	j.remove()
	return failure
}
