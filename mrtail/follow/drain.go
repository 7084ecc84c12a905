package follow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/sealed"
)

// drain passes the lines after a cursor to the sink, and moves the cursor with each run.
// final says that an unterminated last line will never be finished.
func (t *tracked) drain(c *content, cursor *Cursor, modified time.Time, final bool) error {
	r := t.reader
	if r.sink == nil {
		length, err := c.length(unknownSize)
		t.lag += max(0, length-cursor.Offset)
		return err
	}
	length, err := c.length(cursor.Offset + 1)
	if cursor.Unread = err != nil && cursor.Unread || length > cursor.Offset; err != nil || !cursor.Unread {
		return err
	}
	cursor.Unfinished = Unfinished{}
	walk := r.walk(c, cursor.Offset, final)
	if id := (fileID{cursor.Stamp.Inode, cursor.Birth}); cursor.Offset == 0 || t.titleOf != id {
		t.titleOf = fileID{}
		body, complete, err := t.body(c, final)
		if err != nil || !complete && cursor.Offset == 0 {
			t.explainWait(body)
			cursor.Unread = err != nil || body.onlyCR // a part of a header is no loss
			return err
		}
		walk.offset = max(walk.offset, body.offset)
		t.title = body.passed
		t.titleOf = id
	}
	piece := &Piece{Source: string(t.Name), File: c.name, Modified: modified, Header: t.header, Title: t.title, Marked: c.marked}
	for r.room > 0 {
		start := walk.offset
		run, err := walk.next(r.room)
		if err != nil {
			return err
		}
		// A cursor that has passed no more than a hole stays at 0, where it cannot be mistaken.
		if len(run) > 0 || walk.offset > cursor.Offset && (r.Input.Header || r.Input.Skip > 0) {
			if err := t.deliver(walk, cursor, piece, start, run); err != nil {
				return err
			}
		}
		cursor.Unread = !walk.atEnd
		if walk.atEnd || len(run) == 0 {
			t.explainWait(walk)
			return t.keepUnfinished(walk, cursor)
		}
	}
	r.behind = true
	return nil
}

// explainWait gives no error, since the first line may also be a progress bar that has yet to end.
func (t *tracked) explainWait(walk *lines) {
	if walk.onlyCR && !t.warnedOfCR && !t.reader.Input.Raw {
		t.warnedOfCR = true
		t.reader.Warn(fmt.Errorf("%s: its lines seem to end in CR alone; they are held back until an LF comes", walk.name))
	}
}

func (t *tracked) keepUnfinished(walk *lines, cursor *Cursor) error {
	if n := len(walk.unfinished); n == 0 || n > longestUnfinished || walk.segments || walk.onlyCR {
		return nil
	}
	kept := Unfinished{Text: sealed.Text(walk.unfinished)}
	if t.header != nil {
		kept.Header = sealed.Text(t.header.HeaderLine)
	}
	end, err := walk.intactMarkAt(walk.offset + int64(len(kept.Text)))
	if err == nil {
		cursor.Ahead, cursor.Unfinished = end, kept
	}
	return err
}

// deliver passes on the run that a walk has just made from start, unless the file was truncated meanwhile.
func (t *tracked) deliver(walk *lines, cursor *Cursor, piece *Piece, start int64, run []byte) (err error) {
	r := t.reader
	before, after := int64(-1), int64(0)
	if r.Numbered {
		if before, err = linesBefore(walk.content, cursor, start); err != nil {
			return err
		} else if before >= 0 {
			after = before + int64(bytes.Count(run, []byte{'\n'}))
		}
	}
	mark, err := walk.intactMarkAt(walk.offset)
	if err != nil {
		return err
	}
	rest, passed := AfterLines(run, cursor.Pass)
	if len(rest) > 0 && piece.Head == nil {
		piece.Offset, piece.Line = start+int64(len(run)-len(rest)), before
		if before >= 0 {
			piece.Line += passed
		}
		piece.Head = func(limit int) ([]byte, error) { return r.firstLines(walk.content, walk.final, limit) }
		if err := r.sink.Begin(*piece); err != nil {
			return beginError(err)
		}
	}
	if err := t.pass(rest, walk.segments); err != nil {
		return err
	}
	cursor.Mark = mark
	cursor.Ahead = Mark{}
	cursor.Lines = after
	cursor.Pass -= passed
	t.advanced = true
	return nil
}

func (t *tracked) pass(run []byte, verbatim bool) error {
	r := t.reader
	if len(run) == 0 {
		return nil
	}
	r.room -= int64(len(run))
	if !verbatim {
		run = r.withoutCRs(run)
	}
	if err := r.sink.Lines(run); err != nil {
		return sinkError{err}
	}
	return nil
}

// deliverUnfinished ends the last line of a file that has gone, and moves the cursor past it.
func (t *tracked) deliverUnfinished(c *Cursor) error {
	r, line := t.reader, []byte(c.Unfinished.Text+"\n")
	if r.sink == nil {
		t.lag += int64(len(line)) - 1
		return nil
	}
	piece := Piece{Source: string(t.Name), File: t.shown(string(c.Path)), Offset: c.Offset, Line: -1, Modified: time.Unix(0, c.Stamp.Modified)}
	head := bytes.Clone(line)
	if header := string(c.Unfinished.Header); r.Input.Header && header != "" {
		t.titleOf = fileID{}
		if err := t.offerStoredHeader(piece.File, header); err != nil {
			return err
		}
		piece.Header = t.header
		piece.Title = 1
		head = append([]byte(header+"\n"), line...)
	}
	piece.Head = func(int) ([]byte, error) { return head, nil }
	if c.Pass == 0 {
		if err := r.sink.Begin(piece); err != nil {
			return beginError(err)
		}
		if err := t.pass(line, false); err != nil {
			return err
		}
	}
	c.Mark = c.Ahead
	c.Ahead = Mark{}
	c.Unfinished = Unfinished{}
	c.Unread = false
	c.Lines = 0
	t.advanced = true
	return nil
}

// sinkError keeps a failure to write from being taken for the fault of one source.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

// beginError leaves the source's own troubles, which Piece.Head may have met, to the source.
func beginError(err error) error {
	if errors.Is(err, ErrLater) || errors.Is(err, errChanged) || errors.Is(err, errGrowing) || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return sinkError{err}
}

func (r *Reader) walk(c *content, offset int64, final bool) *lines {
	return &lines{content: c, offset: offset, final: final, buffer: &r.buffer}
}

// withoutCRs drops the CRs at the ends of lines, in place.
func (r *Reader) withoutCRs(lines []byte) []byte {
	if r.Input.Raw || r.KeepsCRs || bytes.IndexByte(lines, '\r') < 0 {
		return lines
	}
	return input.DropCarriageReturns(lines)
}
