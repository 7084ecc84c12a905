package collect

import (
	"encoding/binary"
	"slices"

	"mrtools/internal/memory"
)

// replacement changes each byte from of a text. It does not apply to a text that has a byte which, XORed with
// flip, is below limit. Neither of those two may be above 127.
type replacement uint32 // the processor cannot load as one what was stored as four bytes

func newReplacement(from, to, flip, limit byte) replacement {
	return replacement(from) | replacement(to)<<8 | replacement(flip)<<16 | replacement(limit)<<24
}

// append gives up on a text that is shorter than a word, too.
func (r replacement) append(dst, text []byte) (_ []byte, ok bool) {
	if len(text) < 8 {
		return dst, false
	}
	dst = slices.Grow(dst, len(text))
	if end := len(dst) + len(text); replace(dst[len(dst):end], text, r) {
		return dst[:end], true
	}
	return dst, false
}

// replacePortable copies a text of at least 8 bytes, and reports whether the replacement applies.
func replacePortable(out, text []byte, r replacement) (ok bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	froms := ones * uint64(byte(r))
	flips := ones * uint64(byte(r>>16))
	limits := ones * uint64(r>>24)
	change := uint64(byte(r ^ r>>8))
	var below uint64
	for at, last := 0, len(text)-8; ; at = min(at+8, last) { // the last word overlaps the one before
		word := memory.Word(text, at)
		below |= (word ^ flips - limits) &^ word
		differing := word ^ froms
		equal := ^(differing&^tops + ^uint64(tops) | differing) & tops >> 7
		binary.LittleEndian.PutUint64(out[at:at+8], word^equal*change)
		if at == last {
			return below&tops == 0
		}
	}
}
