package expr

import (
	"math/bits"
	"slices"

	"mrtools/internal/decimal"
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

// fewItems is how many items of a list are tried one by one, which takes no branch that could be mispredicted.
const fewItems = 8

func amongTexts(items []string) func(*step) func() {
	set, prefixes := map[string]bool{}, []prefix{}
	for _, item := range items {
		set[item], prefixes = true, append(prefixes, prefixOfText(item))
	}
	quick := len(items) <= fewItems && !slices.ContainsFunc(prefixes, prefix.isCut)
	return func(s *step) func() {
		return func() {
			texts, out := &s.in[0].texts, s.newTests()
			for i, span := range texts.Spans[:len(out)] {
				if !quick {
					out[i] = bit(set[string(texts.At(i))])
					continue
				}
				own, found := prefixOf(texts.Data, span), uint8(0)
				for _, item := range prefixes {
					found |= bit((own.high^item.high)|(own.low^item.low) == 0)
				}
				out[i] = found
			}
		}
	}
}

// amongNumbers looks numbers up in a sorted list.
func amongNumbers(items []decimal.Number) func(*step) func() {
	return func(s *step) func() {
		var byScale [maxScale + 1][]int64
		return func() {
			numbers, out := &s.in[0].numbers, s.newTests()
			if numbers.Wide != nil {
				for i, number := range numbers.Wide {
					_, found := slices.BinarySearchFunc(items, number, decimal.Number.Compare)
					out[i] = bit(found)
				}
			} else {
				if byScale[numbers.Scale] == nil {
					byScale[numbers.Scale] = unitsAt(items, numbers.Scale)
				}
				findUnits(out, numbers.Units, byScale[numbers.Scale])
			}
			for i, isEmpty := range numbers.Empty {
				out[i] &^= bit(isEmpty)
			}
		}
	}
}

// unitsAt returns the units of those numbers that have some at a scale.
func unitsAt(numbers []decimal.Number, scale int) []int64 {
	all := []int64{}
	for _, number := range numbers {
		scaled := number.Mul(decimal.New(decimal.Power(scale), 0))
		if units, ok := scaled.Floor(); ok && scaled.Compare(decimal.New(units, 0)) == 0 {
			all = append(all, units)
		}
	}
	return all
}

func findUnits(out []uint8, all, sorted []int64) {
	for i, units := range all[:len(out)] {
		if len(sorted) > fewItems {
			_, found := slices.BinarySearch(sorted, units)
			out[i] = bit(found)
			continue
		}
		var found uint8
		for _, item := range sorted {
			found |= bit(item == units)
		}
		out[i] = found
	}
}
