package driver

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/launch"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/record"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// produce runs the tasks, and makes the job's output of theirs.
func (d *driver) produce(run func() error) error {
	if d.writesParts() {
		if err := run(); err != nil {
			return err
		}
		return d.commit(d.placeParts)
	}
	written := make(chan error, 1)
	go func() {
		err := d.writeJoined()
		if err != nil {
			d.stop(err)
		}
		written <- err
	}()
	if err := run(); err != nil {
		d.stop(err)
		<-written
		return err
	}
	err := <-written
	if d.failures > 0 && !errors.Is(err, store.ErrClosedStdout) {
		return errors.Join(err, taskFailure{fmt.Errorf("%d of %d tasks failed", d.failures, d.scheduler.Tallies[job.Each].Total)})
	}
	if err != nil || d.Output == "" {
		return err
	}
	return d.commit(func(dir *store.Dir) ([]store.Part, error) {
		name := store.PartName(0, d.Codec)
		return []store.Part{{Name: name}}, os.Rename(d.journal.joinedPath(), dir.Path(name))
	})
}

func (d *driver) commit(fill func(*store.Dir) ([]store.Part, error)) error {
	dir, err := store.CreateDir(d.Output)
	if err != nil {
		return err
	}
	defer dir.Abort()
	parts, err := fill(dir)
	if err != nil {
		return store.Named(d.Output, err)
	}
	return dir.Commit(parts)
}

func (d *driver) placeParts(dir *store.Dir) (parts []store.Part, err error) {
	for _, w := range d.parts {
		part := store.Part{Name: store.PartName(w.Number, d.Codec)}
		if d.Leave != "" {
			h := d.hosts[w.Held.Host]
			part.Host, part.Path, part.Size = h.Name, filepath.Join(h.ready.Leave, part.Name), w.outcome.Result.Output.Size
		} else if err := os.Rename(d.journal.partPath(w.outcome.ID), dir.Path(part.Name)); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// writeJoined writes the tasks' output as one stream: to stdout, or as the only part.
func (d *driver) writeJoined() error {
	write := func(out io.Writer) error { return d.concatenate(out, io.Discard) }
	if d.Finally != "" {
		write = d.runFinally
	} else if d.Spec.Aggregates != "" && d.Spec.Parts > 1 {
		write = d.collate
	}
	if d.Output != "" {
		return store.WritePart(d.journal.joinedPath(), func(out io.Writer) error { return d.Codec.Compress(out, d.LocalSlots, write) })
	}
	stdout, err := store.Stdout()
	if err != nil {
		return err
	}
	return stdout.Fill(func(out io.Writer) error {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			out = clearingWriter{out, d.report.hideProgress}
		}
		return write(out)
	})
}

// clearingWriter gets the status line out of the way of output on the same terminal.
type clearingWriter struct {
	io.Writer
	clear func()
}

func (w clearingWriter) Write(p []byte) (int, error) {
	w.clear()
	return w.Writer.Write(p)
}

// concatenate writes each task's output under one header, and its row of the job log to rows.
func (d *driver) concatenate(out, rows io.Writer) error {
	buffered := bufio.NewWriterSize(out, record.BlockSize/4)
	headed := false
	return d.order.each(d.ctx, func(w *work) error {
		if _, err := io.WriteString(rows, w.outcome.row); err != nil {
			return err
		}
		if header := w.outcome.Result.Header; header != nil && !headed && w.outcome.Result.Fault == nil {
			headed = true
			if d.Tag {
				header = append(d.tagHeader(w), header...)
			}
			_, _ = buffered.Write(append(header, '\n')) // the buffer keeps the error
		}
		if d.Tag {
			return d.copyRecords(&tagger{out: buffered, tag: d.tagOf(w), atStart: true}, w)
		}
		return d.copyRecords(buffered, w)
	}, buffered.Flush)
}

// copyRecords writes a task's output but for its header, and frees it.
func (d *driver) copyRecords(out io.Writer, w *work) error {
	o := w.outcome
	if len(o.Extents) == 0 {
		return nil
	}
	defer d.outputs.Discard(o.Extents)
	records := d.outputs.Reader(o.Extents)
	if header := o.Result.Header; header != nil {
		if _, err := io.CopyN(io.Discard, records, int64(len(header))+1); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	_, err := spool.Copy(out, records)
	return err
}

func (d *driver) tagOf(w *work) []byte {
	format := d.Spec.Format
	return bytes.Join(append(format.Split(w.Line), nil), []byte{format.Separator})
}

func (d *driver) tagHeader(w *work) (header []byte) {
	for i := range d.Spec.Format.Count(w.Line) {
		header = fmt.Appendf(header, "task%d%s", i+1, []byte{d.Spec.Format.Separator})
	}
	return header
}

// tagger puts a tag before each line.
type tagger struct {
	out     *bufio.Writer
	tag     []byte
	atStart bool
}

func (t *tagger) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if t.atStart {
			_, _ = t.out.Write(t.tag) // the buffer keeps the error
		}
		if _, err := t.out.Write(line); err != nil {
			return 0, err
		}
		t.atStart = line[len(line)-1] == '\n'
	}
	return len(p), nil
}

// collate makes one table of those of the reducers. It starts when all have finished.
func (d *driver) collate(out io.Writer) error {
	var reducers []*work
	err := d.order.each(d.ctx, func(w *work) error { reducers = append(reducers, w); return nil }, func() error { return nil })
	if err != nil {
		return err
	}
	first := &reducers[0].outcome.Result
	if first.Header != nil {
		if _, err := out.Write(append(first.Header, '\n')); err != nil {
			return err
		}
	}
	if first.KeyFields == 0 { // there was no record
		return nil
	}
	site := task.NewSite(&d.Spec, launch.Local, memory.Resources{Budget: d.Budget, Threads: d.LocalSlots, TempDir: d.TempDir})
	return site.Collate(d.ctx, first.KeyFields, func(rows io.Writer) error {
		for _, w := range reducers {
			if err := d.copyRecords(rows, w); err != nil {
				return err
			}
		}
		return nil
	}, out)
}

// runFinally runs the -r of a task list, once every task's status is known.
func (d *driver) runFinally(out io.Writer) error {
	all, err := temp.File(d.TempDir)
	if err != nil {
		return err
	}
	defer all.Close() //nolint:errcheck // it has no name
	dir, err := task.TempDir(d.TempDir)
	if err != nil {
		return err
	}
	log := filepath.Join(dir, "joblog.tsv")
	err = store.WritePart(log, func(file io.Writer) error {
		rows := bufio.NewWriter(file)
		_, _ = rows.WriteString(logHeader) // the buffer keeps the error
		return errors.Join(d.concatenate(all, rows), rows.Flush())
	})
	if err == nil {
		_, err = all.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	d.report.hideProgress()
	if err := (shell.Command{Text: d.Finally, Env: []string{"MR_JOBLOG=" + log}, Stdin: all, Stdout: out}).Run(d.ctx); errors.As(err, new(*shell.StatusError)) {
		return taskFailure{err}
	} else if err != nil {
		return err
	}
	return nil
}
