package input

import (
	"bytes"
	"iter"

	"mrtools/internal/format"
	"mrtools/internal/record"
)

func (r *Reader) isComment(line []byte) bool {
	return r.Comment != "" && bytes.HasPrefix(line, []byte(r.Comment))
}

// comments yields the start and the end of each comment among whole lines. A line within a record is none.
// open says whether the first line is within one.
func (r *Reader) comments(origin *record.Origin, lines []byte, open format.Open) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		terminator := origin.Format.Terminator
		marker := append([]byte{terminator}, r.Comment...)
		for from, start := 0, 0; start < len(lines); {
			if !r.isComment(lines[start:]) {
				next := bytes.Index(lines[start:], marker)
				if next < 0 {
					return
				}
				start += next + 1
			}
			end := start + bytes.IndexByte(lines[start:], terminator) + 1
			if r.syntax != nil && start > from {
				_, open = r.syntax.WholeRecords(origin, lines[from:start], open)
			}
			from = start
			if open == 0 {
				from = end
				if !yield(start, end) {
					return
				}
			}
			start = end
		}
	}
}

// wholeRecords is format.Syntax.WholeRecords for lines with comments, whose quotes mean nothing.
func (r *Reader) wholeRecords(origin *record.Origin, lines []byte, open format.Open) (size int, left format.Open) {
	from := 0
	if r.Comment != "" {
		for _, end := range r.comments(origin, lines, open) {
			from, open = end, 0
		}
	}
	size, left = r.syntax.WholeRecords(origin, lines[from:], open)
	return from + size, left
}

func (r *Reader) dropComments(in, out *record.Block) error {
	from, row := 0, 0
	keep := func(to int) {
		out.Data = append(out.Data, in.Data[from:to]...)
		for range bytes.Count(in.Data[from:to], []byte{in.Origin.Format.Terminator}) {
			out.ParentRows = append(out.ParentRows, uint32(row))
			row++
		}
	}
	for start, end := range r.comments(in.Origin, in.Data, 0) {
		keep(start)
		from, row = end, row+1
	}
	if from == 0 {
		return record.ErrUnchanged
	}
	keep(len(in.Data))
	return nil
}
