package encode

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"mrtools/internal/key"
	"mrtools/internal/vector"
)

// dictionary numbers the distinct values of a chunk, in order of first sight.
type dictionary struct {
	codes  []int32   // for each value
	firsts []uint32  // for each code, the index of its first value
	keys   []textKey // for each code
	slots  []uint32  // a code plus 1, or 0
}

// A textKey is a word or a short text itself, or else the hash of a text.
type textKey struct{ low, high uint64 }

const shortText = 15

// The seeds differ from run to run, so that no input is always slow.
var (
	longSeed          = maphash.MakeSeed()
	lowSeed, highSeed = rand.Uint64(), rand.Uint64()
)

// build reports whether the values repeat enough for a dictionary to pay. It gives up early if hardly any do.
func (d *dictionary) build(v *values) bool {
	const sample = 4096
	count := v.count()
	most := count / 4
	d.codes = vector.Resize(&d.codes, count)
	d.firsts = d.firsts[:0]
	d.keys = d.keys[:0]
	d.slots = vector.Resize(&d.slots, 2<<bits.Len(uint(most)))
	clear(d.slots)
	slots, mask, isBytes := d.slots, uint64(len(d.slots)-1), v.isBytes()
	if least, isNarrow := spansAtMost(v.words, mask); isNarrow {
		return d.buildByOffset(v.words, least, most)
	}
	for i := range d.codes {
		var k textKey
		if !isBytes {
			k.low = uint64(v.words[i])
		} else if span := v.texts.Spans[i]; span.To-span.From <= shortText {
			k.low, k.high = key.Words(v.texts.Data, int(span.From), int(span.To-span.From))
			k.high |= uint64(span.To-span.From) << 56
		} else {
			k = textKey{maphash.Bytes(longSeed, v.texts.At(i)), 1 << 63}
		}
		at := key.Mix(k.low^lowSeed, k.high^highSeed) >> 32 & mask
		for slots[at] != 0 && (d.keys[slots[at]-1] != k || k.high == 1<<63 && !bytes.Equal(v.texts.At(i), v.texts.At(int(d.firsts[slots[at]-1])))) {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			if found := len(d.firsts); found == most || found == sample && i < sample+sample/32 {
				return false
			}
			d.firsts, d.keys = append(d.firsts, uint32(i)), append(d.keys, k)
			slots[at] = uint32(len(d.firsts))
		}
		d.codes[i] = int32(slots[at] - 1)
	}
	return count > 0
}

func spansAtMost(words []int64, span uint64) (least int64, isNarrow bool) {
	if len(words) == 0 || uint64(max(words[0], words[len(words)/2])-min(words[0], words[len(words)/2])) > span {
		return 0, false
	}
	least, greatest := words[0], words[0]
	for _, word := range words {
		least, greatest = min(least, word), max(greatest, word)
	}
	return least, uint64(greatest-least) <= span
}

// buildByOffset is build for words so close together that each can have a slot of its own.
func (d *dictionary) buildByOffset(words []int64, least int64, most int) bool {
	slots, codes := d.slots, d.codes[:len(words)]
	for i, word := range words {
		slot := &slots[word-least]
		if *slot == 0 {
			if len(d.firsts) == most {
				return false
			}
			d.firsts = append(d.firsts, uint32(i))
			*slot = uint32(len(d.firsts))
		}
		codes[i] = int32(*slot - 1)
	}
	return true
}
