package mrtail

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/seglog"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// output is what a batch printed, and where that goes.
type output struct {
	spooled
	Headed bool        `json:"headed,omitempty"` // its first line is a header
	Path   sealed.Text `json:"path,omitempty"`   // of the file that it is appended to; "" for stdout

	// The bytes from From on belong after the mark At, which was the end of that file at Time.
	From  int64       `json:"from,omitempty"`
	At    follow.Mark `json:"at,omitzero"`
	Inode uint64      `json:"inode,omitempty"`
	Time  time.Time   `json:"time,omitzero"`
}

// delivery is an output on its way.
type delivery struct {
	output
	file   *os.File
	header []byte // with its LF; nil if there is none
}

func (r *runner) openDelivery(o output) (*delivery, error) {
	file, err := os.Open(r.path(o.File))
	if err != nil {
		return nil, store.Named(r.path(o.File), err)
	}
	d := &delivery{output: o, file: file}
	if o.Headed {
		if d.header, err = firstLine(file); err != nil {
			d.close()
			return nil, err
		}
	}
	return d, nil
}

func (d *delivery) close() { _ = d.file.Close() } // it was only read

func (d *delivery) rest(from int64) io.Reader { return io.NewSectionReader(d.file, from, d.Size-from) }

func (d *delivery) copyTo(w io.Writer, from int64) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, d.rest(from), make([]byte, min(d.Size, record.BlockSize)))
	return err
}

func firstLine(file *os.File) ([]byte, error) {
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, record.MaxLine)).ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, store.Named(file.Name(), err)
}

// checkHeader keeps a first line that is no header from being dropped as one.
func (d *delivery) checkHeader(earlier []byte, where string) error {
	ours, theirs := bytes.TrimRight(d.header, "\r\n"), bytes.TrimRight(earlier, "\r\n")
	if d.header == nil || bytes.Equal(ours, theirs) {
		return nil
	}
	return hint.Errorf("if the columns have changed, start a new output (move the file of --append aside), or choose them with mrmap -H -f; "+
		"if the command prints no header, use --skip 1 in place of -H",
		"the batch's output starts with %s, but %s has the header %s", record.Excerpt(ours), where, record.Excerpt(theirs))
}

// commitWithOutput commits a batch together with what it printed, and then delivers that.
func (r *runner) commitWithOutput(next checkpoint, result output) error {
	if result.Size == 0 {
		return r.commitDurably(next, nil)
	}
	d, err := r.openDelivery(result)
	if err != nil {
		return err
	}
	defer d.close()
	if err := d.file.Sync(); err != nil {
		return store.Named(d.file.Name(), err)
	}
	if r.Append != "" {
		return r.appendAfresh(next, d, r.Append)
	}
	if r.printer.printed != nil {
		if err := d.checkHeader(r.printer.printed, "stdout"); err != nil {
			return err
		}
	}
	if err := r.commitDurably(next, &d.output); err != nil {
		return err
	}
	return r.printOutput(d)
}

// commitDurably first syncs the names that the checkpoint refers to.
func (r *runner) commitDurably(next checkpoint, o *output) error {
	if err := store.SyncDir(r.dir); err != nil {
		return store.Named(r.dir, err)
	}
	next.Output = o
	return r.commit(next)
}

func (r *runner) printOutput(d *delivery) error {
	from := int64(len(d.header))
	if r.printer.printed == nil {
		from, r.printer.printed = 0, d.header
	}
	if err := cmp.Or(d.copyTo(r.printer.out, from), syncStdout()); err != nil {
		return err
	}
	return r.noteDelivered()
}

func syncStdout() error {
	if info, err := os.Stdout.Stat(); err != nil || !info.Mode().IsRegular() {
		return store.Named("stdout", err)
	}
	return store.Named("stdout", os.Stdout.Sync())
}

func (r *runner) noteDelivered() error {
	next := r.checkpoint
	next.Output = nil
	return r.commit(next)
}

// deliverOutbox appends what the committed batch gave to mrsplit --append.
func (r *runner) deliverOutbox() error {
	if r.Outbox == "" {
		return nil
	}
	if err := seglog.Deliver(r.path(r.Outbox)); err != nil {
		return hint.With(err, cmp.Or(hint.Of(err), "the batch is committed; the next run appends what is missing"))
	}
	next := r.checkpoint
	next.Outbox = ""
	return r.commit(next)
}

// redeliver finishes the delivery of an output that an earlier run committed.
func (r *runner) redeliver() error {
	if r.Output == nil {
		return nil
	}
	if err := r.verify(r.Output.spooled); err != nil {
		return fmt.Errorf("the output of batch %d: %w", r.Batch, err)
	}
	d, err := r.openDelivery(*r.Output)
	if err != nil {
		return err
	}
	defer d.close()
	if d.Path == "" {
		return r.printOutput(d)
	}
	return r.finishAppend(d)
}
