package mrjoin

import (
	"hash/maphash"
	"math/rand/v2"

	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// row is a record with its key fields first, as the output wants them. Its text is followed by memory.Padding.
type row struct {
	text   []byte
	keyLen uint32
	hash   uint32
}

func (r *row) key() []byte { return r.text[:r.keyLen] }

// rest is the other fields, each after a separator; or, for LEFT in a semi or anti join, the whole line.
func (r *row) rest() []byte { return r.text[r.keyLen:] }

// hasher is a hash function. They differ from run to run, so no input is always unlucky. None affects the output.
type hasher struct {
	long      maphash.Seed
	low, high uint64
}

func newHasher() *hasher {
	return &hasher{maphash.MakeSeed(), rand.Uint64(), rand.Uint64()}
}

// inputHasher hashes rows as they are parsed.
var inputHasher = newHasher()

func (h *hasher) hashAll(list []row) {
	for i := range list {
		r := &list[i]
		if r.keyLen > key.Short {
			r.hash = uint32(maphash.Bytes(h.long, r.key()))
			continue
		}
		low, high := key.Words(r.text, 0, int(r.keyLen))
		r.hash = uint32(key.Mix(low^h.low, high^h.high)>>32) + r.keyLen
	}
}

func sameKey(a, b *row) bool {
	if a.keyLen > key.Short {
		return string(a.key()) == string(b.key())
	}
	masks := &key.Masks[a.keyLen]
	return (memory.Word(a.text, 0)^memory.Word(b.text, 0))&masks[0]|(memory.Word(a.text, 8)^memory.Word(b.text, 8))&masks[1] == 0 && a.keyLen == b.keyLen
}

// put copies text to dst[at:], and returns where it ends. Both must have memory.Padding beyond that.
// It is small enough to be inlined.
func put(dst []byte, at int, text []byte) int {
	for done := 0; done < len(text); done += 32 {
		memory.Move32(dst, at+done, text, done)
	}
	return at + len(text)
}
