package format

import (
	"bytes"
	"math/bits"

	"mrtools/internal/record"
)

// markQuotedEmpty puts record.QuotedEmpty in the place of each "" that is a whole field of some records.
func (s *csvScanner) markQuotedEmpty(data []byte, origin *record.Origin) {
	s.separator = origin.Delimiter
	if bytes.IndexByte(data, '"') < 0 || !s.mayHaveQuotedEmpty(data) {
		return
	}
	s.scan(data, false)
	for i := range s.quotes {
		// Any other pair is a doubled quote inside a value.
		for opening := s.pairsIn(i) & s.inside[i]; opening != 0; opening &= opening - 1 {
			if at := 64*i + bits.TrailingZeros64(opening); s.standsAlone(data, at) {
				copy(data[at:], record.QuotedEmpty)
			}
		}
	}
}

// mayHaveQuotedEmpty spares most blocks the scan.
func (s *csvScanner) mayHaveQuotedEmpty(data []byte) bool {
	s.quotes.Mark(data, '"', '"')
	for i := range s.quotes {
		for pairs := s.pairsIn(i); pairs != 0; pairs &= pairs - 1 {
			if s.standsAlone(data, 64*i+bits.TrailingZeros64(pairs)) {
				return true
			}
		}
	}
	return false
}

// pairsIn returns those quotes of a chunk of 64 bytes that another follows.
func (s *csvScanner) pairsIn(chunk int) uint64 {
	next := s.quotes[chunk] >> 1
	if chunk+1 < len(s.quotes) {
		next |= s.quotes[chunk+1] << 63
	}
	return s.quotes[chunk] & next
}

// standsAlone reports whether a pair of quotes has a separator or the line's edge on each side, and is no blank row.
func (s *csvScanner) standsAlone(data []byte, at int) bool {
	startsLine, endsLine := at == 0 || data[at-1] == '\n', data[at+2] == '\n' || data[at+2] == '\r'
	isField := (startsLine || data[at-1] == s.separator) && (endsLine || data[at+2] == s.separator)
	isBlankRow := startsLine && endsLine
	return isField && !isBlankRow
}
