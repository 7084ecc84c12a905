package format

import (
	"bytes"
	"math/bits"

	"mrtools/internal/memory"
)

// The fields of a log are short, so these searches start a word at a time: a call costs more than that. They read up
// to a word past the end of their text, which blocks allow.

const ones, tops = 0x0101010101010101, 0x8080808080808080

// firstBelow marks the bytes of a word that are below limit, at most 128. Only the lowest mark is sure to be right.
func firstBelow(word uint64, limit byte) uint64 { return (word - ones*uint64(limit)) &^ word & tops }

func firstEqual(word uint64, c byte) uint64 { return firstBelow(word^ones*uint64(c), 1) }

// indexNear is bytes.IndexByte for a byte that is likely to be near.
func indexNear(text []byte, c byte) int {
	const near = 16
	at := bits.TrailingZeros64(firstEqual(memory.Word(text, 0), c)) / 8
	if at == 8 {
		at += bits.TrailingZeros64(firstEqual(memory.Word(text, 8), c)) / 8
	}
	if at >= len(text) {
		return -1
	} else if at < near {
		return at
	}
	return bytes.IndexByte(text, c)
}

// wordEnd returns the offset, from at on, of the first blank, control character or stop byte, or else the end.
func wordEnd(text []byte, at int, stop byte) int {
	for ; at < len(text); at += 8 {
		word := memory.Word(text, at)
		if found := firstBelow(word, ' '+1) | firstEqual(word, stop); found != 0 {
			return min(at+bits.TrailingZeros64(found)/8, len(text))
		}
	}
	return len(text)
}

func cutWord(text []byte) (word, rest []byte) {
	if at := indexNear(text, ' '); at >= 0 {
		return text[:at], text[at+1:]
	}
	return text, text[len(text):]
}

// closingQuote returns the offset, from at on, of the first quote that no backslash protects, or -1.
func closingQuote(text []byte, at int) int {
	for ; ; at++ {
		length := indexNear(text[at:], '"')
		if length < 0 {
			return -1
		}
		at += length
		if !isEscaped(text, at) {
			return at
		}
	}
}

func isEscaped(text []byte, at int) (escaped bool) {
	for ; at > 0 && text[at-1] == '\\'; at-- {
		escaped = !escaped
	}
	return escaped
}

// startsWithISOTime is fits for "9999-99-99T99:99:99", a word at a time.
func startsWithISOTime(text []byte) bool {
	if len(text) < len("2026-03-01T09:00:00") {
		return false
	}
	// With its shape taken off, a digit is at most 9, and any other byte is 0. Adding the room above that sets no top bit.
	const dateShape, dateRoom = 0x2d30302d30303030, 0x7f76767f76767676                                 // 0000-00-
	const dayShape, clockShape, clockRoom = 0x30303a3030543030, 0x30303a30303a3030, 0x76767f76767f7676 // 00T00:00 and 00:00:00
	date := memory.Word(text, 0) ^ dateShape
	day := memory.Word(text, 8) ^ dayShape
	clock := memory.Word(text, 11) ^ clockShape
	return (date|(date+dateRoom)|day|(day+clockRoom)|clock|(clock+clockRoom))&tops == 0
}
