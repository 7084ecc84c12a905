package mrreduce

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"mrtools/internal/cleanup"
	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/store"
)

// A state file is stateMagic and two of extsort's checksummed runs: what is held for each key, and then
// one record whose value is a stateInfo. Users store this format: it must never change.
const (
	stateKind  = "mrreduce state "
	stateMagic = stateKind + "1\n"
)

type stateInfo struct {
	Options []byte `json:"options"`
	Header  []byte `json:"header,omitempty"` // of the output, for a run whose input has none
	Marks   *marks `json:"marks"`
}

// stateOptions spells all that must be the same in each run.
func (j *job) stateOptions() string {
	text := j.meaning()
	if j.Time != "" {
		text += " --time " + j.Time
	}
	if j.plan.Separator != '\t' {
		text += fmt.Sprintf(" -t %q", j.plan.Separator)
	}
	return text
}

// withState is --state. The rows are committed before the state is, so a crash between the two can
// repeat them but never lose them. Under mrtail both commit together.
func (j *job) withState(run func(reduce func(*input.Reader) error) error) error {
	if !j.Batch.UnderTail() {
		unlock, err := lockState(j.State)
		if err != nil {
			return err
		}
		defer unlock()
	}
	info, old := stateInfo{Options: []byte(j.stateOptions()), Marks: newMarks()}, new(heldCursor)
	if file, err := os.Open(j.State); err == nil {
		defer file.Close() //nolint:errcheck // it is only read
		if info, old, err = j.readState(file); err != nil {
			return store.Named(j.State, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return store.Named(j.State, err)
	}
	err := store.Produce(j.State, func(saved io.Writer) error {
		return run(func(in *input.Reader) error { return j.tickOnce(in, &info, old, saved) })
	})
	if err != nil {
		return err
	}
	var wake time.Time
	if j.Idle != nil && info.Marks.NextEnd != never {
		wake = time.UnixMilli(min(info.Marks.NextEnd+j.Idle.Milliseconds(), latestWake))
	}
	return j.Batch.WakeAt(j.State, wake)
}

// latestWake is the last time that RFC 3339 can spell.
const latestWake = 253402300799000

func (j *job) tickOnce(in *input.Reader, info *stateInfo, old *heldCursor, saved io.Writer) error {
	if j.out.header == nil && j.Input.Header {
		j.out.header = info.Header
	}
	if j.out.header != nil {
		info.Header = j.out.header
	}
	l := j.newLive(info.Marks)
	defer l.fresh.Close()
	if err := j.collect(in, l.fresh, nil); err != nil {
		return err
	}
	l.policy.begin(moment{clock: j.Batch.Clock, caughtUp: j.Batch.CaughtUp, closing: j.Flush}, l.fresh.Newest())
	if _, err := io.WriteString(saved, stateMagic); err != nil {
		return err
	}
	held := extsort.NewRunWriter(saved, heldExtent)
	if err := l.join(old, held.Add); err != nil {
		return err
	}
	if err := held.Close(); err != nil {
		return err
	}
	text, err := json.Marshal(info)
	if err != nil {
		return err
	}
	last := extsort.NewRunWriter(saved, heldExtent)
	if err := last.Add(nil, text); err != nil {
		return err
	}
	return last.Close()
}

// readState checks all of a state before anything is printed from it, and returns a cursor at its start.
func (j *job) readState(file *os.File) (info stateInfo, held *heldCursor, err error) {
	content := bufio.NewReader(file)
	switch magic, err := content.Peek(len(stateMagic)); {
	case err != nil && !errors.Is(err, io.EOF):
		return info, nil, err
	case !bytes.HasPrefix(magic, []byte(stateKind)):
		return info, nil, hint.Errorf("choose another name, or remove the file to start from nothing", "the file is no state of mrreduce, or is damaged")
	case len(magic) == len(stateMagic) && string(magic) != stateMagic:
		return info, nil, hint.Errorf("upgrade mrtools", "the state has an unknown version")
	}
	_, _ = content.Discard(len(stateMagic)) // a shorter file fails below
	err = extsort.NewRunReader(content).EachBatch(func(*extsort.Batch) error { return nil })
	if err == nil {
		err = extsort.NewRunReader(content).Each(func(_, text []byte) error { return json.Unmarshal(text, &info) })
	}
	_, beyond := content.ReadByte()
	switch {
	case errors.Is(err, extsort.ErrDamagedRun), err == nil && (info.Marks == nil || beyond == nil):
		return info, nil, hint.Errorf("restore it from a backup, or remove it to start from nothing", "the state is damaged")
	case err != nil:
		return info, nil, err
	case string(info.Options) != j.stateOptions():
		return info, nil, hint.Errorf("give the same options, or another --state", "the state was made with other options: %s", info.Options)
	}
	_, err = file.Seek(int64(len(stateMagic)), io.SeekStart)
	return info, newHeldCursor(extsort.NewRunReader(file)), err
}

// lockState keeps a second run from starting on the same state, where it would overwrite this one's counts.
func lockState(path string) (unlock func(), err error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	remove := func() { _ = os.Remove(lock.Path()) }
	forget, err := cleanup.Make(func() (func(), error) {
		for {
			if locked, err := lock.TryLock(); err != nil {
				return nil, err
			} else if !locked {
				return nil, errors.New("the state is busy: another run is using it")
			}
			// The run before may have removed the file that we locked.
			ours, err := lock.Stat()
			if err != nil {
				return nil, err
			}
			if named, err := os.Stat(lock.Path()); err == nil && os.SameFile(ours, named) {
				return remove, nil
			}
			if err := lock.Unlock(); err != nil {
				return nil, err
			}
		}
	})
	if err != nil {
		return nil, store.Named(path, err)
	}
	return func() {
		forget()
		remove()
		_ = lock.Unlock() // it ends with the process in any case
	}, nil
}
