package gunzip

import (
	"bytes"
	"math/bits"
)

// An entry says what the next bits of the input mean. The zero entry stands for no valid code.
//
//	bits 0-5    how many bits to take: the code and its extra bits
//	bits 8-11   how many of those are the code
//	bits 12-15  the kind
//	bits 16-31  a literal, the least length or distance, or the place of a further table
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isMatch         // a length or a distance
	isEnd
	isLonger // the code goes on in a further table
)

func (e entry) size() uint { return uint(e & 63) }

// value returns the length or distance, given the bits that e was found by.
func (e entry) value(input uint64) int { return int(e>>16) + int(input&(1<<e.size()-1)>>(e>>8&15)) }

// A first table is indexed by this many bits. Further tables follow it, and are indexed by the rest of
// the longest code.
const (
	symbolBits   = 11
	distanceBits = 9
	longestCode  = 15
	tableSize    = 1 << 13
)

type table [tableSize]entry

type codes struct {
	symbols, distances table
	isFixed            bool
}

func (t *table) lookUp(input uint64, firstBits uint) entry {
	e := t[input&(1<<firstBits-1)]
	if e&isLonger != 0 {
		e = t[(uint64(e>>16)+input&(1<<longestCode-1)>>firstBits)%tableSize]
	}
	return e
}

// build fills the table from the length of each symbol's code, and reports whether those form a code.
func (t *table) build(lengths []byte, firstBits uint, meaning func(symbol int) entry) bool {
	var next [longestCode + 2]int // the next code of each length
	used := 0
	for _, length := range lengths {
		if length > 0 {
			next[length+1]++
			used++
		}
	}
	for length := 1; length < len(next); length++ {
		next[length] = (next[length-1] + next[length]) << 1
	}
	// As in zlib, only no code at all, or one of one bit, may leave codes unused.
	if space := next[longestCode+1]; space != 2<<longestCode && used > 0 && (used > 1 || space != 1<<longestCode) {
		return false
	}
	first, furtherSize := t[:1<<firstBits], 1<<(longestCode-firstBits)
	clear(first)
	free := len(first)
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		code, stride, into := int(bits.Reverse16(uint16(next[length]))>>(16-length)), 1<<length, first
		next[length]++
		if stride > len(first) {
			link := &first[code%len(first)]
			if *link == 0 {
				*link, free = isLonger|entry(free)<<16, free+furtherSize
			}
			code, stride, into = code>>firstBits, stride>>firstBits, t[*link>>16:][:furtherSize]
		}
		for e := meaning(symbol) + entry(length)*0x101; code < len(into); code += stride {
			into[code] = e
		}
	}
	return true
}

func literal(symbol int) entry { return isLiteral | entry(symbol)<<16 }

func symbolMeaning(symbol int) entry {
	switch n := entry(symbol - 257); {
	case symbol < 256:
		return literal(symbol)
	case symbol == 256:
		return isEnd
	case n < 8:
		return isMatch | (n+3)<<16
	case n < 28:
		return isMatch | ((4+n%4)<<(n/4-1)+3)<<16 | (n/4 - 1)
	case n == 28:
		return isMatch | 258<<16
	}
	return 0
}

func distanceMeaning(symbol int) entry {
	switch n := entry(symbol); {
	case n < 4:
		return isMatch | (n+1)<<16
	case n < 30:
		return isMatch | ((2+n%2)<<(n/2-1)+1)<<16 | (n/2 - 1)
	}
	return 0
}

func (c *codes) set(symbols, distances []byte) bool {
	return c.symbols.build(symbols, symbolBits, symbolMeaning) && c.distances.build(distances, distanceBits, distanceMeaning)
}

func (c *codes) setFixed() {
	if !c.isFixed {
		run := func(length byte, n int) []byte { return bytes.Repeat([]byte{length}, n) }
		c.isFixed = c.set(bytes.Join([][]byte{run(8, 144), run(9, 112), run(7, 24), run(8, 8)}, nil), run(5, 32))
	}
}

// readCodes reads the codes of a dynamic block. Their lengths are themselves in a code.
func (r *Reader) readCodes() bool {
	const lengthBits = 7
	r.isFixed = false
	symbols, distances := int(r.take(5))+257, int(r.take(5))+1
	var ofLengths [19]byte
	for _, symbol := range []byte{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:r.take(4)+4] {
		ofLengths[symbol] = byte(r.take(3))
	}
	if symbols > 286 || distances > 30 || !r.symbols.build(ofLengths[:], lengthBits, literal) {
		return false
	}
	lengths := make([]byte, 0, 512)
	for len(lengths) < symbols+distances {
		for r.count < lengthBits && r.pull() { //nolint:revive // pull does the work
		}
		e := r.symbols.lookUp(r.bits, lengthBits)
		r.take(e.size())
		length, repeats := byte(e>>16), uint32(1)
		switch {
		case e == 0 || r.err != nil || length == 16 && len(lengths) == 0:
			return false
		case length == 16:
			length, repeats = lengths[len(lengths)-1], 3+r.take(2)
		case length == 17:
			length, repeats = 0, 3+r.take(3)
		case length == 18:
			length, repeats = 0, 11+r.take(7)
		}
		for range repeats {
			lengths = append(lengths, length)
		}
	}
	return len(lengths) == symbols+distances && r.set(lengths[:symbols], lengths[symbols:])
}
