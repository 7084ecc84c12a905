package follow

import (
	"errors"
	"fmt"
	"io"
	"math"

	"mrtools/internal/input"
	"mrtools/internal/store"
)

// drain passes the lines after a cursor to the sink, and moves the cursor with each run.
// final says that an unterminated last line will never be finished.
func (r *Reader) drain(c *content, cursor *Cursor, final bool, t *tally) error {
	if r.sink == nil {
		length, err := c.length(unknownSize)
		t.lag += length - cursor.Offset
		return err
	}
	length, err := c.length(cursor.Offset + 1)
	if cursor.Unread = err != nil && cursor.Unread || length > cursor.Offset; err != nil || !cursor.Unread {
		return err
	}
	walk := r.walk(c, cursor.Offset, final)
	if !c.segments && (cursor.Offset == 0 || r.Input.Header && !t.headed) {
		body, complete, err := r.body(c, final)
		if err != nil || !complete && cursor.Offset == 0 {
			r.explainWait(body, t)
			cursor.Unread = cursor.Unread && (err != nil || !body.atEnd)
			return err
		}
		walk.offset, t.headed = max(walk.offset, body.offset), true
	}
	for r.room > 0 {
		run, err := walk.next(r.room)
		if err != nil {
			return err
		}
		// A cursor that has passed no more than a hole stays at 0, where it cannot be mistaken.
		if len(run) > 0 || walk.offset > cursor.Offset && (r.Input.Header || r.Input.Skip > 0) {
			if err := r.deliver(c, cursor, run, walk.offset); err != nil {
				return err
			}
		}
		if cursor.Unread = !walk.atEnd; walk.atEnd || len(run) == 0 {
			r.explainWait(walk, t)
			return nil
		}
	}
	r.behind = true
	return nil
}

// explainWait gives no error, since the first line may also be a progress bar that has yet to end.
func (r *Reader) explainWait(walk *lines, t *tally) {
	if walk.onlyCR && !t.warned && !r.Input.Raw {
		t.warned = true
		r.Warn(fmt.Errorf("%s: its lines seem to end in CR alone; they are held back until an LF comes", walk.name))
	}
}

// deliver passes on a run that ends at the given offset, unless the file was truncated while it was read.
func (r *Reader) deliver(c *content, cursor *Cursor, run []byte, end int64) error {
	mark, err := c.markAt(end)
	if err != nil {
		return err
	}
	if err := c.checkIntact(); err != nil {
		return err
	}
	run, passed := AfterLines(run, cursor.Pass)
	if r.room -= int64(len(run)); !c.segments && !r.Input.Raw {
		run = input.DropCarriageReturns(run)
	}
	if len(run) > 0 {
		if err := r.sink.Lines(run); err != nil {
			return sinkError{err}
		}
	}
	cursor.Mark, cursor.Ahead, cursor.Pass = mark, Mark{}, cursor.Pass-passed
	return nil
}

// sinkError keeps a failure to write from being taken for one to read, which is tried again.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

func (r *Reader) walk(c *content, offset int64, final bool) *lines {
	return &lines{content: c, offset: offset, final: final, buffer: &r.buffer}
}

// body returns a walk that starts at the first record, and gives the sink the header.
// It is not complete while the title or the header is still to be written.
func (r *Reader) body(c *content, final bool) (walk *lines, complete bool, err error) {
	walk = r.walk(c, c.floor, final)
	if c.segments {
		return walk, true, nil
	}
	if !r.Input.Raw {
		if err := walk.passHole(); err != nil {
			return walk, false, err
		}
	}
	title := int64(r.Input.Skip)
	if r.Input.Header {
		ahead := *walk
		in := input.FromStream(c.name, &ahead, r.Input)
		origin, err := in.First()
		if err = errors.Join(err, in.Close()); err != nil || origin.Header == nil {
			return &ahead, false, err
		}
		if title = origin.Skipped; r.sink != nil {
			if err := r.sink.Header(origin); err != nil {
				return walk, false, sinkError{err}
			}
		}
	}
	passed, err := walk.pass(title)
	return walk, passed == title, err
}

// place returns the cursor with which a first run starts.
func (r *Reader) place(c *content, final bool) (cursor Cursor, err error) {
	offset := c.floor
	if !r.Start.FromEnd {
		cursor.Pass = r.Start.Lines
	} else if offset, cursor.Pass, err = r.lastLines(c, final); err != nil {
		return cursor, err
	}
	cursor.Mark, err = c.markAt(offset)
	return cursor, err
}

// lastLines finds the last Start.Lines records: at an offset, after so many lines.
func (r *Reader) lastLines(c *content, final bool) (offset, pass int64, err error) {
	body, complete, err := r.body(c, final)
	if err != nil || !complete {
		return c.floor, 0, err
	}
	if c.size == unknownSize {
		count, err := body.pass(math.MaxInt64)
		return 0, max(0, count-r.Start.Lines), err
	}
	end, back := c.size, min(r.Start.Lines, c.size)+1
	if final { // the last byte ends a line, whatever it is
		end, back = end-1, back-1
	}
	if back == 0 {
		return c.size, 0, nil
	}
	if offset, err = store.LinesBack(c, body.offset, end, back); errors.Is(err, io.EOF) {
		return 0, 0, c.changed()
	}
	if offset == body.offset {
		offset = c.floor
	}
	return offset, 0, store.Named(c.name, err)
}
