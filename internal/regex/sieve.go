package regex

import (
	"cmp"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A sieve finds the places at which a match could lie, many bytes at a time. It is for a pattern such as
// (?i)error|timeout|refused, which has no one text that every match holds.
//
// Every match holds one of some short runs of bytes. The runs are dealt into eight buckets, each of which is a bit. For
// each byte of a run, two tables give the buckets that allow its low half, and its high half; a vector instruction
// looks up 32 bytes in such a table at once. A place passes if some bucket allows all of the bytes from there on.
type sieve struct {
	tables   [runLength][2][16]uint8
	isPrefix bool // a match starts with its run
}

const (
	runLength = 4
	mostRuns  = 512
	buckets   = 8

	// A sieve that lets more places through than this leaves the automaton nearly all of its work.
	mostPassing = 1.0 / 100
)

// halves is a set of bytes, rounded up to all that have one of its low halves and one of its high halves.
type halves struct{ low, high uint16 }

var anyByte = halves{0xffff, 0xffff}

func halvesOf(b byte) halves { return halves{1 << (b & 15), 1 << (b >> 4)} }

func (h halves) or(other halves) halves { return halves{h.low | other.low, h.high | other.high} }

// share guesses how much of a usual text is in the set.
func (h halves) share() (share float64) {
	const lowerCase, otherPrintable = 0x00c0, 0x003c
	share = float64(bits.OnesCount16(h.high&lowerCase))/48 + float64(bits.OnesCount16(h.high&otherPrintable))/128 + float64(bits.OnesCount16(h.high))/512
	return min(1, share*float64(bits.OnesCount16(h.low)))
}

type run [runLength]halves

func (r run) or(other run) run {
	for i := range r {
		r[i] = r[i].or(other[i])
	}
	return r
}

func (r run) share() float64 {
	share := 1.0
	for _, h := range r {
		share *= h.share()
	}
	return share
}

// newSieve returns the finest sieve for the start of any of a pattern's first parts, or nil if none is worth its time.
func newSieve(tree *syntax.Regexp) (finest *sieve) {
	const mostStarts = 8
	for tree.Op == syntax.OpCapture {
		tree = tree.Sub[0]
	}
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	least := mostPassing
	for i := range min(len(parts), mostStarts) {
		program, err := syntax.Compile(&syntax.Regexp{Op: syntax.OpConcat, Sub: parts[i:]})
		if err != nil {
			continue
		}
		finder := runFinder{program: program}
		finder.follow(uint32(program.Start), nil, nil)
		if len(finder.runs) > mostRuns {
			continue
		}
		if s, passing := deal(finder.runs); passing < least {
			finest, least, s.isPrefix = s, passing/2, i == 0 // an earlier part is preferred
		}
	}
	return finest
}

// deal puts each run into the bucket that it widens least, and guesses how many places will pass.
func deal(runs []run) (s *sieve, passing float64) {
	var dealt [buckets]run
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(b.share(), a.share()) })
	for _, r := range runs {
		widening := func(bucket int) float64 { return dealt[bucket].or(r).share() - dealt[bucket].share() }
		best := 0
		for bucket := range dealt {
			if widening(bucket) < widening(best) {
				best = bucket
			}
		}
		dealt[best] = dealt[best].or(r)
	}
	s = new(sieve)
	for bucket, r := range dealt {
		passing += r.share()
		for i, h := range r {
			for half := range 16 {
				s.tables[i][0][half] |= uint8(h.low>>half&1) << bucket
				s.tables[i][1][half] |= uint8(h.high>>half&1) << bucket
			}
		}
	}
	return s, passing
}

// runFinder lists the ways in which a program's matches can start. It stops soon after mostRuns.
type runFinder struct {
	program *syntax.Prog
	runs    []run
}

// follow goes on from an instruction, with the bytes so far. visited are the instructions since the last byte.
func (f *runFinder) follow(pc uint32, read []halves, visited map[uint32]bool) {
	if visited == nil {
		visited = map[uint32]bool{}
	}
	if len(f.runs) > mostRuns || visited[pc] {
		return
	}
	visited[pc] = true
	switch inst := &f.program.Inst[pc]; {
	case len(read) >= runLength || inst.Op == syntax.InstMatch:
		f.end(read)
	case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
		f.follow(inst.Out, read, visited)
		f.follow(inst.Arg, read, visited)
	case inst.Op == syntax.InstNop || inst.Op == syntax.InstCapture || inst.Op == syntax.InstEmptyWidth:
		f.follow(inst.Out, read, visited)
	case inst.Op != syntax.InstFail:
		f.followCharacter(inst, slices.Clip(read))
	}
}

func (f *runFinder) followCharacter(inst *syntax.Inst, read []halves) {
	var ascii halves
	for c := range byte(utf8.RuneSelf) {
		if inst.MatchRune(rune(c)) {
			ascii = ascii.or(halvesOf(c))
		}
	}
	if ascii != (halves{}) {
		f.follow(inst.Out, append(read, ascii), nil)
	}
	others, areFew := charactersBeyondASCII(inst)
	if !areFew {
		f.end(append(read, halves{0xffff, 0xff00}))
		return
	}
	for _, r := range others {
		longer := read
		for _, b := range utf8.AppendRune(nil, r) {
			longer = append(slices.Clip(longer), halvesOf(b))
		}
		f.follow(inst.Out, longer, nil)
	}
}

func (f *runFinder) end(read []halves) {
	r := run{anyByte, anyByte, anyByte, anyByte}
	copy(r[:], read)
	f.runs = append(f.runs, r)
}

// charactersBeyondASCII returns those that an instruction reads, if they are few and each has only one spelling.
func charactersBeyondASCII(inst *syntax.Inst) (characters []rune, areFew bool) {
	const few = 6
	if len(inst.Rune) == 1 {
		characters = append(characters, inst.Rune[0])
		for r := unicode.SimpleFold(inst.Rune[0]); r != inst.Rune[0] && inst.MatchRune(r); r = unicode.SimpleFold(r) {
			characters = append(characters, r)
		}
	}
	for i := 0; i+1 < len(inst.Rune) && len(characters) <= few; i += 2 {
		for r := max(inst.Rune[i], utf8.RuneSelf); r <= inst.Rune[i+1] && len(characters) <= few; r++ {
			characters = append(characters, r)
		}
	}
	characters = slices.DeleteFunc(characters, func(r rune) bool { return r < utf8.RuneSelf })
	return characters, len(characters) <= few && !strings.ContainsFunc(spelledInSeveralWays, inst.MatchRune)
}

// nextPortable returns the first offset of text that passes, or len(text). Beyond the text, any byte will do.
func (s *sieve) nextPortable(text []byte) int {
	for at := range text {
		passing := uint8(0xff)
		for i := 0; i < runLength && at+i < len(text) && passing != 0; i++ {
			passing &= s.tables[i][0][text[at+i]&15] & s.tables[i][1][text[at+i]>>4]
		}
		if passing != 0 {
			return at
		}
	}
	return len(text)
}
