package regex

import (
	"bytes"
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"mrtools/internal/memory"
)

// runClassOf returns the ranges of a pattern whose matches are just the runs of a few ranges of ASCII, or nil.
func runClassOf(tree *syntax.Regexp) []rune {
	const mostRanges = 4
	if tree.Op != syntax.OpPlus || tree.Flags&syntax.NonGreedy != 0 || tree.Sub[0].Op != syntax.OpCharClass {
		return nil
	}
	class := tree.Sub[0].Rune
	hasNoPictures := len(class) > 0 && class[0] > '\r'
	if hasNoPictures && len(class) <= 2*mostRanges && class[len(class)-1] < utf8.RuneSelf {
		return class
	}
	return nil
}

// Runs replaces the matches of a pattern such as [0-9]+. It finds them 8 bytes at a time, which takes under half as
// long as a step for each byte does.
type Runs struct {
	ranges []byteRange
	with   [runChunk]byte
	length int // of with
}

// byteRange holds what must be added to each byte of a word to set its top bit, if it is in the range or above, and if
// it is above.
type byteRange struct{ from, past uint64 }

const runChunk = 32

// NewRuns returns nil unless the pattern is of that kind, and the replacement is short and refers to no group.
func (p *Pattern) NewRuns(with []byte) *Runs {
	if p.runClass == nil || len(with) > runChunk || bytes.IndexByte(with, '\\') >= 0 {
		return nil
	}
	const ones = 0x0101010101010101
	r := new(Runs)
	r.length = copy(r.with[:], with)
	for ends := range slices.Chunk(p.runClass, 2) {
		r.ranges = append(r.ranges, byteRange{ones * uint64(0x80-ends[0]), ones * uint64(0x7f-ends[1])})
	}
	return r
}

// mark returns a bit for each of the first 32 bytes that is in the class.
func (r *Runs) mark(text []byte) (marks uint64) {
	const tops, gather = 0x8080808080808080, 0x0002040810204081
	a := memory.Word(text, 0)
	b := memory.Word(text, 8)
	c := memory.Word(text, 16)
	d := memory.Word(text, 24)
	for _, s := range r.ranges {
		in := func(word uint64) uint64 {
			return (word&^tops + s.from) &^ (word&^tops + s.past | word) & tops * gather >> 56
		}
		marks |= in(a) | in(b)<<8 | in(c)<<16 | in(d)<<24
	}
	return marks
}

// Replace is Matcher.Replace, for a text that memory.Padding bytes follow.
func (r *Runs) Replace(dst, text []byte, limit int) []byte {
	dst = slices.Grow(dst, len(text)+runChunk*(2+r.length))
	var before uint64 // 1 if the chunk before ended in a run
	for len(text) > 0 && len(dst) <= limit {
		size, n := min(len(text), runChunk), len(dst)
		dst = slices.Grow(dst, runChunk*(2+r.length))
		in := r.mark(text) & (1<<size - 1)
		follows := in<<1 | before
		starts, ends, from := in&^follows, follows&^in, 0
		if before != 0 {
			from, ends = bits.TrailingZeros64(ends), ends&(ends-1)
		}
		for ; starts != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			memory.Move32(dst, n, text, from)
			n += bits.TrailingZeros64(starts) - from
			memory.Move32(dst, n, r.with[:], 0)
			n, from = n+r.length, bits.TrailingZeros64(ends)
		}
		memory.Move32(dst, n, text, from)
		dst, text, before = dst[:n+size-from], text[size:], in>>(runChunk-1)
	}
	return dst
}
