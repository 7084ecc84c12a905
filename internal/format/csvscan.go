package format

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"

	"mrtools/internal/record"
)

// csvScanner finds what is inside quotes, 64 bytes at a time.
type csvScanner struct {
	separator                  byte
	quotes, separators, breaks record.Bitmap
	inside                     record.Bitmap // from each opening quote up to its closing one
	spaced                     []int         // the opening quotes that follow spaces
}

// scan reads whole lines, and reports whether a quote is open after them. continued says that one was before.
// A quote in the middle of an unquoted field is text, and is taken out of s.quotes.
func (s *csvScanner) scan(data []byte, continued bool) (open bool) {
	s.quotes.Mark(data, '"', '"')
	s.separators.Mark(data, s.separator, s.separator)
	s.breaks.Mark(data, '\n', '\n')
	s.inside = slices.Grow(s.inside[:0], len(s.quotes))[:len(s.quotes)]
	var state uint64 // all ones inside quotes
	if continued {
		state = ^state
	}
	mayOpen := uint64(1)
	s.spaced = s.spaced[:0]
	for i, quotes := range s.quotes {
		delimiters, spaced := s.separators[i]|s.breaks[i], uint64(0)
		for {
			inside := runningParity(quotes) ^ state
			// Two quotes that stand for one close the field and open it again.
			before := delimiters | quotes&^inside
			text := quotes & inside &^ (before<<1 | mayOpen | spaced)
			if text == 0 {
				s.quotes[i] = quotes
				s.inside[i] = inside
				mayOpen = before >> 63
				state = -(inside >> 63)
				break
			}
			if first := text & -text; followsSpaces(data, 64*i+bits.TrailingZeros64(first), s.separator) {
				spaced, s.spaced = spaced|first, append(s.spaced, 64*i+bits.TrailingZeros64(first))
			} else {
				quotes &^= first
			}
		}
	}
	return state != 0
}

// allSeparators yields the offsets of the separators that are not inside quotes.
func (s *csvScanner) allSeparators() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, inside := range s.inside {
			for rest := s.separators[i] &^ inside; rest != 0; rest &= rest - 1 {
				if !yield(64*i + bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}

// followsSpaces reports whether a quote has only spaces before it in its field, and starts a value that closes on its
// line with only spaces after it. People type CSV like that, and then the quotes are not text.
func followsSpaces(data []byte, quote int, separator byte) bool {
	before := bytes.TrimRight(data[:quote], " ")
	if len(before) == quote || len(before) > 0 && before[len(before)-1] != separator && before[len(before)-1] != '\n' {
		return false
	}
	for at := quote + 1; at < len(data) && data[at] != '\n'; at++ {
		if data[at] != '"' {
			continue
		}
		at++
		if at == len(data) || data[at] != '"' {
			after := bytes.TrimLeft(data[at:], " \r")
			return len(after) == 0 || after[0] == separator || after[0] == '\n'
		}
	}
	return false
}

// runningParity sets each bit that has an odd number of set bits at or below it.
func runningParity(word uint64) uint64 {
	word ^= word << 1
	word ^= word << 2
	word ^= word << 4
	word ^= word << 8
	word ^= word << 16
	return word ^ word<<32
}

// wholeRecords returns the size of the records that end in data.
func (s *csvScanner) wholeRecords(data []byte, continued bool) int {
	if !s.scan(data, continued) {
		return len(data)
	}
	for i, breaks := range slices.Backward(s.breaks) {
		if ends := breaks &^ s.inside[i]; ends != 0 {
			return 64*i + bits.Len64(ends)
		}
	}
	return 0
}
