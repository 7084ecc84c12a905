package collect

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// Printing an integer costs more than all else that is done with its record. So the integers of a columnar input are
// keys and distinct values in a binary form, and are printed only when a table is flushed.
//
// That form starts with integersMark, as no text of such an input does. Each integer is then its size in a byte, and
// so many bytes of its zigzag encoding. The size of an empty one is noInteger.
const (
	integersMark = '\n'
	noInteger    = 0xff
)

// PackIntegers returns what stands for the texts of some columns, joined by the separator. It may be the keys of a plan
// with no windows, or with one column the texts of an input that TakesIntegers.
func (t *Table) PackIntegers(columns []vector.Integers, store *vector.Store) vector.Texts {
	if !t.collector.hasIntegers.Load() {
		t.collector.hasIntegers.Store(true)
	}
	count, room := len(columns[0].Values), 1+9*len(columns)
	data := vector.Resize(&store.Data, count*room+memory.Padding)
	spans := vector.Resize(&store.Spans, count)
	for i := range spans {
		data[i*room], spans[i] = integersMark, vector.Span{From: uint32(i * room), To: uint32(i*room + 1)}
	}
	for _, column := range columns {
		for i, n := range column.Values[:len(spans)] {
			zigzag := uint64(n<<1 ^ n>>63)
			size, field := uint32(bits.Len64(zigzag)+7)/8, (*[9]byte)(data[spans[i].To:])
			field[0] = byte(size)
			binary.LittleEndian.PutUint64(field[1:], zigzag)
			spans[i].To += 1 + size
		}
		for i, isEmpty := range column.Empty { // those are 0, which has only its size
			if isEmpty {
				data[spans[i].To-1] = noInteger
			}
		}
	}
	return vector.Texts{Data: data[:count*room], Spans: spans}
}

// TakesIntegers reports whether one of a batch's Texts may come from PackIntegers.
func (t *Table) TakesIntegers(input int) bool {
	plan := t.collector.plan
	for _, list := range plan.Lists {
		if !list.Numbers && list.Input == input && !list.OnlySize {
			return false
		}
	}
	return !plan.Picked[input] && t.values.seenSize >= leastSeenSize
}

func (v *valueStore) mayHoldIntegers(list int) bool {
	return v.lists[list].OnlySize && v.seenSize > 0 && v.hasIntegers.Load()
}

func (c *Collector) listsWithTexts() []bool {
	hasTexts := make([]bool, len(c.plan.Lists))
	for list := range hasTexts {
		hasTexts[list] = slices.ContainsFunc(c.tables, func(t *Table) bool { return t.values.shorts[list].hasTexts })
	}
	return hasTexts
}

func isPacked(text []byte) bool { return len(text) > 0 && text[0] == integersMark }

// appendIntegers appends the text that packed integers stand for. Padding must follow them.
func appendIntegers(dst, packed []byte, separator byte) []byte {
	for at := 1; at < len(packed); {
		if at > 1 {
			dst = append(dst, separator)
		}
		size := int(packed[at])
		at++
		if size != noInteger {
			zigzag := memory.Word(packed, at) & (1<<(8*size) - 1)
			dst, at = decimal.AppendSigned(dst, int64(zigzag>>1)^-int64(zigzag&1)), at+size
		}
	}
	return dst
}

// keyIsPacked reports whether a key of the table has come from PackIntegers.
func (t *Table) keyIsPacked(key []byte) bool {
	return t.collector.hasIntegers.Load() && !t.collector.plan.Windowed && isPacked(key)
}

// textOf returns a key of the table as text, which lasts until the next call.
func (t *Table) textOf(key []byte) []byte {
	if !t.keyIsPacked(key) {
		return key
	}
	t.printedKey = appendIntegers(t.printedKey[:0], key, t.collector.plan.Separator)
	return t.printedKey
}

// printShorts replaces the shorts that hold a packed integer by those of its text.
func printShorts(shorts []short) {
	const room = 32
	var texts [aggregate.BatchRows*room + memory.Padding]byte
	var lengths [aggregate.BatchRows]uint8
	var packed [shortSize + memory.Padding]byte
	for ; len(shorts) > 0; shorts = shorts[min(len(shorts), len(lengths)):] {
		some := shorts[:min(len(shorts), len(lengths))]
		// In one loop, each text would be loaded before its bytes have been stored.
		for i, s := range some {
			if s.holdsInteger() {
				lengths[i] = uint8(len(appendIntegers(texts[i*room:][:0], s.value(packed[:]), 0)))
			}
		}
		for i, s := range some {
			if s.holdsInteger() {
				some[i], _ = toShort(uint32(s.high>>32), texts[i*room:][:lengths[i]]) // any integer fits
			}
		}
	}
}

func (s short) holdsInteger() bool { return byte(s.high>>24) == integersMark && !s.isPacked() }
