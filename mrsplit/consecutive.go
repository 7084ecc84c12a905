package mrsplit

import (
	"bytes"
	"io"
	"math/bits"

	"mrtools/internal/input"
	"mrtools/internal/partition"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/temp"
)

// A cutter returns how many bytes of some whole lines belong to the current part.
// If that is not all of them, the part ends there.
type cutter func(lines []byte) int

func (s *splitter) consecutive(in pipeline.Source, w *partition.Writer, cut cutter) error {
	return s.eachEncoded(in, func(_ *record.Block, e *encoded) error {
		for done := 0; done < len(e.data); {
			n := cut(e.lines[done:])
			if err := w.Append(e.data[done : done+n]); err != nil {
				return err
			}
			done += n
			if done < len(e.data) {
				w.Next()
			}
		}
		return nil
	})
}

func byLines(most int64) cutter {
	room := most
	return func(lines []byte) (n int) {
		const stride = 4096 // counting is much faster than finding each line
		for ; len(lines)-n > stride && room > stride; n += stride {
			room -= int64(bytes.Count(lines[n:n+stride], []byte{'\n'}))
		}
		for ; n < len(lines) && room > 0; room-- {
			n = lineEnd(lines, n)
		}
		if n < len(lines) {
			room = most
		}
		return n
	}
}

// bySize gives a line that is longer than the limit a part of its own.
func bySize(most int64) cutter {
	var used int64
	return func(lines []byte) int {
		n := bytes.LastIndexByte(lines[:max(0, min(most-used, int64(len(lines))))], '\n') + 1
		if n == 0 && used == 0 {
			n = lineEnd(lines, 0)
		}
		used += int64(n)
		if n < len(lines) {
			used = 0
		}
		return n
	}
}

// shares puts each line in the part whose share of the total holds the line's first byte.
type shares struct {
	total, offset int64
	parts, ended  int
}

func (s *shares) cut(lines []byte) int {
	high, low := bits.Mul64(uint64(s.total), uint64(s.ended+1))
	end, remainder := bits.Div64(high, low, uint64(s.parts))
	n := len(lines)
	switch room := int64(end+min(remainder, 1)) - s.offset; {
	case s.ended == s.parts-1: // even if a file has grown since it was measured
	case room <= 0:
		n = 0
	case room < int64(n):
		n = lineEnd(lines, int(room)-1)
	}
	s.offset += int64(n)
	if n < len(lines) {
		s.ended++
	}
	return n
}

func lineEnd(lines []byte, from int) int { return from + bytes.IndexByte(lines[from:], '\n') + 1 }

// evenly needs the decoded size first, so it reads its input twice: files themselves, and streams from a copy.
func (s *splitter) evenly(in *input.Reader, files []source.Input, w *partition.Writer) error {
	copied, keep := temp.Buffer{Dir: s.TempDir}, io.Discard
	defer copied.Close()
	if !in.Rereadable() {
		keep = &copied
	}
	shares := shares{parts: s.Parts}
	progress.Phase("measuring")
	err := s.eachEncoded(in, func(block *record.Block, e *encoded) error {
		shares.total += int64(len(e.data))
		_, err := keep.Write(block.Data)
		return err
	})
	if err != nil {
		return err
	}
	progress.Phase("writing")
	again := input.FromLines("temporary file", copied.Reader(), s.Input.Format, false)
	if in.Rereadable() {
		again = in.Beside(files...)
	}
	if s.Input.Skips != nil {
		again.Skips = new(record.Skips) // they have been counted
	}
	defer again.Close() //nolint:errcheck // only mapped files can fail here
	if err := s.consecutive(again, w, shares.cut); err != nil {
		return err
	}
	for ; shares.ended < shares.parts-1; shares.ended++ {
		w.Next()
	}
	return nil
}
