package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Bitmap has a bit for each byte of some data: bit i%64 of word i/64.
type Bitmap []uint64

// Mark sets the bits of the bytes from low to high, a range of at most 128 values, and clears the rest.
// The bitmap gets at least one bit more than data has bytes.
func (b *Bitmap) Mark(data []byte, low, high byte) {
	whole := len(data) / 64
	words := slices.Grow((*b)[:0], whole+1)[:whole+1]
	markChunks(words[:whole], data, low, high-low)
	var last [64]byte
	n := copy(last[:], data[64*whole:])
	markChunks(words[whole:], last[:], low, high-low)
	words[whole] &= 1<<n - 1
	*b = words
}

// Add sets the bits of one more byte, in a bitmap of the same data. It uses scratch.
func (b Bitmap) Add(data []byte, c byte, scratch *Bitmap) {
	if bytes.IndexByte(data, c) < 0 {
		return
	}
	scratch.Mark(data, c, c)
	for i, word := range (*scratch)[:len(b)] {
		b[i] |= word
	}
}

// Next returns the first offset from from up to end whose bit is set, or else end.
func (b Bitmap) Next(from, end int) int {
	for from < end {
		if word := b[from>>6] >> (from & 63); word != 0 {
			return min(from+bits.TrailingZeros64(word), end)
		}
		from = from&^63 + 64
	}
	return end
}

// markChunksPortable fills each word of bitmap from 64 bytes of data: a bit is set if its byte, less low,
// is at most span.
func markChunksPortable(bitmap []uint64, data []byte, low, span byte) {
	const ones, tops, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	lows, slack := ones*uint64(low), ones*uint64(0x7f-span)
	for i := range bitmap {
		var marks uint64
		for j := 0; j < 64; j += 8 {
			word := binary.LittleEndian.Uint64(data[64*i+j:])
			word = ((word | tops) - lows&^tops) ^ (word^^lows)&tops // no borrow crosses a byte
			marks |= (^(word&^tops + slack | word) & tops) * gather >> 56 << j
		}
		bitmap[i] = marks
	}
}
