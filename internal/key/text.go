package key

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Text ends in a 0 byte. Within it, the bytes 0 and 1 are written as 1 1 and 1 2.
const (
	textEnd    = 0
	textEscape = 1
)

// The lowest and the highest bit of each byte of a word.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// AppendText appends the encoding of one field. Joined, such fields compare in key order.
func AppendText(dst, text []byte) []byte {
	plain := 0
	for ; plain+8 <= len(text); plain += 8 {
		if word := binary.LittleEndian.Uint64(text[plain:]); (word-2*ones)&^word&tops != 0 {
			break
		}
	}
	for plain < len(text) && text[plain] > textEscape {
		plain++
	}
	dst = append(dst, text[:plain]...)
	for _, c := range text[plain:] {
		if c <= textEscape {
			dst = append(dst, textEscape)
			c++
		}
		dst = append(dst, c)
	}
	return append(dst, textEnd)
}

// TextLength returns the length of the first n fields of an encoded key.
func TextLength(encoded []byte, n int) (length int) {
	for range n {
		if len(encoded)-length >= 8 {
			word := binary.LittleEndian.Uint64(encoded[length:])
			if ends := (word - ones) &^ word & tops; ends != 0 {
				length += bits.TrailingZeros64(ends)/8 + 1
				continue
			}
		}
		length += bytes.IndexByte(encoded[length:], textEnd) + 1
	}
	return length
}

// Invert reverses the order of an encoded part, in place.
func Invert(encoded []byte) {
	for ; len(encoded) >= 8; encoded = encoded[8:] {
		binary.LittleEndian.PutUint64(encoded, ^binary.LittleEndian.Uint64(encoded))
	}
	for i := range encoded {
		encoded[i] = ^encoded[i]
	}
}

// filter applies -d, -i and -f.
func (f *Flags) filter(dst, text []byte) []byte {
	if f.Dictionary || f.Printable {
		for _, c := range text {
			isKept := c >= ' ' && c <= '~'
			if f.Dictionary {
				isKept = isLetter(c) || isDigit(c) || isBlank(c)
			}
			if isKept {
				dst = append(dst, c)
			}
		}
	} else {
		dst = append(dst, text...)
	}
	if f.Fold {
		dst = upperCase(dst)
	}
	return dst
}

// upperCase changes ASCII letters in place, a word at a time.
func upperCase(text []byte) []byte {
	text = slices.Grow(text, 8)
	for i := 0; i < len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i : i+8])
		low := word &^ tops
		lower := (low + (0x80-'a')*ones) &^ (low + (0x7f-'z')*ones) &^ word & tops
		binary.LittleEndian.PutUint64(text[i:i+8], word^lower>>2)
	}
	return text
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// isBlank includes LF, which can be inside a line under -z.
func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func skipBlanks(line []byte, i int) int {
	for i < len(line) && isBlank(line[i]) {
		i++
	}
	return i
}

func appendMonth(dst, text []byte) []byte {
	const months = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"
	if text = text[skipBlanks(text, 0):]; len(text) >= 3 {
		for i := 0; i < len(months); i += 3 {
			if text[0]&^0x20 == months[i] && text[1]&^0x20 == months[i+1] && text[2]&^0x20 == months[i+2] {
				return append(dst, byte(1+i/3))
			}
		}
	}
	return append(dst, 0)
}
