package mrsplit

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
)

// Range is the whole numbers from First to Last, both included.
type Range struct{ First, Last int64 }

// ParseRange reads FIRST:LAST.
func ParseRange(text string) (*Range, error) {
	from, to, _ := strings.Cut(text, ":")
	first, firstErr := strconv.ParseInt(strings.TrimSpace(from), 10, 64)
	last, lastErr := strconv.ParseInt(strings.TrimSpace(to), 10, 64)
	switch {
	case firstErr != nil || lastErr != nil:
		return nil, errors.New("want FIRST:LAST, two whole numbers that fit in 64 bits")
	case first > last:
		return nil, errors.New("FIRST is greater than LAST")
	}
	return &Range{first, last}, nil
}

// Pages writes the first and last number of each page of step numbers.
func (r Range) Pages(out io.Writer, step int64, separator byte) error {
	w := bufio.NewWriterSize(out, 64<<10)
	for start := r.First; ; start += step {
		end := r.Last
		if uint64(end-start) >= uint64(step) { // the difference may not fit an int64
			end = start + step - 1
		}
		line := append(strconv.AppendInt(w.AvailableBuffer(), start, 10), separator)
		if _, err := w.Write(append(strconv.AppendInt(line, end, 10), '\n')); err != nil {
			return err
		}
		if end == r.Last {
			return w.Flush()
		}
	}
}
