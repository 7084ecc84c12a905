package mrtail

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

var batchFormat = sealed.Format[pending]{Name: "mrtail-batch", Version: 3, Oldest: 1}

// pending is a batch that has been read, and has not committed.
type pending struct {
	Number   int64     `json:"number"`
	Lines    spooled   `json:"lines"`
	Pieces   []piece   `json:"pieces,omitempty"`
	place              // after those lines
	Clock    time.Time `json:"clock"`
	CaughtUp bool      `json:"caughtUp"`
	HasCRs   bool      `json:"hasCRs,omitempty"` // which the command is not to get

	failed bool // the command has refused it, and was not just interrupted
}

// leftover returns the batch that an earlier run left, or nil.
func (s *state) leftover() (*pending, error) {
	failed, err := batchFormat.Read(s.path(failedName))
	switch {
	case err == nil && failed.Number > s.Batch:
		failed.failed = true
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
	data, err := encodeWithPlace(batchFormat, p, &p.place)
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
	next.Batch, next.place, next.Behind = p.Number, p.place, !p.CaughtUp
	return next
}

// setAside commits the batch without running it, and keeps its lines for the user.
func (r *runner) setAside(p *pending) error {
	var path string
	err := store.ReadFile(r.path(spoolName), func(lines io.Reader) (err error) {
		path, err = r.keepSkipped("batch-"+strconv.FormatInt(p.Number, 10), lines)
		return err
	})
	if err == nil {
		err = r.commit(r.after(p))
	}
	if err == nil {
		r.Read.Warn(fmt.Errorf("batch %d is set aside in %s", p.Number, path))
	}
	return err
}

func (s *state) keepSkipped(name string, lines io.Reader) (path string, err error) {
	dir := s.path(skippedName)
	if err := store.MakeDir(dir); err != nil {
		return "", store.Named(dir, err)
	}
	path = filepath.Join(dir, name)
	return path, store.Produce(path, func(w io.Writer) error {
		_, err := io.Copy(w, lines)
		return err
	})
}

// process runs the command on a batch, commits, and delivers the output.
func (r *runner) process(p *pending) (err error) {
	next, result := r.after(p), output{spooled: p.Lines, Headed: r.Read.Input.Header}
	if r.Command != "" {
		if result, err = r.runCommand(p, &next); err != nil {
			return err
		}
	}
	if err := r.syncSources(); err != nil {
		return err
	}
	if err := r.commitWithOutput(next, result); err != nil {
		return err
	}
	if err := r.deliverOutbox(); err != nil {
		return err
	}
	r.sweep(false)
	return r.readWake()
}
