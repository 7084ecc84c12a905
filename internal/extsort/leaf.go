package extsort

import (
	"bytes"
	"math/bits"
	"slices"
)

// Sizes up to which insertion beats counting: by prefix, and by comparing the records themselves.
const (
	fewPrefixes = 20
	fewRecords  = 4
)

const maxLeafDigitBits = 13

// leafSorter sorts entries that fit the cache. Each thread has its own.
type leafSorter struct {
	Order
	scratch []entry
	digits  []uint16
	counts  []uint32
	crowded []span // a stack of the buckets that need another pass
	dropped bool
}

type span struct{ start, end uint32 }

// sort orders entries whose prefixes are loaded at the cursor, and returns those that FirstOnly keeps.
func (l *leafSorter) sort(entries []entry, at cursor) []entry {
	if at.side == settled {
		return entries
	}
	if len(l.scratch) < len(entries) {
		l.scratch, l.digits = make([]entry, len(entries)*5/4), make([]uint16, len(entries)*5/4)
	}
	l.dropped = false
	l.sortLoaded(entries, at, varyingIn(entries))
	if l.dropped {
		return slices.DeleteFunc(entries, func(e entry) bool { return e.spans[valueSide] == dropped })
	}
	return entries
}

// dropped in place of a value marks a duplicate. No record is at address 0.
const dropped = 0

func (l *leafSorter) sortLoaded(entries []entry, at cursor, v varying) {
	l.sortPrefixes(entries, l.scratch[:len(entries)], v.mask())
	fetched := 0
	for start := 0; start+1 < len(entries); start++ {
		prefix := entries[start].prefix
		if entries[start+1].prefix != prefix {
			continue
		}
		end := start + 2
		for end < len(entries) && entries[end].prefix == prefix {
			end++
		}
		next := l.after(at, prefix)
		if next.side != settled && end+lookAhead/2 > fetched { // where there is one small tie there are usually more
			from := max(end, fetched)
			fetched = min(from+lookAhead, len(entries))
			if l.Tie == FirstOnly { // repeats are compared to their ends
				prefetchWhole(entries[from:fetched], keySide)
			} else {
				prefetchAt(entries[from:fetched], next.side, next.depth, next.depth+prefixBytes)
			}
		}
		l.breakTie(entries[start:end], next)
		start = end - 1
	}
}

func (l *leafSorter) breakTie(entries []entry, at cursor) {
	if at.side != settled && len(entries) <= fewRecords {
		l.insertRecords(entries, at)
		return
	}
	if at, v := l.descend(entries, at, 1); at.side != settled {
		l.sortLoaded(entries, at, v)
	} else if l.Tie == FirstOnly {
		for i := range entries[1:] {
			l.drop(&entries[1+i])
		}
	}
}

func (l *leafSorter) drop(e *entry) { e.spans[valueSide], l.dropped = dropped, true }

func (l *leafSorter) insertRecords(entries []entry, at cursor) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0; j-- {
			order := l.compareFrom(&entries[j-1], &e, at)
			if order == 0 && l.Tie == FirstOnly {
				l.drop(&e)
			}
			if order <= 0 {
				break
			}
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

func (o Order) compareFrom(a, b *entry, at cursor) int {
	for ; at.side != settled; at = o.after(at, o.flip(at.side)) {
		order := bytes.Compare(a.spans[at.side].Bytes()[at.depth:], b.spans[at.side].Bytes()[at.depth:])
		if order != 0 {
			return order * (1 | int(o.flip(at.side)))
		}
	}
	return 0
}

// sortPrefixes counts on about as many differing bits as there are entries, so that most buckets hold
// one entry or none, and one pass of insertion finishes all the small ones.
func (l *leafSorter) sortPrefixes(entries, scratch []entry, mask uint64) {
	if mask == 0 {
		return
	}
	if len(entries) <= fewPrefixes {
		insertPrefixes(entries, entries)
		return
	}
	digitMask := topBits(mask, min(bits.Len(uint(len(entries))), maxLeafDigitBits))
	bottom := len(l.crowded)
	l.distribute(scratch, entries, digitMask)
	if digitMask == mask {
		l.crowded = l.crowded[:bottom]
		copy(entries, scratch)
		return
	}
	for len(l.crowded) > bottom {
		bucket := l.crowded[len(l.crowded)-1]
		l.crowded = l.crowded[:len(l.crowded)-1]
		crowd := scratch[bucket.start:bucket.end]
		l.sortPrefixes(crowd, entries[bucket.start:bucket.end], varyingIn(crowd).mask())
	}
	insertPrefixes(entries, scratch)
}

// distribute is one counting pass. It pushes the crowded buckets.
func (l *leafSorter) distribute(dst, src []entry, digitMask uint64) {
	digits := l.digits[:len(src)]
	extractDigits(digits, src, digitMask)
	buckets := 1 << bits.OnesCount64(digitMask)
	l.counts = slices.Grow(l.counts[:0], buckets)[:buckets]
	counts := l.counts
	clear(counts)
	for _, digit := range digits {
		counts[digit]++
	}
	var start uint32
	for digit, count := range counts {
		if count > fewPrefixes {
			l.crowded = append(l.crowded, span{start, start + count})
		}
		counts[digit] = start
		start += count
	}
	for i, digit := range digits {
		place := counts[digit]
		counts[digit] = place + 1
		dst[place] = src[i]
	}
}

// insertPrefixes copies nearly sorted entries into order. dst may be src.
func insertPrefixes(dst, src []entry) {
	dst = dst[:len(src)]
	for i := range src {
		prefix, key, value := src[i].prefix, src[i].spans[0], src[i].spans[1]
		j := i
		for ; j > 0 && dst[j-1].prefix > prefix; j-- {
			dst[j] = dst[j-1]
		}
		e := &dst[j]
		e.prefix, e.spans[0], e.spans[1] = prefix, key, value
	}
}
