package mrtail

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/cleanup"
	"mrtools/internal/store"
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
	rewriter  *rewriter
	printer   *printer
	collector *collector
	feed      feed            // nil while an earlier run's work is being finished
	wake      time.Time       // when the command wants to run even with no lines; zero if it does not
	warned    map[string]bool // the faults of sources at the last poll

	isMapper bool      // it runs the command of -m, in a worker
	stderr   io.Writer // of the command; nil for this process's
}

// makeScratchDir makes a directory that lasts as long as this process.
func makeScratchDir() (dir string, err error) {
	remove := func() { _ = os.RemoveAll(dir) }
	_, err = cleanup.Make(func() (undo func(), err error) {
		dir, err = os.MkdirTemp("", "mrtail-")
		return remove, err
	})
	return dir, store.Named("temporary directory in "+os.TempDir(), err)
}

func (c Config) runBatches(p *printer) (err error) {
	dir := c.State
	if dir == "" {
		if dir, err = makeScratchDir(); err != nil {
			return err
		}
	}
	s, err := openState(dir)
	if err != nil {
		return err
	}
	defer s.lock.Unlock() //nolint:errcheck // the lock ends with the process anyway
	r := &runner{Config: c, state: s, rewriter: p.rewriter, printer: p}
	if c.Map != "" { // which gets the lines rewritten
		r.RecordStart, *r.rewriter = nil, rewriter{}
	}
	r.Read.KeepsCRs = r.keepsCRs()
	if err := r.resume(); err != nil {
		return err
	}
	r.fixPeriod()
	r.openCollector()
	if r.feed, err = r.openFeed(s); err != nil {
		return err
	}
	defer r.feed.Close()
	return r.loop()
}

func (r *runner) openCollector() {
	r.collector = &collector{rewriter: r.rewriter, state: r.state, format: r.Read.Input.Format, anyHeader: r.AnyHeader, keepsCRs: r.keepsCRs()}
	if r.Read.Input.Header && r.Heading != "" {
		r.collector.latest = r.collector.originOf(r.Heading)
	}
}

// loop goes on while any source can be read. The others' faults end a run only once that has caught up.
func (r *runner) loop() error {
	for {
		started := time.Now()
		result, err := r.tick()
		if err != nil {
			return err
		} else if result.more {
			continue
		}
		faults, err := r.checkOverdue()
		if result.stopped != nil {
			faults = append(faults, result.stopped.Faults...)
		}
		if err != nil || !r.Follow || result.stopped != nil && result.stopped.All {
			return cmp.Or(err, errors.Join(faults...))
		}
		r.warnOnce(faults)
		time.Sleep(r.Every - time.Since(started))
	}
}

func (r *runner) warnOnce(faults []error) {
	earlier := r.warned
	r.warned = map[string]bool{}
	for _, fault := range faults {
		r.warned[fault.Error()] = true
		if !earlier[fault.Error()] {
			r.Read.Warn(fault)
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
