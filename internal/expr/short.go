package expr

import (
	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

// notShort stands in place of the scale of a text that is not a short number.
const notShort = -1

// shortSummary is what readShort has seen. All scales are the same if anyScale is everyScale.
type shortSummary struct {
	bound                uint64
	anyScale, everyScale int64 // the bits that some scale has, and those that all have
}

// readShortPortable reads the numbers of at most 8 bytes: an optional minus sign, and digits around an
// optional point.
func readShortPortable(data []byte, spans []Span, units, scales []int64, seen *shortSummary) {
	bound := seen.bound
	anyScale := seen.anyScale
	everyScale := seen.everyScale
	for i, span := range spans {
		word, length := memory.Word(data, int(span.From)), int(span.To-span.From)
		negative := int(bit(byte(word) == '-'))
		size, scale, ok := decimal.ParseWord(word>>(8*negative&63), length-negative)
		if !ok || length <= negative || length > 8 {
			size, scale = 0, notShort
		}
		units[i], scales[i] = size*int64(1-2*negative), int64(scale)
		bound |= uint64(size)
		anyScale |= int64(scale)
		everyScale &= int64(scale)
	}
	*seen = shortSummary{bound, anyScale, everyScale}
}
