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

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/record"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// output makes the job's output of the tasks'.
type output struct{ *board }

// produce has an engine run the tasks, and writes the output beside it or after it.
func (o output) produce(engine func(*board) error) error {
	if o.WritesParts {
		if err := engine(o.board); err != nil {
			return err
		}
		return o.commit(o.placeParts)
	}
	written := make(chan error, 1)
	go func() {
		err := o.writeJoined()
		if err != nil {
			o.stop(err)
		}
		written <- err
	}()
	if err := engine(o.board); err != nil {
		o.stop(err)
		<-written
		return err
	}
	err := <-written
	if o.failures > 0 && !errors.Is(err, store.ErrClosedStdout) {
		return errors.Join(err, taskFailure{fmt.Errorf("%d of %d tasks failed", o.failures, o.scheduler.Tallies[job.Each].Total)})
	}
	if err != nil || o.Output == "" {
		return err
	}
	return o.commit(func(dir *store.Dir) ([]store.Part, error) {
		name := store.PartName(0, o.Codec)
		return []store.Part{{Name: name}}, os.Rename(o.partPath(joinedID), dir.Path(name))
	})
}

func (o output) commit(fill func(*store.Dir) ([]store.Part, error)) (err error) {
	dir := o.objects
	if dir == nil {
		if dir, err = store.CreateDir(o.Output); err != nil {
			return err
		}
		defer dir.Abort()
	}
	parts, err := fill(dir)
	if err != nil {
		return store.Named(o.Output, err)
	}
	return dir.Commit(parts)
}

func (o output) placeParts(dir *store.Dir) (parts []store.Part, err error) {
	for _, w := range o.parts {
		sum := w.outcome.Result.Output
		part := store.Part{Name: store.PartName(w.Number, o.Codec), Size: sum.Size, CRC32: new(uint32(sum.Hash))}
		if o.Leave != "" {
			part.Host, part.Path = w.outcome.Host, filepath.Join(w.outcome.leftIn, part.Name)
		} else if w.outcome.object != "" {
			part.Name = w.outcome.object
		} else if err := os.Rename(o.partPath(w.outcome.ID), dir.Path(part.Name)); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// writeJoined writes the tasks' output as one stream: to stdout, or as the only part.
func (o output) writeJoined() error {
	write := func(out io.Writer) error {
		if o.Each != "" && o.Reduce != "" {
			return o.convert(out, o.runFinally)
		}
		return o.convert(out, func(out io.Writer) error { return o.concatenate(out, io.Discard) })
	}
	if o.Output != "" {
		return store.WritePart(o.partPath(joinedID), func(out io.Writer) error { return o.Codec.Compress(out, o.LocalSlots, write) })
	}
	stdout, err := store.Stdout()
	if err != nil {
		return err
	}
	return stdout.Fill(func(out io.Writer) error {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			out = io.MultiWriter(spool.Tap(func([]byte) { o.report.hideProgress() }), out) // the status line would be in the way
		}
		return write(out)
	})
}

// convert has the job's final stages, if it has any, make out of what write writes.
func (o output) convert(out io.Writer, write func(io.Writer) error) error {
	if o.Spec.Stages[job.Final] == nil {
		return write(out)
	}
	var kinds []record.Kind
	if o.Aggregates != "" && o.order.await(o.ctx) {
		kinds = o.order.first.work.outcome.Result.Kinds
	}
	return o.ownSite().Finish(o.ctx, kinds, write, out)
}

// concatenate writes each task's output under one header, and its row of the job log to rows.
func (o output) concatenate(out, rows io.Writer) error {
	buffered := bufio.NewWriterSize(out, record.BlockSize/4)
	headed := false
	return o.order.each(o.ctx, func(w *work) error {
		if _, err := io.WriteString(rows, w.outcome.row); err != nil {
			return err
		}
		if header := w.outcome.Result.Header; header != nil && !headed && w.outcome.Result.Fault == nil {
			headed = true
			if o.Tag {
				header = append(o.tagHeader(w), header...)
			}
			_, _ = buffered.Write(append(header, '\n')) // the buffer keeps the error
		}
		if o.Tag {
			return o.copyRecords(&tagger{out: buffered, tag: o.tagOf(w), atStart: true}, w)
		}
		return o.copyRecords(buffered, w)
	}, buffered.Flush)
}

// copyRecords writes a task's output but for its header, and frees it.
func (o output) copyRecords(out io.Writer, w *work) error {
	made := w.outcome
	if len(made.Extents) == 0 {
		return nil
	}
	defer o.outputs.Discard(made.Extents)
	records := o.outputs.Reader(made.Extents)
	if header := made.Result.Header; header != nil {
		if _, err := io.CopyN(io.Discard, records, int64(len(header))+1); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return spool.Copy(out, records)
}

func (o output) tagOf(w *work) []byte {
	format := o.Spec.Format
	return bytes.Join(append(format.Split(w.Line), nil), []byte{format.Separator})
}

func (o output) tagHeader(w *work) (header []byte) {
	for i := range o.Spec.Format.Count(w.Line) {
		header = fmt.Appendf(header, "task%d%s", i+1, []byte{o.Spec.Format.Separator})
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

// runFinally runs the -r of a task list, once every task's status is known.
func (o output) runFinally(out io.Writer) error {
	all, err := temp.File(o.TempDir)
	if err != nil {
		return err
	}
	defer all.Close() //nolint:errcheck // it has no name
	dir, err := task.TempDir(o.TempDir)
	if err != nil {
		return err
	}
	log := filepath.Join(dir, "joblog.tsv")
	err = store.WritePart(log, func(file io.Writer) error {
		rows := bufio.NewWriter(file)
		_, _ = rows.WriteString(logHeader) // the buffer keeps the error
		return errors.Join(o.concatenate(all, rows), rows.Flush())
	})
	if err == nil {
		_, err = all.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	o.report.hideProgress()
	if err := (shell.Command{Text: o.Reduce, Env: []string{"MR_JOBLOG=" + log}, Stdin: all, Stdout: out}).Run(o.ctx); errors.As(err, new(*shell.StatusError)) {
		return taskFailure{err}
	} else if err != nil {
		return err
	}
	return nil
}
