package decimal

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Style is a way to write numbers that Parse refuses, since 1,234 and 1.234 mean one thing in each.
type Style uint8

// The styles.
const (
	Thousands    Style = iota // 1,234.5
	DecimalComma              // 1.234,5
)

func (s Style) point() byte     { return ".,"[s] }
func (s Style) groupMark() rune { return rune(",."[s]) }

// sharedMarks stand between thousands in either style: an apostrophe, or a space that may be a no-break or thin one.
const sharedMarks = "'\u2019 \u00a0\u202f\u2009"

// AppendPlain appends a number of the style as a plain one. An empty value stays empty.
func (s Style) AppendPlain(out, field []byte) (_ []byte, ok bool) {
	if field = bytes.Trim(field, " "); len(field) == 0 {
		return out, true
	}
	start := len(out)
	_, unsigned := CutSign(field)
	leading, rest := CutDigits(unsigned)
	out = append(out, field[:len(field)-len(rest)]...)
	groups, pairs, last := 0, 0, 0
	for len(rest) > 0 && rest[0] != s.point() {
		mark, size := utf8.DecodeRune(rest)
		if mark != s.groupMark() && !strings.ContainsRune(sharedMarks, mark) {
			break
		}
		var group []byte
		if group, rest = CutDigits(rest[size:]); len(group) == 2 && s == Thousands && len(leading) <= 2 { // as in India: 12,34,567
			pairs++
		} else if len(group) != 3 {
			return out, false
		}
		out, groups, last = append(out, group...), groups+1, len(group)
	}
	mixesSizes := pairs != 0 && pairs != groups-1
	leadsWell := len(leading) > 0 && len(leading) <= 3 && leading[0] != '0'
	if groups > 0 && (last != 3 || mixesSizes || !leadsWell) {
		return out, false
	}
	if len(rest) > 0 && rest[0] == s.point() {
		out, rest = append(out, '.'), rest[1:]
	}
	out = append(out, rest...)
	_, err := Split(out[start:])
	return out, err == nil
}
