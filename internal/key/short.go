package key

import (
	"math/bits"

	"mrtools/internal/memory"
)

// Short is the length up to which a key fits two words.
const Short = 16

// Masks select a key of each length from the two words that it starts.
var Masks = func() (masks [Short + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(0, n-8)) - 1}
	}
	return masks
}()

// Words returns a short key at an offset of data, filled up with zeros. Padding must follow data.
func Words(data []byte, offset, length int) (low, high uint64) {
	masks := &Masks[length]
	return memory.Word(data, offset) & masks[0], memory.Word(data, offset+8) & masks[1]
}

// GoldenRatio, as a factor, carries every bit of a word into the highest ones.
const GoldenRatio = 0x9e3779b97f4a7c15

// Mix hashes two words, each of which has been XORed with a random seed. The highest bits are the best.
func Mix(low, high uint64) uint64 {
	upper, lower := bits.Mul64(low, high)
	return (upper ^ lower) * GoldenRatio
}
