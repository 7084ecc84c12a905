package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// A state is known by the offset of its row in the table of steps. These have no row of their own.
const (
	unknown = iota // the step has not been worked out
	failed
	succeeded
	firstState
)

// mostEntries bounds the tables of an automaton, which some patterns would make exponentially large.
const mostEntries = 1 << 18

// search is the thread that moves along the text and starts a match at each place.
const search = ^uint32(0)

type state struct {
	threads []uint32 // where each goes on in the program
	before  rune     // the context of the last character
	matched bool     // at some earlier place
}

// link says how a thread came about: from which of the state before, and past which ends of groups.
type link struct {
	from   int32 // -1 if there is no such thread
	groups uint64
}

// automaton is the part of a pattern's states that has been needed so far.
type automaton struct {
	*Pattern
	anyMatch bool // the first match found will do

	// A step is known by its state plus its class.
	next   []int32
	linkAt []int32 // the step's place in links: first the thread that matched, then those of the next state
	links  []link
	states []state
	known  map[string]int32

	visited []bool
	reached state
}

func (a *automaton) reset() {
	a.next, a.linkAt = make([]int32, firstState), make([]int32, firstState)
	a.links, a.states, a.known = nil, nil, map[string]int32{}
	a.visited = make([]bool, len(a.program.Inst))
	start := search
	if a.program.StartCond()&syntax.EmptyBeginText != 0 {
		start = uint32(a.program.Start)
	}
	for _, before := range [...]rune{-1, '\n', 'a', ' '} { // in the order of startAfter
		a.intern(state{threads: []uint32{start}, before: before})
	}
}

// startAfter returns the state in which a search starts, if it passes over some bytes.
func (a *automaton) startAfter(passed []byte) int32 {
	if len(passed) == 0 {
		return firstState
	}
	row := 3
	switch contextAfter(passed) {
	case '\n':
		row = 1
	case 'a':
		row = 2
	}
	return int32(firstState + row*len(a.samples))
}

// pastStarts returns the first state that is none of those in which a search starts.
func (a *automaton) pastStarts() int32 { return int32(firstState + 4*len(a.samples)) }

func (a *automaton) full() bool { return len(a.next)+len(a.links) > mostEntries }

// learn works out a step.
func (a *automaton) learn(from, class int32) {
	source, r := a.states[int(from-firstState)/len(a.samples)], a.samples[class]
	clear(a.visited)
	a.reached = state{threads: a.reached.threads[:0], before: context(r)}
	a.linkAt[from+class] = int32(len(a.links))
	a.links = append(a.links, link{from: -1})
	for i, pc := range source.threads {
		origin, searching := link{from: int32(i)}, pc == search
		if searching {
			pc = uint32(a.program.Start)
		}
		if match, ok := a.follow(pc, origin, source.before, r); ok {
			a.links[a.linkAt[from+class]], a.reached.matched = match, true
			break // threads of lower priority cannot win
		}
		if searching && r >= 0 {
			a.reached.threads, a.links = append(a.reached.threads, search), append(a.links, origin)
		}
	}
	a.reached.matched = a.reached.matched || source.matched
	target := a.intern(a.reached)
	a.next[from+class] = target
}

// follow adds the threads that go on from pc by reading r, until one reaches the end of the program.
func (a *automaton) follow(pc uint32, path link, before, r rune) (match link, ok bool) {
	for ; !a.visited[pc]; pc = a.program.Inst[pc].Out {
		a.visited[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstNop:
		case syntax.InstMatch:
			return path, true
		case syntax.InstCapture:
			path.groups |= 1 << inst.Arg
		case syntax.InstEmptyWidth:
			if !inst.MatchEmptyWidth(before, r) {
				return path, false
			}
		case syntax.InstAlt, syntax.InstAltMatch:
			if match, ok = a.follow(inst.Out, path, before, r); ok {
				return match, true
			}
			return a.follow(inst.Arg, path, before, r)
		default:
			if r >= 0 && inst.MatchRune(r) {
				a.reached.threads, a.links = append(a.reached.threads, inst.Out), append(a.links, path)
			}
			return path, false
		}
	}
	return path, false
}

func (a *automaton) intern(s state) int32 {
	switch {
	case s.matched && (a.anyMatch || len(s.threads) == 0):
		return succeeded
	case len(s.threads) == 0:
		return failed
	}
	key := []byte{byte(s.before), 0}
	if s.matched {
		key[1] = 1
	}
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	id, seen := a.known[string(key)]
	if !seen {
		id, s.threads = int32(len(a.next)), slices.Clone(s.threads)
		a.known[string(key)], a.states = id, append(a.states, s)
		a.next = append(a.next, make([]int32, len(a.samples))...)
		a.linkAt = append(a.linkAt, make([]int32, len(a.samples))...)
	}
	return id
}
