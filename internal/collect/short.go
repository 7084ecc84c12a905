package collect

import (
	"math/bits"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/arena"
	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// shortValues holds short values of one list, each with its row, as 128-bit numbers that sort by row and
// value. That takes a third of the memory and time of extsort, whose entries point to their keys.
type shortValues struct {
	arena.Arena
	inUse    bool
	hasTexts bool // the list has had a value that is no packed integer
	seen     seenShorts
}

// short is four bytes of row, the value padded with zeros, and its length.
type short struct{ high, low uint64 }

const (
	shortSize  = 16
	shortValue = 11 // fits a number of 19 digits in its ordered form
)

// shortOf takes a value in data, which padding follows.
func shortOf(row uint32, data []byte, from, length int) short {
	masks := &key.Masks[length] // with key.Words, this function would not be inlined
	head := bits.ReverseBytes64(memory.Word(data, from) & masks[0])
	tail := bits.ReverseBytes64(memory.Word(data, from+8) & masks[1])
	return short{uint64(row)<<32 | head>>32, head<<32 | tail>>32 | uint64(length)}
}

// extend returns n more shorts, to be filled in.
func (l *shortValues) extend(n int) []short {
	at := l.Allocate(n * shortSize)
	return memory.View[short](l.Bytes[at:l.Used])
}

// take adds a value that is followed by padding, if it fits.
func (l *shortValues) take(row uint32, value []byte) bool {
	s, fits := toShort(row, value)
	if fits {
		l.extend(1)[0] = s
	}
	return fits
}

// drain passes on each row's values, once each, in two sorted stretches: the plain ones and the packed ones.
func (l *shortValues) drain(list int, scratch *arena.Arena, use func(row uint32, next *aggregate.Item) error, end func() error) error {
	if l.Used == 0 {
		return nil
	}
	defer l.Release()
	scratch.Allocate(max(0, l.Used-scratch.Used))
	held := memory.View[short](l.Bytes[:l.Used])
	plain := 0
	for i, s := range held {
		if !s.isPacked() {
			held[i], held[plain] = held[plain], s
			plain++
		}
	}
	room, next := make([]byte, packedValue+memory.Padding), &aggregate.Item{List: list}
	for _, stretch := range [][2]int{{0, plain}, {plain, len(held)}} {
		start, last := stretch[0], stretch[1]
		sortShorts(held[start:last], memory.View[short](scratch.Bytes[:(last-start)*shortSize]), false)
		for after := start; start < last; start = after {
			l.Consume(start * shortSize)
			s := held[start]
			for after < last && held[after] == s {
				after++
			}
			next.Value, next.Count = s.value(room), uint64(after-start)
			if err := use(uint32(s.high>>32), next); err != nil {
				return err
			}
		}
		if err := end(); err != nil {
			return err
		}
	}
	return nil
}

// sortShorts sorts list, and leaves the result there or, if across is set, in spare. It is a radix sort
// that starts at the highest bit in which the numbers differ.
func sortShorts(list, spare []short, across bool) {
	const few, mostBits = 32, 11
	var varying short
	if len(list) > few {
		for _, s := range list {
			varying = short{varying.high | (s.high ^ list[0].high), varying.low | (s.low ^ list[0].low)}
		}
	}
	if varying == (short{}) {
		if !across {
			spare = list
		}
		insertShorts(spare, list)
		return
	}
	// The digit comes from the high word, unless that is the same in all.
	useHigh := ^uint64(0)
	if varying.high == 0 {
		useHigh, varying.high = 0, varying.low
	}
	width := min(bits.Len(uint(len(list))), mostBits)
	shift, mask := max(0, bits.Len64(varying.high)-width)&63, uint64(1<<width-1)
	digit := func(s short) uint64 { return (s.high&useHigh | s.low&^useHigh) >> shift & mask }
	ends := make([]uint32, 1<<mostBits)[:mask+1]
	for _, s := range list {
		ends[digit(s)]++
	}
	accumulate(ends)
	for _, s := range list {
		end := &ends[digit(s)]
		spare[*end] = s
		*end++
	}
	// One pass of insertion finishes all the small buckets between two large ones.
	target := list
	if across {
		target = spare
	}
	var start, sorted uint32
	for _, end := range ends {
		if end-start > few {
			insertShorts(target[sorted:], spare[sorted:start])
			sortShorts(spare[start:end], list[start:end], !across)
			sorted = end
		}
		start = end
	}
	insertShorts(target[sorted:], spare[sorted:])
}

// insertShorts copies src into order. dst may be src.
func insertShorts(dst, src []short) {
	dst = dst[:len(src)]
	for i, s := range src {
		for ; i > 0; i-- {
			_, borrow := bits.Sub64(s.low, dst[i-1].low, 0)
			if _, borrow = bits.Sub64(s.high, dst[i-1].high, borrow); borrow == 0 {
				break
			}
			dst[i] = dst[i-1]
		}
		dst[i] = s
	}
}
