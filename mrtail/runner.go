package mrtail

import (
	"cmp"
	"os"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/cleanup"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// runner turns new lines into commits. A batch goes through these steps, and may be killed at any:
//
//  1. Its lines are spooled, and described in the file "running".
//  2. The command runs on a copy of the committed files; its output is spooled.
//  3. The copy, the output and the sources are synced.
//  4. The checkpoint is replaced. That commits the position, the files and the output together.
//  5. The output and the outbox are delivered, and struck from the checkpoint.
type runner struct {
	Config
	*state
	printer *printer
	reader  *follow.Reader // nil while an earlier run's work is being finished
	wake    time.Time      // when the command wants to run even with no lines; zero if it does not

	heading        // of the batches
	spool   *spool // nil until the batch in hand has a line
}

func (c Config) runBatches(p *printer) error {
	dir := c.State
	if dir == "" {
		remove := func() { _ = os.RemoveAll(dir) }
		_, err := cleanup.Make(func() (undo func(), err error) {
			dir, err = os.MkdirTemp("", "mrtail-")
			return remove, err
		})
		if err != nil {
			return store.Named("temporary directory in "+os.TempDir(), err)
		}
	}
	s, err := openState(dir)
	if err != nil {
		return err
	}
	defer s.lock.Unlock() //nolint:errcheck // the lock ends with the process anyway
	r := &runner{Config: c, state: s, printer: p}
	if err := r.resume(); err != nil {
		return err
	}
	r.reader = follow.New(c.Sources, s.Position, r.Read)
	defer r.reader.Close()
	for {
		started := time.Now()
		more, err := r.tick()
		if err != nil || !more && !c.Follow {
			return err
		}
		if !more {
			time.Sleep(c.Every - time.Since(started))
		}
	}
}

// resume finishes what an earlier run left.
func (r *runner) resume() error {
	r.sweep(true)
	if err := r.redeliver(); err != nil {
		return err
	}
	if err := r.deliverOutbox(); err != nil {
		return err
	}
	if r.Append != "" {
		file, info, err := openAppend(r.Append)
		if err != nil {
			return err
		}
		r.Read.Outputs = append(r.Read.Outputs, info)
		_ = file.Close() // nothing was written
	}
	left, err := r.leftover()
	switch {
	case err != nil:
		return err
	case left != nil && left.failed && r.SkipBatch:
		err = r.setAside(left)
	case left != nil:
		err = r.process(left)
	}
	if err != nil {
		return err
	}
	r.sweep(false)
	return r.readWake()
}

func (r *runner) readWake() (err error) {
	r.wake, err = batch.NextWake(r.filesPath(r.Files.Batch))
	return err
}

// tick deals with the lines that are new, and reports whether it left some for want of room.
func (r *runner) tick() (more bool, err error) {
	if r.Command == "" && r.Append == "" {
		return false, r.print()
	}
	p := &pending{Number: r.Batch + 1, Clock: time.Now().UTC()}
	p.CaughtUp, err = r.reader.Poll(r)
	hasLines := r.spool != nil
	due := r.Behind || !r.wake.IsZero() && !r.wake.After(p.Clock)
	if err == nil && !hasLines && r.Command != "" && p.CaughtUp && due {
		err = r.Lines(nil)
	}
	if r.spool == nil {
		if err != nil {
			return false, err
		}
		return false, r.commitPosition()
	}
	lines, closeErr := r.spool.close()
	if r.spool = nil; err != nil || closeErr != nil {
		r.sweep(false)
		return false, cmp.Or(err, closeErr)
	}
	p.Lines, p.Header = lines, r.header()
	p.Position, _ = r.reader.Position()
	if r.Command != "" {
		if err := r.noteRunning(p); err != nil {
			return false, err
		}
	}
	return hasLines && !p.CaughtUp, r.process(p)
}

// Lines implements follow.Sink.
func (r *runner) Lines(lines []byte) (err error) {
	if r.spool == nil {
		if r.spool, err = r.newSpool(spoolName); err != nil {
			return err
		}
		if header := r.header(); header != "" {
			if _, err := r.spool.Write([]byte(header + "\n")); err != nil {
				return err
			}
		}
	}
	_, err = r.spool.Write(lines)
	return err
}

func (r *runner) header() sealed.Text {
	if r.first != nil {
		return sealed.Text(r.first.Header)
	} else if r.Read.Input.Header {
		return r.Heading
	}
	return ""
}

// print needs no spool. What it did print is committed even if a source then fails.
func (r *runner) print() error {
	_, err := r.reader.Poll(r.printer)
	if syncErr := syncStdout(); syncErr != nil {
		return cmp.Or(err, syncErr)
	}
	return cmp.Or(err, r.commitPosition())
}

func (r *runner) commitPosition() error {
	position, changed := r.reader.Position()
	if !changed {
		return nil
	}
	if err := r.syncSources(); err != nil {
		return err
	}
	next := r.checkpoint
	next.Position = position
	return r.commit(next)
}

func (r *runner) syncSources() error {
	if r.reader == nil || r.State == "" {
		return nil
	}
	return r.reader.Sync()
}
