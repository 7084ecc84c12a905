package mrjoin

import (
	"math/bits"
	"sync/atomic"

	"mrtools/internal/memory"
)

// table holds rows of RIGHT. They are added in order, and then indexed once: a counting sort groups
// their slots by hash, so that the rows of a key are neighbours, still in order, with no chain to follow.
type table struct {
	region []byte
	warmer memory.Warmer
	words  []uint32 // the region again
	suffix uint32   // bytes at the end of each added text that the stored row is only followed by
	count  int
	end    int // of the rows, which grow from the bottom; the slots as added grow from the top

	slots  []slot
	bounds []uint32 // bucket b has slots[bounds[b]:bounds[b+1]]
	shift  uint
}

// slot finds a row, which is stored as: text length, key length, whether it matched, text.
type slot struct{ hash, unit uint32 }

const (
	unitSize   = 4
	headerSize = 3 * unitSize
	maxTable   = unitSize<<32 - 1
	indexCost  = 8 + 8 + 8 // a row's slot as added, its slot as sorted, and up to two bounds
	indexSlack = 64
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

func (t *table) clear() { t.count, t.end = 0, 0 }

// cost returns the room that rows need.
func cost(rows int, textBytes int64) int64 {
	return textBytes + int64(rows)*(headerSize+unitSize+indexCost) + indexSlack
}

// add reports false if there is no room for the row.
func (t *table) add(r *row) bool {
	end := t.end + headerSize + (len(r.text)+unitSize-1)&^(unitSize-1)
	if end+(t.count+1)*indexCost+indexSlack > len(t.region) {
		return false
	}
	unit := t.end / unitSize
	header := t.words[unit : unit+3]
	header[0], header[1], header[2] = uint32(len(r.text)), r.keyLen, 0
	copy(t.region[t.end+headerSize:], r.text)
	t.count++
	t.end = end
	added := t.words[len(t.words)-2*t.count:]
	added[0], added[1] = r.hash, uint32(unit)
	return true
}

func (t *table) index() {
	added := memory.View[slot](t.region[unitSize*(len(t.words)-2*t.count):])
	t.shift = uint(32 - bits.Len(uint(t.count)))
	t.slots = memory.View[slot](t.region[t.end:])[:t.count+1] // one spare, so that an empty bucket can be touched
	t.bounds = t.words[t.end/unitSize+2*len(t.slots):][:1<<(32-t.shift)+1]
	bounds, slots, shift := t.bounds, t.slots, t.shift
	clear(bounds)
	slots[t.count] = slot{}
	for _, s := range added {
		bounds[uint64(s.hash)>>shift]++
	}
	var end uint32
	for bucket, count := range bounds {
		end += count
		bounds[bucket] = end
	}
	for _, s := range added { // the last row comes first, and takes its bucket's last place
		bound := &bounds[uint64(s.hash)>>shift]
		*bound--
		slots[*bound] = s
	}
}

func (t *table) row(unit uint32) row {
	header := t.words[unit:][:2]
	return row{text: t.region[int(unit)*unitSize+headerSize:][:header[0]-t.suffix], keyLen: header[1]}
}

func (t *table) markMatched(unit uint32) {
	if flag := &t.words[unit+2]; atomic.LoadUint32(flag) == 0 {
		atomic.StoreUint32(flag, 1)
	}
}

// each passes the rows to use, in the order in which they were added.
func (t *table) each(use func(r *row, matched bool) error) error {
	var r row
	for i := range t.count {
		unit := t.words[len(t.words)-2*i-1]
		r = t.row(unit)
		if err := use(&r, t.words[unit+2] != 0); err != nil {
			return err
		}
	}
	return nil
}
