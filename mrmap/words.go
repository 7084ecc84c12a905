package mrmap

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// wordFinder cuts text into runs of letters, marks and digits. Chinese has no spaces, so a Han character is a
// word by itself, with any marks after it.
//
// It first takes every byte outside ASCII for a letter, which lets bitmaps find the runs. Only a run that
// holds such a byte is then decoded.
type wordFinder struct{ digits, upper, lower, high record.Bitmap }

// appendWords appends each word of text in lower case, followed by suffix. Both are followed by padding.
func (f *wordFinder) appendWords(out, text, suffix []byte) []byte {
	for len(text) > 0 {
		end := pieceEnd(text, 16*memory.KiB) // keeps the bitmaps in the first-level cache
		out, text = f.appendPiece(out, text[:end], suffix), text[end:]
	}
	return out
}

// pieceEnd returns the first offset from least on at which text can be cut without cutting a word.
func pieceEnd(text []byte, least int) int {
	for end := least; end < len(text); {
		r, size := utf8.DecodeRune(text[end:])
		if utf8.RuneStart(text[end]) && wordRune(r) <= 0 {
			return end
		}
		end += size
	}
	return len(text)
}

func (f *wordFinder) appendPiece(out, text, suffix []byte) []byte {
	f.digits.Mark(text, '0', '9')
	f.upper.Mark(text, 'A', 'Z')
	f.lower.Mark(text, 'a', 'z')
	f.high.Mark(text, 0x80, 0xff)
	var before uint64 // whether the byte before the chunk is in a run
	start := 0        // of that run
	for i, high := range f.high {
		in := f.digits[i] | f.upper[i] | f.lower[i] | high
		follows := in<<1 | before
		starts, ends, base := in&^follows, follows&^in, 64*i
		if before != 0 && ends != 0 {
			out = appendRun(out, text[start:base+bits.TrailingZeros64(ends)], suffix)
			ends &= ends - 1
		}
		if starts != 0 {
			start = base + bits.Len64(starts) - 1
		}
		before = in >> 63
		if high == 0 && len(suffix) <= 8 {
			out, starts, ends = appendShortRuns(out, text[base:], starts, ends, suffix)
		}
		for ; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			out = appendRun(out, text[base+bits.TrailingZeros64(starts):base+bits.TrailingZeros64(ends)], suffix)
		}
	}
	return out
}

// lowerCase is set in every small ASCII letter and digit.
const lowerCase = 0x2020202020202020

// appendShortRuns appends ASCII runs of one chunk with a fixed number of moves each. It stops before one
// of more than 16 bytes, and returns the starts and ends that are left.
func appendShortRuns(out, chunk []byte, starts, ends uint64, suffix []byte) (_ []byte, _, _ uint64) {
	const room = 512 // 32 runs of one byte, their suffixes, and the overshoot of the moves
	out = slices.Grow(out, 2*room)
	window := (*[2 * room]byte)(out[len(out) : len(out)+2*room])
	n, tail := 0, memory.Word(suffix, 0)
	for ; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
		start := bits.TrailingZeros64(starts)
		size := bits.TrailingZeros64(ends) - start
		if size > 16 {
			break
		}
		to := (*[16]byte)(window[n&(room-1):])
		binary.LittleEndian.PutUint64(to[:], memory.Word(chunk, start)|lowerCase)
		binary.LittleEndian.PutUint64(to[8:], memory.Word(chunk, start+8)|lowerCase)
		binary.LittleEndian.PutUint64(window[(n+size)&(room-1):], tail)
		n += size + len(suffix)
	}
	return out[:len(out)+n], starts, ends
}

// appendRun appends the words of a run of ASCII letters and digits and other bytes.
func appendRun(out, run, suffix []byte) []byte {
	if len(run) <= 8 {
		if word := memory.Word(run, 0); word&0x8080808080808080<<(64-8*len(run)) == 0 {
			return append(binary.LittleEndian.AppendUint64(out, word|lowerCase)[:len(out)+len(run)], suffix...)
		}
	}
	wordStart, afterHan := len(out), false
	for i := 0; i < len(run); {
		if c := run[i]; c < utf8.RuneSelf && !afterHan {
			out = append(out, c|0x20)
			i++
			continue
		}
		r, size := utf8.DecodeRune(run[i:])
		i += size
		r = wordRune(r)
		if r <= 0 || afterHan && !unicode.IsMark(r) {
			if len(out) > wordStart {
				out = append(out, suffix...)
			}
			wordStart, afterHan = len(out), r < 0
		}
		if r != 0 {
			out = utf8.AppendRune(out, max(r, -r))
		}
	}
	if len(out) > wordStart {
		out = append(out, suffix...)
	}
	return out
}

// runePages remembers wordRune, 256 characters at a time: Unicode's own tables need a search each.
var runePages [(unicode.MaxRune + 1) / 256]struct {
	once  sync.Once
	runes *[256]rune
}

// wordRune returns a Han character negated, another letter, mark or digit in lower case, and 0 for anything else.
func wordRune(r rune) rune {
	page := &runePages[r/256]
	page.once.Do(func() {
		page.runes = new([256]rune)
		for i := range page.runes {
			if c := r&^255 | rune(i); unicode.Is(unicode.Han, c) {
				page.runes[i] = -c
			} else if unicode.IsLetter(c) || unicode.IsMark(c) || unicode.IsDigit(c) {
				page.runes[i] = unicode.ToLower(c)
			}
		}
	})
	return page.runes[r&255]
}
