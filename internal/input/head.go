package input

import (
	"bytes"
	"cmp"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// blankLimit bounds the blank lines held while looking for the first record.
const blankLimit = memory.MiB

// readHead consumes the title and the header, and looks at the first record.
func (f *file) readHead(r *Reader) (err error) {
	origin := f.origin
	if origin.Skipped, err = f.skipLines(int64(r.Skip)); err != nil || origin.Skipped < int64(r.Skip) {
		return err
	}
	if err := f.detectDocument(r); err != nil {
		return err
	}
	if r.syntax != nil {
		line, next, err := f.peekLine(0)
		if err != nil {
			return err
		}
		if r.syntax.Start(origin, line) {
			f.pending = f.pending[next:]
			origin.Skipped++
		}
	}
	if r.Reads().Directed {
		if err := f.readDirectives(); err != nil {
			return err
		}
	}
	if r.Header && !r.HasOwnNames() {
		if err := f.readHeader(r); err != nil {
			return err
		}
	}
	if err := origin.Rename(r.Renames); err != nil {
		return err
	}
	return f.readFirst(r)
}

// skipLines passes over up to n lines, and returns their number.
func (f *file) skipLines(n int64) (skipped int64, err error) {
	before := f.origin.Skipped
	defer func() { f.origin.Skipped = before }()
	for ; skipped < n; skipped++ {
		_, next, err := f.peekLine(0)
		if err != nil || next == 0 {
			return skipped, err
		}
		f.pending = f.pending[next:]
		f.origin.Skipped++ // for the place of a fault
	}
	return skipped, nil
}

// readDirectives consumes the lines above a W3C log's first record, of which one names the fields.
func (f *file) readDirectives() error {
	for {
		line, next, err := f.peekLine(0)
		if err != nil || next == 0 || !record.IsBlank(line) && line[0] != '#' {
			return err
		}
		if record.LastDirective(line) != nil {
			f.origin.Directive = bytes.Clone(line)
		}
		f.pending = f.pending[next:]
		f.origin.Skipped++
	}
}

// startDirective settles the one under which the first block is read.
func (f *file) startDirective(r *Reader) {
	f.isDirected, f.directive = r.Reads().Directed, f.origin.Directive
	if f.shape != nil && f.shape.Directive != "" {
		f.directive = []byte(f.shape.Directive)
	}
}

func (f *file) readHeader(r *Reader) error {
	var comment []byte // the last one so far
	var commentLine int64
	for origin := f.origin; origin.HeaderLine == nil; {
		line, next, err := f.peekRecord(r, 0, true)
		if err != nil || next == 0 {
			return err
		}
		if !f.isEmptyRow(line) {
			origin.SetHeader(bytes.Clone(line))
			if err := origin.CheckCommentedHeader(comment, r.Comment, commentLine); err != nil {
				return err
			}
		} else if r.isComment(f.pending) {
			comment, commentLine = bytes.Clone(bytes.TrimRight(f.pending[:next], "\r\n")), origin.Skipped+1
		}
		origin.Skipped += max(1, f.linesBefore(next))
		f.pending = f.pending[next:]
	}
	return nil
}

// readFirst finds the first record, which says how many columns there are if no header does.
func (f *file) readFirst(r *Reader) error {
	origin := f.origin
	for offset := 0; origin.First == nil && offset < blankLimit; {
		line, next, err := f.peekRecord(r, offset, false)
		if err != nil {
			return err
		} else if next == offset {
			break
		}
		start := offset
		offset = next
		if !record.IsBlank(line) && (origin.HeaderLine == nil || !f.isEmptyRow(line)) && !f.passesOver(r, line) {
			origin.First, f.firstEnd = bytes.Clone(line), f.textOffset()+int64(next)
			origin.FirstAt = origin.Skipped + f.linesBefore(start) + 1
		}
	}
	if origin.HeaderLine != nil {
		origin.Below = bytes.Clone(f.pending[:min(len(f.pending), memory.KiB)])
		if r.Names != nil {
			return origin.CheckNames()
		}
		return cmp.Or(origin.CheckMarkedHeader(), origin.CheckTitle())
	}
	if r.Reads().Keyed && f.atEOF && len(bytes.TrimSpace(f.pending)) == 0 { // with no record, it must not settle the fields
		f.pending = f.pending[len(f.pending):]
	}
	if len(f.pending) > 0 {
		origin.DeclareUnnamed(max(1, origin.Format.Count(origin.First)))
	}
	return nil
}

// passesOver reports whether a line is too bad to name the fields, and may not stop the job: it is skipped, or
// perhaps not in the piece that is read.
func (f *file) passesOver(r *Reader, line []byte) bool {
	keyed, ok := r.parser.(format.Keyed)
	return ok && (r.Skips != nil || f.shape != nil) && !keyed.IsRecord(line)
}

// peekRecord is peekLine for records, which it converts to lines. A comment is an empty line.
func (f *file) peekRecord(r *Reader, offset int, isHeader bool) (line []byte, next int, err error) {
	syntax := r.syntax
	line, next, err = f.peekLine(offset)
	if r.isComment(line) {
		return nil, next, nil
	}
	if syntax == nil || err != nil || next == offset {
		return line, next, err
	}
	var open format.Open
	for last := offset; next > last && next-offset <= record.MaxLine; {
		if _, open = syntax.WholeRecords(f.origin, f.pending[last:next], open); open == 0 {
			break
		}
		last = next
		if _, next, err = f.peekLine(last); err != nil {
			return nil, 0, err
		}
	}
	if line, err = syntax.Convert(f.origin, f.pending[offset:next], isHeader); err != nil {
		return nil, 0, f.faultAt(offset, err)
	}
	return line, next, nil
}

func (f *file) linesBefore(offset int) int64 {
	return int64(bytes.Count(f.pending[:offset], []byte{f.origin.Format.Terminator}))
}

// faultAt places err on the line at an offset of pending.
func (f *file) faultAt(offset int, err error) error {
	return &record.Error{File: f.origin.Name, Line: f.origin.Skipped + f.linesBefore(offset) + 1, Err: err, InHead: true}
}

// isEmptyRow reports whether a line cannot be a header: a spreadsheet saves a blank row as separators.
func (f *file) isEmptyRow(line []byte) bool {
	return len(bytes.Trim(line, " "+string(rune(f.origin.Format.Separator)))) == 0
}

// peekLine returns the line at an offset of pending, and the offset of the next. At the end the two are equal.
func (f *file) peekLine(offset int) (line []byte, next int, err error) {
	terminator := f.origin.Format.Terminator
	for searched := offset; ; {
		length := bytes.IndexByte(f.pending[searched:], terminator)
		found := length >= 0
		if found {
			line, next = f.pending[offset:searched+length], searched+length+1
		} else {
			line = f.pending[offset:]
			next = len(f.pending)
			searched = len(f.pending)
		}
		if tooLong(line) {
			return nil, 0, f.faultAt(offset, errLongLine)
		}
		if !found && !f.atEOF {
			if err := f.fill(); err != nil {
				return nil, 0, err
			}
			continue
		}
		if !found && f.whole && len(line) > 0 {
			return nil, 0, f.faultAt(offset, ErrUnterminated)
		}
		if terminator == '\n' && !f.origin.Raw {
			line = bytes.TrimRight(line, "\r")
			if !found && offset == 0 && f.origin.Skipped == 0 && bytes.IndexByte(line, '\r') >= 0 {
				return nil, 0, f.faultAt(offset, errOnlyCR)
			}
		}
		return line, next, nil
	}
}

var errOnlyCR = hint.Errorf(`convert it with tr '\r' '\n', or keep it as one line with --raw`, "the lines end in CR alone, with no LF")
