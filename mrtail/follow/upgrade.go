package follow

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"mrtools/internal/sealed"
)

// upgrade brings a source from version 1 or 2 of the state up to date. It leaves a later one as it is.
func (s *Source) upgrade() {
	if s.Log != "" {
		return
	}
	// They also stored a copy that had more than had been read in the live file.
	if current := lastLive(s.Cursors); current != nil {
		read := current.Offset
		s.Cursors = slices.DeleteFunc(s.Cursors, func(c Cursor) bool { return c.Role == roleCopy && (c.Offset > read || c.Offset == 0) })
	}
	isFirstVersion := s.Since == 0 && s.Horizon == 0
	for i := range s.Cursors {
		c := &s.Cursors[i]
		// Version 2 took any numbers for a ring.
		c.Superseded = c.Superseded && ringOf(string(s.Path)) != ""
		if isFirstVersion {
			s.Horizon = max(s.Horizon, c.Stamp.Modified)
		}
	}
}

// AddGoneFile adds what version 2 of the state kept in a file of its own. That has a line for each source: the XXH64
// of its path, the second at which it went, and its sealed form with a TAB for the first LF. The last line for a path
// counts, unless the position has that source, and a crash may have left a part of one more.
func (p *Position) AddGoneFile(data []byte) error {
	const secondStart, keySize = len("0123456789abcdef "), len("0123456789abcdef 001700000000 ")
	format := sealed.Format[Source]{Name: "mrtail-gone", Version: 1}
	seen := map[sealed.Text]bool{}
	for _, s := range p.Sources {
		seen[s.Path] = true
	}
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]))) {
		if len(line) <= keySize {
			continue
		}
		second, _ := strconv.ParseInt(string(line[secondStart:keySize-1]), 10, 64)
		s, err := format.Decode(bytes.Replace(line[keySize:], []byte{'\t'}, []byte{'\n'}, 1))
		switch {
		case err != nil:
			return err
		case seen[s.Path], time.Since(time.Unix(second, 0)) > forgetAfter:
		case isRetirable(s):
			s.upgrade()
			for _, c := range s.Cursors {
				p.Gone = packCursor(s, c, time.Unix(second, 0)).appendTo(p.Gone)
			}
		default:
			p.Sources = append(p.Sources, s)
		}
		seen[s.Path] = true
	}
	return nil
}
