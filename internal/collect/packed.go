package collect

import (
	"encoding/binary"
	"math/bits"

	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// A value that is too long for a short still fits one if it is made of digits and their neighbours in ASCII, as 64-bit
// identifiers and IPv4 addresses are. Each such character takes four bits, in their order, and 0 ends the value.
const (
	packedValue = 2 * shortValue
	packedMark  = 0x80 // in the place of the length
	beforeFirst = '-' - 1
)

// toShort takes a value that is followed by padding.
func toShort(row uint32, value []byte) (_ short, fits bool) {
	if len(value) <= shortValue {
		return shortOf(row, value, 0, len(value)), true
	} else if len(value) > packedValue {
		return short{}, false
	}
	first, firstFits := packEight(memory.Word(value, 0), 8)
	if !firstFits {
		return short{}, false
	}
	second, secondFits := packEight(memory.Word(value, 8), min(len(value)-8, 8))
	third, thirdFits := packEight(memory.Word(value, 16), max(len(value)-16, 0))
	return short{uint64(row)<<32 | first, second<<32 | third | packedMark}, secondFits && thirdFits
}

// toShorts fills the start of shorts with the texts that fit, and that of others with the indexes of the rest.
func toShorts(shorts []short, others, rows []uint32, texts *vector.Texts) ([]short, []uint32) {
	// Long and short texts may alternate, so the first pass has no branch.
	count, longer := 0, 0
	for i, span := range texts.Spans[:len(rows)] {
		length := int(span.To - span.From)
		shorts[count], others[longer] = shortOf(rows[i], texts.Data, int(span.From), length&0xf), uint32(i)
		isLonger := int(uint(shortValue-length) >> 63)
		count, longer = count+1-isLonger, longer+isLonger
	}
	left := others[:0]
	for _, i := range others[:longer] {
		if s, fits := toShort(rows[i], texts.At(int(i))); fits {
			shorts[count] = s
			count++
		} else {
			left = append(left, i)
		}
	}
	return shorts[:count], left
}

// packEight packs the first characters of a little-endian word into 32 bits, the first in the highest.
func packEight(word uint64, count int) (packed uint64, fits bool) {
	const ones = 0x0101010101010101
	kept := uint64(1)<<(8*count) - 1
	word, offset := word&kept, ones*beforeFirst&kept
	// A character that is too low borrows, and one that is too high has its upper bits, in one difference or the other.
	codes := word - offset
	fits = (codes|(codes-ones&kept))&(ones*0xf0) == 0
	codes = bits.ReverseBytes64(codes)
	codes = (codes | codes>>4) & 0x00ff00ff00ff00ff
	codes = (codes | codes>>8) & 0x0000ffff0000ffff
	return (codes | codes>>16) & 0xffffffff, fits
}

func (s short) isPacked() bool { return s.low&packedMark != 0 }

// value returns the text of a short, for which room must have space, with padding.
func (s short) value(room []byte) []byte {
	var stored [shortSize]byte
	binary.BigEndian.PutUint64(stored[:], s.high)
	binary.BigEndian.PutUint64(stored[8:], s.low)
	if !s.isPacked() {
		return append(room[:0], stored[4:][:byte(s.low)]...)
	}
	room = room[:0]
	for i := range packedValue {
		if code := stored[4+i/2] >> (4 - i%2*4) & 0xf; code != 0 {
			room = append(room, beforeFirst+code)
		}
	}
	return room
}
