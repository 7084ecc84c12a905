package mrtail

import (
	"bytes"

	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

// selection is the sink that prints the records of a stream that -n chooses.
type selection struct {
	*printer
	start follow.Start

	last  []run // the end of the stream so far
	count int64 // of their lines
}

type run struct {
	data  []byte
	lines int64
}

func (s *selection) Lines(lines []byte) error {
	lines, wanted := s.rewrite(s.source, lines), s.start.Lines
	if !s.start.FromEnd {
		rest, passed := follow.AfterLines(lines, wanted)
		s.start.Lines -= passed
		_, err := s.out.Write(rest)
		return err
	}
	next := run{lines, countLines(lines)}
	if next.lines > wanted {
		from, err := store.LinesBack(bytes.NewReader(lines), 0, int64(len(lines)), wanted+1)
		if err != nil {
			return err
		}
		next = run{lines[from:], wanted}
	}
	next.data = bytes.Clone(next.data)
	s.last, s.count = append(s.last, next), s.count+next.lines
	for len(s.last) > 0 && s.count-s.last[0].lines >= wanted {
		s.count -= s.last[0].lines
		s.last[0], s.last = run{}, s.last[1:]
	}
	return nil
}

func (s *selection) finish() error {
	surplus := max(0, s.count-s.start.Lines)
	for _, r := range s.last {
		rest, _ := follow.AfterLines(r.data, surplus)
		if _, err := s.out.Write(rest); err != nil {
			return err
		}
		surplus = 0
	}
	return nil
}
