package regex

import (
	"bytes"
	"unicode/utf8"
)

// patience gives a short cut a rest when it has been of no use many times in a row. Only the texts can tell that.
type patience struct{ failures, resting int }

func (p *patience) allows() bool {
	p.resting = max(0, p.resting-1)
	return p.resting == 0
}

func (p *patience) note(helped bool) {
	const mostFailures, rest = 16, 1024
	p.failures++
	if helped {
		p.failures = 0
	} else if p.failures == mostFailures {
		p.failures, p.resting = 0, rest
	}
}

// sift rules out most texts that hold no match, and else returns an offset before which none starts.
func (m *Matcher) sift(text []byte) (from int, isPossible bool) {
	if isPossible = bytes.Contains(text, m.finder.required); !isPossible || m.sieve == nil || !m.sifting.allows() {
		return 0, isPossible
	}
	from = m.sieve.next(text)
	if isPossible = from < len(text); !isPossible || !m.sieve.isPrefix {
		m.sifting.note(!isPossible)
		return 0, isPossible
	}
	from = lastASCII(text, from)
	const worthPassing = 16
	m.sifting.note(from >= worthPassing)
	return from, true
}

// lastASCII returns an offset up to at that cannot lie within a character.
func lastASCII(text []byte, at int) int {
	for at > 0 && text[at] >= utf8.RuneSelf {
		at--
	}
	return at
}

// Skip returns the size of the first of some whole lines, as far as it is quick to see that they hold no match.
func (m *Matcher) Skip(lines []byte) (size int) {
	if !m.skipping.allows() {
		return 0
	}
	before, _, _ := bytes.Cut(lines, m.finder.required)
	if size = len(before); m.sieve != nil && size < len(lines) {
		size = max(size, m.sieve.next(lines))
	}
	size = bytes.LastIndexByte(lines[:size], '\n') + 1
	const worthSkipping = 1024
	m.skipping.note(size >= worthSkipping)
	return size
}
