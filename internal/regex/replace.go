package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"mrtools/internal/record"
)

// findStarts sets canStart.
func (p *Pattern) findStarts() {
	visited := make([]bool, len(p.program.Inst))
	for pending := []uint32{uint32(p.program.Start)}; len(pending) > 0; {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &p.program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			pending = append(pending, inst.Out)
		default:
			for c := range rune(len(p.canStart)) {
				if inst.Op == syntax.InstMatch || c >= utf8.RuneSelf || inst.MatchRune(c) {
					p.canStart[c] = true
				}
			}
		}
	}
}

// Replace appends text with each match replaced. In with, \0 to \9 stand for the match and its groups, and \\ for
// a backslash. Once dst is longer than limit, it may give up.
func (m *Matcher) Replace(dst, text, with []byte, limit int) []byte {
	if _, isPossible := m.sift(text); !isPossible {
		return append(dst, text...)
	}
	dst = slices.Grow(dst, len(text))
	copied, lastEnd := 0, -1
	for from := 0; from <= len(text) && len(dst) <= limit; {
		match := m.find(text, from)
		if match == nil {
			break
		}
		first, end := match[0], match[1]
		if end > lastEnd { // an empty match right after another does not count
			dst = expand(append(dst, text[copied:first]...), with, text, match, limit)
		}
		copied, lastEnd, from = end, end, end
		if first == end {
			from++
			if end < len(text) {
				_, size := record.NextCharacter(text[end:])
				from = end + size
			}
		}
	}
	return append(dst, text[copied:]...)
}

func expand(dst, with, text []byte, match []int, limit int) []byte {
	for i := 0; i < len(with) && len(dst) <= limit; i++ {
		if with[i] != '\\' || i+1 == len(with) || with[i+1] != '\\' && with[i+1]-'0' > 9 {
			dst = append(dst, with[i])
			continue
		}
		i++
		if at := 2 * int(with[i]-'0'); with[i] == '\\' {
			dst = append(dst, '\\')
		} else if at < len(match) && match[at] >= 0 {
			dst = append(dst, text[match[at]:match[at+1]]...)
		}
	}
	return dst
}

// HighestGroup returns the highest group to which a replacement refers.
func HighestGroup(with string) (highest int) {
	for i := 0; i+1 < len(with); i++ {
		if with[i] == '\\' {
			i++
			if with[i]-'0' <= 9 {
				highest = max(highest, int(with[i]-'0'))
			}
		}
	}
	return highest
}
