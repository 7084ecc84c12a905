package mrjoin

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"mrtools/internal/memory"
)

// table holds rows of RIGHT. Threads store them side by side, their slots are added in order, and then those are
// indexed once (index.go).
type table struct {
	region []byte
	warmer memory.Warmer
	words  []uint32 // the region again
	suffix uint32   // bytes after each row's text that are stored with it
	mapped bool     // some rows may stay in a mapped file
	count  int      // of the slots as added, which grow from the top

	mu     sync.Mutex
	stored int // rows, which grow from the bottom
	end    int

	slots  []slot
	bounds []uint32 // bucket b has slots[bounds[b]:bounds[b+1]]
	shift  uint
}

// slot finds a row, which is stored as its key's length with two flags, its text's length, and its text. One that
// stays in a mapped file has a memory.Span in place of the last two.
type slot struct{ hash, unit uint32 }

const (
	unitSize   = 4
	headerSize = 2 * unitSize
	spanSize   = 3 * unitSize
	matchedBit = 1 << 31
	spanBit    = 1 << 30
	maxTable   = unitSize<<32 - 1
	indexSlack = 2 * memory.Padding
)

// reserve gives the table room for size bytes.
func (t *table) reserve(size int64) (err error) {
	t.release()
	t.region, err = memory.ReserveUpTo(min(size, maxTable))
	t.words = memory.View[uint32](t.region)
	return err
}

func (t *table) release() {
	t.warmer.Release(t.region)
	t.region, t.words = nil, nil
	t.clear()
}

func (t *table) clear() { t.count, t.stored, t.end = 0, 0, 0 }

// indexCost returns the room for each row's slot as added, its slot as sorted, and the bounds.
func indexCost(rows int) int { return 16*rows + max(2*rows, 8*min(rows, cachedSlots)) + indexSlack }

// cost returns the room that rows need.
func cost(rows int, textBytes int64) int64 {
	return textBytes + int64(rows*(headerSize+unitSize)+indexCost(rows))
}

// staysInFile reports whether a row is stored as a span.
func staysInFile(r *row, mapped bool) bool { return mapped && len(r.text) < memory.LongSpan }

func (t *table) sizeOf(r *row, mapped bool) int {
	if staysInFile(r, mapped) {
		return spanSize
	}
	return headerSize + (len(r.text)+int(t.suffix)+unitSize-1)&^(unitSize-1)
}

// allot returns where some rows may be stored, or -1 if there is no room.
func (t *table) allot(list []row, mapped bool) int {
	size := 0
	for i := range list {
		size += t.sizeOf(&list[i], mapped)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end+size+indexCost(t.stored+len(list)) > len(t.region) {
		return -1
	}
	t.stored, t.end = t.stored+len(list), t.end+size
	t.warmer.Reach(t.region, t.end, 8*t.stored)
	return t.end - size
}

// store keeps all of the rows or none, and appends their slots, for add. Calls may be concurrent.
func (t *table) store(slots []slot, list []row, mapped bool) (_ []slot, ok bool) {
	at := t.allot(list, mapped)
	if at < 0 {
		return slots, false
	}
	slots = slices.Grow(slots, len(list))
	for i := range list {
		r, unit := &list[i], at/unitSize
		if staysInFile(r, mapped) {
			t.words[unit] = r.keyLen | spanBit
			binary.NativeEndian.PutUint64(t.region[at+unitSize:], uint64(memory.ShortSpan(r.text)))
		} else {
			t.words[unit], t.words[unit+1] = r.keyLen, uint32(len(r.text))
			copy(t.region[at+headerSize:], r.text[:len(r.text)+int(t.suffix)])
		}
		slots, at = append(slots, slot{r.hash, uint32(unit)}), at+t.sizeOf(r, mapped)
	}
	return slots, true
}

// added returns the slots that have been added, the last one first.
func (t *table) added() []slot { return memory.View[slot](t.region[len(t.region)-8*t.count:]) }

func (t *table) add(slots []slot) {
	t.count += len(slots)
	added := t.added()[:len(slots)]
	for i, s := range slots {
		added[len(added)-1-i] = s
	}
}

func (t *table) span(unit uint32) (_ memory.Span, ok bool) {
	if !t.mapped || atomic.LoadUint32(&t.words[unit])&spanBit == 0 {
		return 0, false
	}
	return memory.Span(memory.Word(t.region, int(unit+1)*unitSize)), true
}

func (t *table) row(unit uint32) row {
	keyLen := atomic.LoadUint32(&t.words[unit]) &^ matchedBit
	if span, ok := t.span(unit); ok {
		return row{text: span.Bytes(), keyLen: keyLen &^ spanBit}
	}
	return row{text: t.region[int(unit)*unitSize+headerSize:][:t.words[unit+1]], keyLen: keyLen}
}

func (t *table) markMatched(unit uint32) {
	if word := &t.words[unit]; atomic.LoadUint32(word)&matchedBit == 0 {
		atomic.OrUint32(word, matchedBit)
	}
}

// each passes the rows to use, in the order in which they were added.
func (t *table) each(use func(r *row, matched bool) error) error {
	var r row
	added := t.added()
	for i := len(added) - 1; i >= 0; i-- {
		r = t.row(added[i].unit)
		r.hash = added[i].hash
		if err := use(&r, t.words[added[i].unit]&matchedBit != 0); err != nil {
			return err
		}
	}
	return nil
}
