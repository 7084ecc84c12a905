package inflate

import (
	"bytes"
	"math/bits"
	"slices"
)

const (
	endOfBlock    = 256 // the symbols below it are literals, and those above are lengths
	symbolCount   = 286
	distanceCount = 30
	longestCode   = 15
	noSymbol      = 1 << 10
)

// lengthOf returns the least length that a symbol stands for, and how many bits follow to be added to it.
func lengthOf(symbol int) (base int, extra uint8) {
	switch n := symbol - endOfBlock - 1; {
	case n < 8:
		return 3 + n, 0
	case n == 28:
		return 258, 0
	default:
		extra = uint8(n/4 - 1)
		return 3 + (4+n%4)<<extra, extra
	}
}

// distanceOf is lengthOf for distances.
func distanceOf(symbol int) (base int, extra uint8) {
	if symbol < 4 {
		return 1 + symbol, 0
	}
	extra = uint8(symbol/2 - 1)
	return 1 + (2+symbol%2)<<extra, extra
}

// code is a canonical Huffman code. The words of n bits count up from first[n], and stand for
// sorted[start[n]:start[n+1]].
type code struct {
	first, start [longestCode + 2]int
	sorted       [symbolCount + 2]uint16
}

// set takes the length of each symbol's word. As in zlib, words may be left unused only if at most one is used.
func (c *code) set(lengths []uint8) (valid bool) {
	var counts [longestCode + 1]int
	for _, n := range lengths {
		counts[n]++
	}
	for n := 1; n <= longestCode; n++ {
		c.first[n+1], c.start[n+1] = 2*(c.first[n]+counts[n]), c.start[n]+counts[n]
	}
	next := c.start
	for symbol, n := range lengths {
		if n > 0 {
			c.sorted[next[n]] = uint16(symbol)
			next[n]++
		}
	}
	used := c.start[longestCode+1]
	return c.first[longestCode+1] == 2<<longestCode || used <= 1 && used == counts[1]
}

// read returns the next symbol, or noSymbol.
func (c *code) read(in *cursor) int {
	ahead := int(bits.Reverse16(uint16(in.peek())))
	for n := 1; n <= longestCode; n++ {
		if i := c.start[n] + ahead>>(16-n) - c.first[n]; i < c.start[n+1] {
			in.bit += n
			return int(c.sorted[i])
		}
	}
	in.bit++ // only a code of one word has gaps
	return noSymbol
}

// word returns the word of sorted[i], which has n bits, in the order in which they arrive.
func (c *code) word(i, n int) uint16 {
	return bits.Reverse16(uint16(c.first[n]+i-c.start[n])) >> (16 - n)
}

func (r *Reader) useFixedCodes() {
	if !r.fixed {
		run := func(length uint8, count int) []uint8 { return bytes.Repeat([]uint8{length}, count) }
		r.fixed = r.setCodes(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), run(5, 32))
	}
}

// readCodes reads the head of a block that has codes of its own.
func (r *Reader) readCodes(c *cursor) (valid bool) {
	r.fixed = false
	symbols, distances := 257+c.take(5), 1+c.take(5)
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var wordLengths [len(order)]uint8
	for _, i := range order[:4+c.take(4)] {
		wordLengths[i] = uint8(c.take(3))
	}
	var lengthCode code
	if symbols > symbolCount || distances > distanceCount || !lengthCode.set(wordLengths[:]) {
		return false
	}
	var lengths [symbolCount + distanceCount]uint8
	for i := 0; i < symbols+distances; {
		length, count := uint8(0), 1
		switch symbol := lengthCode.read(c); {
		case symbol <= longestCode:
			length = uint8(symbol)
		case symbol == 16 && i > 0:
			length, count = lengths[i-1], 3+c.take(2)
		case symbol == 17:
			count = 3 + c.take(3)
		case symbol == 18:
			count = 11 + c.take(7)
		default:
			return false
		}
		if i+count > symbols+distances {
			return false
		}
		for range count {
			lengths[i] = length
			i++
		}
	}
	return r.setCodes(lengths[:symbols], lengths[symbols:][:distances])
}

func (r *Reader) setCodes(symbols, distances []uint8) (valid bool) {
	if !r.symbols.set(symbols) || !r.distances.set(distances) {
		return false
	}
	r.setSteps(&r.symbols)
	r.setReaches(&r.distances)
	return true
}
