package mrtail

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/cleanup"
	"mrtools/internal/hint"
	"mrtools/internal/sealed"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

var batchFormat = sealed.Format[pending]{Name: "mrtail-batch", Version: 1}

// pending is a batch that has been read, and has not committed.
type pending struct {
	Number   int64           `json:"number"`
	Lines    spooled         `json:"lines"`
	Position follow.Position `json:"position"` // after those lines
	Header   sealed.Text     `json:"header,omitempty"`
	Clock    time.Time       `json:"clock"`
	CaughtUp bool            `json:"caughtUp"`
}

// leftover returns the batch that an earlier run left, or nil.
func (s *state) leftover() (*pending, error) {
	failed, err := batchFormat.Read(s.path(failedName))
	switch {
	case err == nil && failed.Number > s.Batch:
		return failed, s.verify(failed.Lines)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, explainDamage(err)
	}
	// A running batch is not synced. If a power cut has spoilt it, its lines are read again.
	if running, err := batchFormat.Read(s.path(runningName)); err == nil && running.Number > s.Batch && s.verify(running.Lines) == nil {
		return running, nil
	}
	return nil, nil
}

// noteRunning lets the batch outlive this process.
func (s *state) noteRunning(p *pending) error {
	data, err := batchFormat.Encode(p)
	if err != nil {
		return err
	}
	return store.Named(s.path(runningName), os.WriteFile(s.path(runningName), data, 0o666))
}

// noteFailed lets the batch outlive the machine's memory, and its lines in the sources.
func (s *state) noteFailed(p *pending) error {
	if err := store.SyncFile(s.path(spoolName)); err != nil {
		return store.Named(s.path(spoolName), err)
	}
	return batchFormat.Write(s.path(failedName), p)
}

// after returns the checkpoint that has the batch behind it.
func (s *state) after(p *pending) checkpoint {
	next := s.checkpoint
	next.Batch, next.Position, next.Heading, next.Behind = p.Number, p.Position, p.Header, !p.CaughtUp
	return next
}

// setAside commits the batch without running it, and keeps its lines for the user.
func (r *runner) setAside(p *pending) error {
	dir := r.path(skippedName)
	path := filepath.Join(dir, "batch-"+strconv.FormatInt(p.Number, 10))
	if err := store.MakeDir(dir); err != nil {
		return store.Named(dir, err)
	}
	err := store.ReadFile(r.path(spoolName), func(lines io.Reader) error {
		return store.Produce(path, func(w io.Writer) error {
			_, err := io.Copy(w, lines)
			return err
		})
	})
	if err == nil {
		err = r.commit(r.after(p))
	}
	if err == nil {
		r.Read.Warn(fmt.Errorf("batch %d is set aside in %s", p.Number, path))
	}
	return err
}

// process runs the command on a batch, commits, and delivers the output.
func (r *runner) process(p *pending) (err error) {
	next, result := r.after(p), p.Lines
	if r.Command != "" {
		if next.Files, result, err = r.runCommand(p); err != nil {
			return err
		}
	}
	if err := r.syncSources(); err != nil {
		return err
	}
	if err := r.commitWithOutput(next, result); err != nil {
		return err
	}
	r.sweep(false)
	return r.readWake()
}

// runCommand gives each attempt a directory of its own, since the command of a killed run may still be at work.
func (r *runner) runCommand(p *pending) (files tree, result spooled, err error) {
	work, err := filepath.Abs(r.path(workPrefix + rand.Text()[:10]))
	if err != nil {
		return files, result, err
	}
	remove := func() { _ = os.RemoveAll(work) }
	forget, err := cleanup.Make(func() (func(), error) { return remove, os.Mkdir(work, 0o777) })
	if err != nil {
		return files, result, store.Named(work, err)
	}
	defer forget()
	defer remove()
	info := batch.Info{State: work, Number: p.Number, Clock: p.Clock, CaughtUp: p.CaughtUp}
	if err := r.checkOut(work); err != nil {
		return files, result, err
	}
	if err := info.ServeWakes(); err != nil {
		return files, result, err
	}
	if result, err = r.execute(info); err != nil {
		return files, result, r.keep(p, err)
	}
	if _, err := batch.NextWake(work); err != nil {
		return files, result, err
	}
	files, err = r.checkIn(work, p.Number)
	return files, result, err
}

func (r *runner) execute(info batch.Info) (spooled, error) {
	out, err := r.newSpool(outputName)
	if err != nil {
		return spooled{}, err
	}
	err = store.ReadFile(r.path(spoolName), func(lines io.Reader) error {
		return shell.Command{Text: r.Command, Env: info.Env(), Stdin: lines, Stdout: out}.Run(context.Background())
	})
	result, closeErr := out.close()
	return result, cmp.Or(err, closeErr)
}

// keep returns the command's failure, once the batch is safe.
func (r *runner) keep(p *pending, failure error) error {
	if r.State == "" {
		return failure
	}
	_ = os.Remove(r.path(outputName))
	if err := cmp.Or(r.syncSources(), r.noteFailed(p)); err != nil {
		return fmt.Errorf("%w; and then %w", failure, err)
	}
	remedy := fmt.Sprintf("the next run offers batch %d again; its lines are in %s, and --skip-batch sets it aside", p.Number, r.path(spoolName))
	if first := hint.Of(failure); first != "" {
		remedy = first + "\nhint: " + remedy
	}
	return hint.With(failure, remedy)
}
