package format

import (
	"bytes"

	"mrtools/internal/record"
)

// markQuotedEmpty puts record.QuotedEmpty in the place of each "" that is a whole field of some records.
func (s *csvScanner) markQuotedEmpty(data []byte, origin *record.Origin) {
	s.separator = origin.Delimiter
	scanned := false
	for at := 0; ; at += len(`""`) {
		next := bytes.Index(data[at:], []byte(`""`))
		if next < 0 {
			return
		}
		at += next
		startsLine, endsLine := at == 0 || data[at-1] == '\n', data[at+2] == '\n' || data[at+2] == '\r'
		isField := (startsLine || data[at-1] == s.separator) && (endsLine || data[at+2] == s.separator)
		if isBlankRow := startsLine && endsLine; !isField || isBlankRow {
			continue
		}
		if !scanned {
			s.scan(data, false)
			scanned = true
		}
		if opens := s.inside[at>>6]>>(at&63)&1 != 0; opens { // else it is a doubled quote inside a value
			copy(data[at:], record.QuotedEmpty)
		}
	}
}
