//go:build !purego

package regex

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// next returns an offset of text that no match's run starts before, or len(text) if none does at all.
func (s *sieve) next(text []byte) int {
	const overrun = 32 + runLength
	whole := max(0, min(len(text), cap(text)-overrun))
	if !hasVectors {
		whole = 0
	} else if at := siftAVX2(&s.tables, text[:whole]); at < whole {
		return at
	}
	return whole + s.nextPortable(text[whole:])
}

// siftAVX2 returns the first offset that passes, which may be beyond the text. It reads up to 35 bytes past that.
//
//go:noescape
func siftAVX2(tables *[runLength][2][16]uint8, text []byte) int
