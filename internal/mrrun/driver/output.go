package driver

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"mrtools/internal/batch"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/pipe"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// produce has an engine run the tasks, and writes the job's output beside it or after it.
func (b *board) produce(engine func(*board) error) error {
	if b.WritesParts {
		if err := engine(b); err != nil {
			return err
		}
		return b.commit(b.parts)
	}
	written := make(chan error, 1)
	go func() {
		err := b.writeJoined()
		if err != nil {
			b.stop(err)
		}
		written <- err
	}()
	if err := engine(b); err != nil {
		b.stop(err)
		<-written
		return err
	}
	if b.HoldsOutput {
		b.order.finishAll()
	}
	err := <-written
	if !errors.Is(err, store.ErrClosedStdout) {
		err = errors.Join(err, b.shortfall())
	}
	if err != nil || b.Output == "" {
		return err
	}
	return b.commit([]*work{{outcome: &outcome{ID: joinedID}}})
}

// commit makes the directory of -o of the tasks' parts.
func (b *board) commit(works []*work) (err error) {
	dir := b.objects
	if dir == nil {
		if dir, err = store.CreateDir(b.Output); err != nil {
			return err
		}
		defer dir.Abort()
	}
	var parts []store.Part
	for _, w := range works {
		part := store.Part{Name: cmp.Or(w.outcome.object, b.PartName(w.Number))}
		if sum := w.outcome.Result.Output; b.WritesParts {
			part.Size, part.CRC32 = sum.Size, &sum.CRC32
		}
		if b.Leave != "" {
			part.Host, part.Path = w.outcome.Host, filepath.Join(w.outcome.leftIn, part.Name)
		} else if w.outcome.object == "" {
			if err := os.Rename(b.partPath(w.outcome.ID), dir.Path(part.Name)); err != nil {
				return store.Named(b.Output, err)
			}
		}
		parts = append(parts, part)
	}
	return dir.Commit(parts)
}

// writeJoined writes the tasks' output as one stream: to stdout, or as the only part.
func (b *board) writeJoined() error {
	if b.Output != "" {
		return store.WritePart(b.partPath(joinedID), func(out io.Writer) error { return b.Codec.Compress(out, b.LocalSlots, b.convert) })
	}
	stdout, err := store.Stdout()
	if err != nil {
		return err
	}
	return stdout.Fill(func(out io.Writer) error {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			out = io.MultiWriter(pipe.Tap(func([]byte) { b.report.hideProgress() }), out) // the status line would be in the way
		}
		return b.convert(out)
	})
}

// convert has the job's final stages, if it has any, work on the joined output.
func (b *board) convert(out io.Writer) error {
	write := func(out io.Writer) error { return b.concatenate(out, io.Discard) }
	if b.Each != "" && b.Reduce != "" {
		write = b.runFinally
	}
	if b.Spec.Stages[job.Final] == nil {
		return write(out)
	}
	var kinds []schema.Type
	if b.Aggregates != "" {
		if first, _ := b.order.head(b.ctx, noPause); first != nil { // an error comes again
			kinds = b.kindsFrom(first)
		}
	}
	return b.ownSite().Finish(b.ctx, b.clock, kinds, write, out)
}

// kindsFrom returns the kinds of the aggregates' columns. Each reducer knows them, but a map only if it has had a record.
func (b *board) kindsFrom(first *work) []schema.Type {
	if b.Spec.Shuffles() && !b.HoldsOutput {
		return first.outcome.Result.Kinds
	}
	for _, w := range b.order.all() {
		if result := w.outcome.Result; result.Output.Size > int64(len(result.Header))+1 {
			return result.Kinds
		}
	}
	return nil
}

// concatenate writes each task's output under one header, and its row of the job log to rows.
func (b *board) concatenate(out, rows io.Writer) error {
	buffered := bufio.NewWriterSize(out, record.BlockSize/4) // it keeps the first error
	for headed := false; ; b.order.drop() {
		w, err := b.order.head(b.ctx, buffered.Flush)
		if w == nil {
			return cmp.Or(err, buffered.Flush())
		}
		made, records := w.outcome, b.outputs.Reader(w.outcome.Extents)
		tagged, tagNames := b.tagged(buffered, w)
		if header := made.Result.Header; header != nil && made.Result.Fault == nil {
			if !headed {
				_, _ = buffered.Write(slices.Concat(tagNames, header, []byte("\n")))
			}
			headed = true
			_, _ = io.CopyN(io.Discard, records, int64(len(header))+1) // an error comes again
		}
		_, err = io.WriteString(rows, made.row)
		if err := cmp.Or(err, pipe.Copy(tagged, records)); err != nil {
			return err
		}
		b.outputs.Discard(made.Extents)
	}
}

// tagged returns a writer that puts any tag before each line of a task, and the names of the tag's fields.
func (b *board) tagged(out *bufio.Writer, w *work) (_ io.Writer, names []byte) {
	if !b.Tag {
		return out, nil
	}
	t, separator := &tagger{out: out, atStart: true}, []byte{b.Spec.Format.Separator}
	for i, field := range b.Spec.Format.Split(w.Line) {
		t.tag = slices.Concat(t.tag, field, separator)
		names = fmt.Appendf(names, "task%d%s", i+1, separator)
	}
	return t, names
}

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
func (b *board) runFinally(out io.Writer) error {
	all, err := temp.File(b.TempDir)
	if err != nil {
		return err
	}
	defer all.Close() //nolint:errcheck // it has no name
	dir, err := task.TempDir(b.TempDir)
	if err != nil {
		return err
	}
	log := filepath.Join(dir, "joblog.tsv")
	err = store.WritePart(log, func(file io.Writer) error {
		rows := bufio.NewWriter(file)
		_, _ = rows.WriteString(logHeader) // the buffer keeps the error
		return errors.Join(b.concatenate(all, rows), rows.Flush())
	})
	if err == nil {
		_, err = all.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	b.report.hideProgress()
	err = shell.Command{Text: b.Reduce, Env: []string{"MR_JOBLOG=" + log, batch.ClockAt(b.clock)}, Stdin: all, Stdout: out}.Run(b.ctx)
	if errors.As(err, new(*shell.StatusError)) {
		return taskFailure{err}
	}
	return err
}
