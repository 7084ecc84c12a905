package driver

import (
	"bufio"
	"bytes"
	"context"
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
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/cleanup"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipe"
	"mrtools/internal/spool"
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
	ended     time.Time // the earlier run
	clock     time.Time

	listing     errgroup.Group // of the watched files, beside the first tasks
	stopListing context.CancelFunc
}

type journalHead struct {
	Format      string      `json:"format"`
	Version     int         `json:"version"`
	Token       string      `json:"token"`
	Fingerprint fingerprint `json:"fingerprint"`
	Clock       time.Time   `json:"clock,omitzero"`
}

func openJournal(output string, resume bool) (*journal, error) {
	dir, err := store.Beside(output, ".mrrun")
	if err != nil {
		return nil, err
	}
	j := &journal{dir: dir, stopListing: func() {}, resume: resume, token: rand.Text(), lock: flock.New(filepath.Join(dir, "lock"))}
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
	if info, err := os.Stat(j.listPath()); err == nil {
		j.ended = info.ModTime()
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
		for _, path := range []string{j.lock.Path(), j.listPath(), j.partPath(joinedID), j.outputsPath(), j.watchedPath(), j.dir} {
			_ = os.Remove(path) // which works when descriptors have run out
		}
	}
}

func (j *journal) listPath() string          { return filepath.Join(j.dir, "journal") }
func (j *journal) watchedPath() string       { return filepath.Join(j.dir, "watched") }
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
	j.token = head.Token
	j.earlier = head.Fingerprint
	j.kept = map[string]*outcome{}
	j.clock = head.Clock
	for j.resume && err == nil {
		line, err = lines.ReadBytes('\n')
		if o := new(outcome); json.Unmarshal(line, o) == nil { // a killed run may leave a torn line
			j.kept[o.Name] = o
		}
	}
	return nil
}

// dropStale forgets an earlier run's finished tasks, unless that had the same fingerprint and files. It returns what is wrong with the files.
func (j *journal) dropStale(current fingerprint, files *watcher) (change error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.kept) > 0 && j.earlier == current {
		change = files.check(j.watchedPath(), j.ended)
	}
	if j.earlier != current || change != nil {
		j.kept = nil
	}
	return change
}

// settleClock returns the job's clock: that of the earlier run if tasks of it are kept, and else the given one.
func (j *journal) settleClock(now time.Time) time.Time {
	if len(j.kept) == 0 || j.clock.IsZero() {
		j.clock = now
	}
	return j.clock
}

// begin goes on from the tasks that are kept, or else starts afresh. With no fingerprint, nothing is listed.
// It returns where joined output is to wait.
func (j *journal) begin(current fingerprint, files *watcher, joins bool) (outputs *spool.File, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	opening, afresh := []byte("\n"), len(j.kept) == 0
	if afresh {
		opening, _ = json.Marshal(journalHead{"mrtools-journal", journalVersion, j.token, current, j.clock})
		opening, err = append(opening, '\n'), j.clear()
	}
	if err != nil || current.Job == "" {
		return nil, store.Named(j.dir, err)
	}
	if afresh {
		ctx, cancel := context.WithCancel(context.Background())
		named := files.named()
		j.stopListing = cancel
		j.listing.Go(func() error { return files.save(ctx, named, j.watchedPath()) })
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
			err = errors.Join(pipe.Copy(&sum, outputs.Reader(o.Extents)), pipe.Copy(io.Discard, outputs.Reader(o.Spawned)))
		} else {
			err = store.ReadFile(j.partPath(o.ID), pipe.CopyTo(&sum))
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
		_ = j.listing.Wait() // without the list, the next run starts afresh
		j.markEnd()
		return fmt.Errorf("%w\nthe finished tasks are kept in %s, for the same command with --resume", failure, j.dir)
	}
	j.stopListing()
	_ = j.listing.Wait() // it has been stopped
	j.remove()
	return failure
}

// markEnd makes the list's time later than all that the tasks have written, by the clock of its file system.
func (j *journal) markEnd() {
	const clockTick = 10 * time.Millisecond
	time.Sleep(clockTick)
	_, _ = j.file.WriteString("\n") // at worst, the next run starts afresh
}
