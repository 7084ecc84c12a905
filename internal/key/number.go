package key

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"mrtools/internal/decimal"
)

// A number is a byte for its sign and magnitude, then its significant digits, each plus one, in
// four bits, then four zero bits. A negative number is the inverse of its absolute value.
const (
	notANumber = 0x00 // also an empty value
	zero       = 0x80
	tiny       = 0x81 // followed by the position of the point, in 8 bytes
	huge       = 0xf1 // likewise
	minPoint   = -30  // the position of the point that tiny+1 stands for
	infinity   = 0xf2
)

// AppendNumber appends the encoding of a number as package decimal defines it. An empty value comes first.
func AppendNumber(dst, text []byte) ([]byte, error) {
	if encoded, used := appendShort(dst, text); used == len(text) && used > 0 {
		return encoded, nil
	}
	digits, err := decimal.Split(text)
	if err == decimal.ErrEmpty { //nolint:errorlint // it is never wrapped, and this is a hot path
		return append(dst, notANumber), nil
	} else if err != nil {
		return dst, err
	}
	return appendDigits(dst, digits), nil
}

// appendShort is the fast path, for a minus sign and 1 to 15 digits around a point at the start of text.
// It returns how many bytes it used, or 0 if it does not apply.
func appendShort(dst, text []byte) (encoded []byte, used int) {
	head, nibbles, size, used := encodeShort(text)
	n := len(dst)
	dst = slices.Grow(dst, 9)[:n+9]
	dst[n] = head
	binary.BigEndian.PutUint64(dst[n+1:], nibbles)
	return dst[:n+size], used
}

// encodeShort returns the first size bytes of head and nibbles as the encoding.
func encodeShort(text []byte) (head byte, nibbles uint64, size, used int) {
	var flip uint64
	if len(text) > 0 && text[0] == '-' {
		text, flip, used = text[1:], ^flip, 1
	}
	if cap(text) < 16 {
		var padded [16]byte
		text = padded[:copy(padded[:], text)]
	}
	const all, eights = ^uint64(0), 0x8888888888888888
	nibbles = packDigits(text[:8])<<32 | packDigits(text[8:16]) | all>>(4*uint(len(text)))
	others := nibbles & (nibbles << 1) & eights
	if others == 0 {
		return 0, 0, 0, 0
	}
	// Places are in bits, from the top.
	point := bits.LeadingZeros64(others)
	whole := ^(all >> (point & 63))
	digits, end := nibbles&whole, point
	if point>>2 < len(text) && text[point>>2] == '.' {
		end = bits.LeadingZeros64(others &^ (1 << 63 >> (point & 63)))
		if end == 64 && len(text) > 16 || end == 4 {
			return 0, 0, 0, 0
		}
		digits |= nibbles << 4 &^ whole &^ (all >> ((end - 4) & 63))
	}
	if end == 0 {
		return 0, 0, 0, 0
	} else if digits == 0 {
		return zero, 0, 1, used + end>>2
	}
	leading, trailing := bits.LeadingZeros64(digits)&^3, bits.TrailingZeros64(digits)&^3
	digits = (digits + 0x1111111111111111<<(trailing&63)) << (leading & 63)
	return byte(tiny+1-minPoint+(point-leading)>>2) ^ byte(flip), digits ^ flip, 2 + (64-leading-trailing)>>3, used + end>>2
}

// packDigits makes a nibble of each of eight bytes: its digit, or else 15.
func packDigits(text []byte) uint64 {
	word := binary.BigEndian.Uint64(text) ^ '0'*ones
	others := (word&^tops + (0x80-10)*ones | word) & tops
	word = (word | (others - others>>7)) & (0x0f * ones)
	word = (word | word>>4) & 0x00ff00ff00ff00ff
	word = (word | word>>8) & 0x0000ffff0000ffff
	return uint64(uint32(word | word>>16))
}

func appendDigits(dst []byte, written decimal.Digits) []byte {
	start := len(dst)
	digits, point := written.Significant()
	switch head := tiny + 1 - minPoint + point; {
	case digits.Count() == 0:
		return append(dst, zero)
	case head <= tiny || head >= huge:
		dst = binary.BigEndian.AppendUint64(append(dst, byte(min(max(head, tiny), huge))), uint64(point)^1<<63)
	default:
		dst = append(dst, byte(head))
	}
	count := 0
	for _, run := range [...][]byte{digits.Whole, digits.Fraction} {
		for _, c := range run {
			count++
			if count%2 == 1 {
				dst = append(dst, (c-'0'+1)<<4)
			} else {
				dst[len(dst)-1] |= c - '0' + 1
			}
		}
	}
	if count%2 == 0 {
		dst = append(dst, 0)
	}
	if digits.Negative {
		Invert(dst[start:])
	}
	return dst
}

// appendLeading encodes as sort -n reads: the number at the start of text, or else zero.
func appendLeading(dst, text []byte) (encoded, rest []byte) {
	text = text[skipBlanks(text, 0):]
	if encoded, used := appendShort(dst, text); used > 0 {
		return encoded, text[used:]
	}
	var written decimal.Digits
	if written.Negative = len(text) > 0 && text[0] == '-'; written.Negative {
		text = text[1:]
	}
	written.Whole, text = decimal.CutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		written.Fraction, text = decimal.CutDigits(text[1:])
	}
	return appendDigits(dst, written), text
}

// appendHuman encodes as sort -h compares: by sign, then by unit, then by number.
func appendHuman(dst, text []byte) []byte {
	start := len(dst)
	dst, rest := appendLeading(append(dst, zero), text)
	if len(rest) == 0 || dst[start+1] == zero {
		return dst
	}
	unit := byte(max(strings.IndexByte("KMGTPEZYRQ", rest[0]), strings.IndexByte("k", rest[0])) + 1)
	if dst[start+1] < zero {
		unit = -unit
	}
	dst[start] += unit
	return dst
}
