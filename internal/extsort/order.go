// Package extsort sorts and merges records, each a key and a value, in bounded memory.
//
// Records never move. What is sorted is an entry for each: seven bytes of the key, and where the key and
// value are. A few parallel radix passes cut the entries into leaves that fit a core's cache (plan.go, scatter.go).
// Threads then take the leaves in order, finish each (leaf.go) and gather its records while they are
// still in the cache (deliver.go). Further key bytes are fetched only inside ties. Every step is stable.
//
// When memory is full, the records go to a sorted run (run.go) in a nameless file (spill.go). Runs are
// merged by cutting them all at one key, and sorting what lies before the cut as a leaf (merge.go, window.go).
package extsort

import (
	"bytes"
	"math/bits"

	"mrtools/internal/memory"
)

// Tie says what orders records with equal keys.
type Tie uint8

// The ways to break a tie.
const (
	ByArrival Tie = iota
	ByValue
	ByValueDescending
	FirstOnly // the first to arrive is kept, and the others are dropped
)

// Order is the order of records. Keys compare as unsigned bytes, a prefix first.
type Order struct {
	Descending bool
	Tie        Tie
}

// Compare returns the order of two records, or 0 if only their arrival can decide it.
func (o Order) Compare(aKey, aValue, bKey, bValue []byte) int {
	if order := bytes.Compare(aKey, bKey); order != 0 {
		if o.Descending {
			return -order
		}
		return order
	}
	switch o.Tie {
	case ByValue:
		return bytes.Compare(aValue, bValue)
	case ByValueDescending:
		return bytes.Compare(bValue, aValue)
	}
	return 0
}

type entry struct {
	prefix uint64
	spans  [2]memory.Span // indexed by side
}

const entrySize = 24

// side is what is being compared.
type side uint8

const (
	keySide side = iota
	valueSide
	settled // nothing: the entries are in their final order
)

// cursor says how far a group of entries is known to be equal.
type cursor struct {
	side  side
	depth int
}

// A prefix is up to prefixBytes of text, and then a byte with the text's length, or prefixBytes+1 if
// it goes on. So prefixes order as their texts do, and equal ones tell whether the texts have ended.
const prefixBytes = 7

func prefixOf(text []byte, depth int) uint64 {
	rest := uint64(min(len(text)-depth, prefixBytes+1))
	kept := min(rest, prefixBytes) * 8
	return bits.ReverseBytes64(memory.Word(text, depth))&^(^uint64(0)>>(kept&63)) | rest
}

// flip returns what prefixes are XORed with, so that they always sort upwards.
func (o Order) flip(s side) uint64 {
	if s == keySide && o.Descending || s == valueSide && o.Tie == ByValueDescending {
		return ^uint64(0)
	}
	return 0
}

// after returns where to look next in a group whose prefixes, loaded at the cursor, are all the same.
func (o Order) after(at cursor, prefix uint64) cursor {
	switch {
	case byte(prefix^o.flip(at.side)) > prefixBytes:
		return cursor{at.side, at.depth + prefixBytes}
	case at.side == keySide && (o.Tie == ByValue || o.Tie == ByValueDescending):
		return cursor{side: valueSide}
	}
	return cursor{side: settled}
}

// CommonLength returns how many leading bytes a and b share. Both must be followed by padding.
func CommonLength(a, b []byte) int {
	limit := min(len(a), len(b))
	for i := 0; i < limit; i += 8 {
		if differing := memory.Word(a, i) ^ memory.Word(b, i); differing != 0 {
			return min(limit, i+bits.TrailingZeros64(differing)/8)
		}
	}
	return limit
}
