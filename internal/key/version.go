package key

import (
	"encoding/binary"

	"mrtools/internal/decimal"
)

// sort -V compares runs of other characters and runs of digits in turn. Among the former, ~ comes
// before the end of the run, then letters, then the rest.
const versionRunEnd = 2

var versionRank = func() (rank [256]byte) {
	rank['~'] = versionRunEnd - 1
	next := byte(versionRunEnd + 1)
	for _, letters := range []bool{true, false} {
		for c := range 256 {
			if c != '~' && !isDigit(byte(c)) && isLetter(byte(c)) == letters {
				rank[c] = next
				next++
			}
		}
	}
	return rank
}()

// appendVersion puts the empty name, ".", ".." and hidden names first, and compares names without
// their extensions before it compares them whole.
func appendVersion(dst, name []byte) []byte {
	switch {
	case len(name) == 0, string(name) == ".", string(name) == "..":
		return append(dst, byte(len(name)))
	case name[0] == '.':
		dst = append(dst, 3)
	default:
		dst = append(dst, 4)
	}
	stem := stemLength(name)
	dst = appendRuns(dst, name[:stem])
	if stem == len(name) { // it comes before all names that add an extension to its stem
		return append(dst, 0)
	}
	return appendRuns(dst, name)
}

// stemLength returns the length of name without an ending that matches (\.[A-Za-z~][A-Za-z0-9~]*)*.
func stemLength(name []byte) int {
	stem := len(name)
	for i := len(name) - 1; i >= 0; i-- {
		switch c := name[i]; {
		case c == '.' && i+1 < stem && !isDigit(name[i+1]):
			stem = i
		case !isLetter(c) && !isDigit(c) && c != '~':
			return stem
		}
	}
	return stem
}

func appendRuns(dst, text []byte) []byte {
	for {
		for ; len(text) > 0 && !isDigit(text[0]); text = text[1:] {
			dst = append(dst, versionRank[text[0]])
		}
		for len(text) > 0 && text[0] == '0' {
			text = text[1:]
		}
		var digits []byte
		digits, text = decimal.CutDigits(text)
		dst = append(dst, versionRunEnd, byte(min(len(digits), 255)))
		if len(digits) >= 255 {
			dst = binary.BigEndian.AppendUint32(dst, uint32(len(digits)))
		}
		dst = append(dst, digits...)
		if len(text) == 0 {
			return append(dst, versionRunEnd)
		}
	}
}
