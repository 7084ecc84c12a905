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
	if !options.Raw {
		if err := s.decode(); err != nil {
			return err
		}
	}
	origin := s.origin
	for origin.Skipped < int64(options.Skip) || options.Header && origin.Header == nil {
		line, next, err := s.peekLine(0)
		if err != nil || next == 0 {
			return err
		}
		if origin.Skipped++; origin.Skipped > int64(options.Skip) && !s.isEmptyRow(line) {
			origin.Header = bytes.Clone(line)
			origin.Columns = len(origin.Format.Split(line))
		}
		s.pending = s.pending[next:]
	}
	for offset := 0; origin.First == nil && offset < blankLimit; {
		line, next, err := s.peekLine(offset)
		if err != nil {
			return err
		}
		if next == offset {
			break
		}
		if offset = next; !record.IsBlank(line) {
			origin.First = bytes.Clone(line)
		}
	}
	if origin.Header != nil {
		return origin.CheckTitle()
	}
	if len(s.pending) > 0 {
		origin.Columns = max(1, origin.Format.Count(origin.First))
	}
	return nil
}

// isEmptyRow reports whether a line cannot be a header: a spreadsheet saves a blank row as separators.
func (s *source) isEmptyRow(line []byte) bool {
	return len(bytes.Trim(line, " "+string(rune(s.origin.Format.Separator)))) == 0
}

// peekLine returns the line at an offset of pending, and the offset of the next. At the end the two are equal.
func (s *source) peekLine(offset int) (line []byte, next int, err error) {
	terminator := s.origin.Format.Terminator
	fault := func(err error) error {
		before := int64(bytes.Count(s.pending[:offset], []byte{terminator}))
		return &record.Error{File: s.origin.Name, Line: s.origin.Skipped + before + 1, Err: err}
	}
	for searched := offset; ; {
		length := bytes.IndexByte(s.pending[searched:], terminator)
		found := length >= 0
		if found {
			line, next = s.pending[offset:searched+length], searched+length+1
		} else {
			line, next, searched = s.pending[offset:], len(s.pending), len(s.pending)
		}
		if tooLong(line) {
			return nil, 0, fault(errLongLine)
		}
		if !found && !s.atEOF {
			if err := s.fill(); err != nil {
				return nil, 0, err
			}
			continue
		}
		if terminator == '\n' && !s.origin.Raw {
			line = bytes.TrimRight(line, "\r")
			if !found && offset == 0 && s.origin.Skipped == 0 && bytes.IndexByte(line, '\r') >= 0 {
				return nil, 0, fault(errOnlyCR)
			}
		}
		return line, next, nil
	}
}
