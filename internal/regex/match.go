package regex

import (
	"math/bits"
	"slices"
	"unicode/utf8"

	"mrtools/internal/record"
)

// Limits past which package regexp finds the groups.
const (
	mostGroups  = 32      // with the match itself; each has two bits in a link
	longestWalk = 4 << 20 // its trail takes four bytes for each
)

// Matcher applies a pattern. Each thread needs its own.
type Matcher struct {
	tester, finder automaton
	trail          []int32 // the step taken at each byte; 0 inside a character
	groups         []int

	sieve             *sieve // or nil
	sifting, skipping patience
}

// NewMatcher returns a matcher of the pattern.
func (p *Pattern) NewMatcher() *Matcher {
	m := &Matcher{tester: automaton{Pattern: p, anyMatch: true}, finder: automaton{Pattern: p}}
	m.groups = make([]int, 2+2*len(p.Names()))
	if hasVectors && len(p.required) < runLength {
		m.sieve = p.sieve()
	}
	m.tester.reset()
	m.finder.reset()
	return m
}

// Match reports whether text holds a match.
func (m *Matcher) Match(text []byte) bool {
	a := &m.tester
	from, isPossible := m.sift(text)
	if !isPossible {
		return false
	}
	// Where the sieve has led to a place in vain, the automaton falls back to a starting state, and the sieve goes on.
	least := int32(firstState)
	if from > 0 {
		least = a.pastStarts()
	}
	at := a.startAfter(text[:from])
	for i := from; at >= firstState; {
		for next, classes := a.next, &a.byteClass; i < len(text); i++ {
			to := next[at+classes[text[i]]]
			if to < least {
				break
			}
			at = to
		}
		step, size := a.stepAt(at, text[i:])
		at, i = a.next[step], i+size
		if at >= firstState && at < least {
			i += m.sieve.next(text[i:])
			if i == len(text) {
				return false
			} else if text[i] >= utf8.RuneSelf {
				i, least = lastASCII(text, i), firstState
			}
			at = a.startAfter(text[:i])
		}
	}
	if at == unknown {
		a.reset()
		return a.findPlainly(text, 0) != nil
	}
	return at == succeeded
}

// stepAt returns the step from a state on the first character of text, and that character's size.
// The step leads to unknown if there is no room to remember it.
func (a *automaton) stepAt(at int32, text []byte) (step int32, size int) {
	class := int32(endClass)
	if len(text) > 0 {
		class, size = a.byteClass[text[0]], 1
		if class == undecodedClass {
			var r rune
			r, size = record.NextCharacter(text)
			class = a.classOf(r)
		}
	}
	if a.next[at+class] == unknown && !a.full() {
		a.learn(at, class)
	}
	return at + class, size
}

// Groups returns the start and end of each group in the leftmost match, or -1 for a group that took no part.
// The result is valid until the next call.
func (m *Matcher) Groups(text []byte) (groups []int, found bool) {
	if match := m.First(text); match != nil {
		return match[2:], true
	}
	return nil, false
}

// First is Groups with the start and end of the match itself in front. It returns nil if there is none.
func (m *Matcher) First(text []byte) []int {
	if from, isPossible := m.sift(text); isPossible {
		return m.find(text, from)
	}
	return nil
}

// find returns the groups of the leftmost match that starts at or after from, or nil.
func (m *Matcher) find(text []byte, from int) []int {
	a, start := &m.finder, from
	if len(m.groups) > 2*mostGroups {
		return a.findPlainly(text, from)
	}
	for start < len(text) && !a.canStart[text[start]] {
		start++
	}
	rest := text[start:min(len(text), start+longestWalk)]
	outcome := m.walk(rest, a.startAfter(text[:start]))
	metTheCut := start+len(rest) < len(text) && len(m.trail) > len(rest)-utf8.UTFMax
	switch {
	case outcome == unknown || metTheCut:
		a.reset()
		return a.findPlainly(text, from)
	case outcome == failed:
		return nil
	}
	m.walkBack(start)
	return m.groups
}

// walk leaves a trail through text, and returns the state in which it ends.
func (m *Matcher) walk(text []byte, at int32) int32 {
	a, i := &m.finder, 0
	trail := slices.Grow(m.trail[:0], len(text)+1)[:len(text)+1]
	for at >= firstState {
		for next, classes := a.next, &a.byteClass; i < len(text); i++ {
			step := at + classes[text[i]]
			to := next[step]
			if to < firstState {
				break
			}
			at, trail[i] = to, step
		}
		step, size := a.stepAt(at, text[i:])
		at, trail[i] = a.next[step], step
		for i++; size > 1; size, i = size-1, i+1 {
			trail[i] = 0
		}
	}
	m.trail = trail[:i]
	return at
}

// walkBack follows the thread of the last match to the start of the trail, which lies at offset.
func (m *Matcher) walkBack(offset int) {
	trail, links, linkAt := m.trail, m.finder.links, m.finder.linkAt
	for i := range m.groups {
		m.groups[i] = -1
	}
	var placed uint64
	thread := int32(-1) // so the first link looked at is that of the match
	for i := len(trail) - 1; i >= 0; i-- {
		if trail[i] == 0 {
			continue
		}
		link := links[linkAt[trail[i]]+1+thread]
		if link.from != thread { // mostly it is the same, and then the next load need not wait for this one
			thread = link.from
			m.trail = trail[:i]
		}
		for fresh := link.groups &^ placed; fresh != 0; fresh &= fresh - 1 {
			m.groups[bits.TrailingZeros64(fresh)] = offset + i
			placed |= fresh
		}
	}
}
