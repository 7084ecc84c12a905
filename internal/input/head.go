package input

import (
	"bytes"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// blankLimit bounds the blank lines held while looking for the first record.
const blankLimit = memory.MiB

// readHead sets up decoding, consumes the title and the header, and looks at the first record.
func (s *source) readHead(options Options) error {
	if !options.Raw && !s.sniffed {
		if err := s.decode(); err != nil {
			return err
		}
	}
	origin := s.origin
	for ; origin.Skipped < int64(options.Skip); origin.Skipped++ {
		_, next, err := s.peekLine(0)
		if err != nil || next == 0 {
			return err
		}
		s.pending = s.pending[next:]
	}
	if options.Header {
		if err := s.readHeader(options.Syntax); err != nil {
			return err
		}
	}
	if err := s.findFirst(options.Syntax); err != nil {
		return err
	}
	if origin.Header != nil {
		origin.Below = bytes.Clone(s.pending[:min(len(s.pending), memory.KiB)])
		return origin.CheckTitle()
	}
	if len(s.pending) > 0 {
		origin.Columns = max(1, origin.Format.Count(origin.First))
	}
	return nil
}

func (s *source) readHeader(syntax Syntax) error {
	for origin := s.origin; origin.Header == nil; {
		line, next, err := s.peekRecord(syntax, 0, true)
		if err != nil || next == 0 {
			return err
		}
		if !s.isEmptyRow(line) {
			origin.Header, origin.Columns = bytes.Clone(line), origin.Format.Count(line)
		}
		origin.Skipped += max(1, s.linesBefore(next))
		s.pending = s.pending[next:]
	}
	return nil
}

func (s *source) findFirst(syntax Syntax) error {
	for offset := 0; s.origin.First == nil && offset < blankLimit; {
		line, next, err := s.peekRecord(syntax, offset, false)
		if err != nil || next == offset {
			return err
		}
		if offset = next; !record.IsBlank(line) && (s.origin.Header == nil || !s.isEmptyRow(line)) {
			s.origin.First = bytes.Clone(line)
		}
	}
	return nil
}

// peekRecord is peekLine for records, which it converts to lines.
func (s *source) peekRecord(syntax Syntax, offset int, isHeader bool) (line []byte, next int, err error) {
	line, next, err = s.peekLine(offset)
	if syntax == nil || err != nil || next == offset {
		return line, next, err
	}
	for last := offset; next > last && next-offset <= record.MaxLine && syntax.Continues(line, last > offset); {
		last = next
		if line, next, err = s.peekLine(last); err != nil {
			return nil, 0, err
		}
	}
	if line, err = syntax.Convert(s.pending[offset:next], isHeader); err != nil {
		return nil, 0, s.faultAt(offset, err)
	}
	return line, next, nil
}

func (s *source) linesBefore(offset int) int64 {
	return int64(bytes.Count(s.pending[:offset], []byte{s.origin.Format.Terminator}))
}

// faultAt places err on the line at an offset of pending.
func (s *source) faultAt(offset int, err error) error {
	return &record.Error{File: s.origin.Name, Line: s.origin.Skipped + s.linesBefore(offset) + 1, Err: err}
}

// isEmptyRow reports whether a line cannot be a header: a spreadsheet saves a blank row as separators.
func (s *source) isEmptyRow(line []byte) bool {
	return len(bytes.Trim(line, " "+string(rune(s.origin.Format.Separator)))) == 0
}

// peekLine returns the line at an offset of pending, and the offset of the next. At the end the two are equal.
func (s *source) peekLine(offset int) (line []byte, next int, err error) {
	terminator := s.origin.Format.Terminator
	for searched := offset; ; {
		length := bytes.IndexByte(s.pending[searched:], terminator)
		found := length >= 0
		if found {
			line, next = s.pending[offset:searched+length], searched+length+1
		} else {
			line, next, searched = s.pending[offset:], len(s.pending), len(s.pending)
		}
		if tooLong(line) {
			return nil, 0, s.faultAt(offset, errLongLine)
		}
		if !found && !s.atEOF {
			if err := s.fill(); err != nil {
				return nil, 0, err
			}
			continue
		}
		if !found && s.whole && len(line) > 0 {
			return nil, 0, s.faultAt(offset, ErrUnterminated)
		}
		if terminator == '\n' && !s.origin.Raw {
			line = bytes.TrimRight(line, "\r")
			if !found && offset == 0 && s.origin.Skipped == 0 && bytes.IndexByte(line, '\r') >= 0 {
				return nil, 0, s.faultAt(offset, errOnlyCR)
			}
		}
		return line, next, nil
	}
}
