package expr

import (
	"math/bits"

	"mrtools/internal/memory"
)

// prefix is the first 15 bytes of a text and then its length, up to prefixLength. As a number it orders texts as
// their bytes do, unless both are cut.
type prefix struct{ high, low uint64 }

const prefixLength = 16

// prefixMasks has the bytes that a text of each length fills.
var prefixMasks = [prefixLength + 1]prefix{
	{}, {0xff << 56, 0}, {0xffff << 48, 0}, {0xffffff << 40, 0}, {0xffffffff << 32, 0}, {0xffffffffff << 24, 0},
	{0xffffffffffff << 16, 0}, {1<<64 - 1<<8, 0}, {1<<64 - 1, 0}, {1<<64 - 1, 0xff << 56}, {1<<64 - 1, 0xffff << 48},
	{1<<64 - 1, 0xffffff << 40}, {1<<64 - 1, 0xffffffff << 32}, {1<<64 - 1, 0xffffffffff << 24},
	{1<<64 - 1, 0xffffffffffff << 16}, {1<<64 - 1, 1<<64 - 1<<8}, {1<<64 - 1, 1<<64 - 1<<8},
}

func prefixOf(data []byte, span Span) prefix {
	length := min(span.To-span.From, prefixLength)
	return prefix{
		bits.ReverseBytes64(memory.Word(data, int(span.From))) & prefixMasks[length].high,
		bits.ReverseBytes64(memory.Word(data, int(span.From)+8))&prefixMasks[length].low | uint64(length),
	}
}

func prefixOfText(text string) prefix {
	var data [prefixLength]byte
	return prefixOf(data[:], Span{To: uint32(copy(data[:], text))})
}

func (p prefix) isCut() bool { return byte(p.low) == prefixLength }

func (p prefix) compare(other prefix) int {
	low, borrow := bits.Sub64(p.low, other.low, 0)
	high, borrow := bits.Sub64(p.high, other.high, borrow)
	return int(bit(high|low != 0)) - 2*int(borrow)
}

// compareWithShort compares texts with a constant that is not cut.
func compareWithShort(out []uint8, texts *Texts, holds orders, constant prefix) {
	data := texts.Data
	for i, span := range texts.Spans[:len(out)] {
		out[i] = holds.has(prefixOf(data, span).compare(constant))
	}
}
