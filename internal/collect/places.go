package collect

import (
	"math/bits"

	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/memory"
)

// rowPlaces serves a counting sort by row. It first counts each row's values, and then holds the place of its
// next one. It is far smaller than the rows themselves, and so more often in the cache.
type rowPlaces struct {
	places []uint32
	shift  int // rows differ above these bits
}

func (t *Table) newRowPlaces() rowPlaces {
	shift := bits.Len(uint(t.groups.Width+hashtable.KeyWords)) - 1
	return rowPlaces{make([]uint32, t.Rows.Used/8>>shift+1), shift}
}

func (p rowPlaces) of(row uint32) *uint32 { return &p.places[row>>(p.shift&31)] }

// placeBatch is how many values are placed at a time.
const placeBatch = 64

// take replaces each row by the place of its next value, in words, and starts to fetch that.
func (p rowPlaces) take(rows []uint32, target []uint64, valueWords uint32) {
	for i, row := range rows {
		place := p.of(row)
		rows[i] = *place * valueWords
		*place++
	}
	memory.Prefetch(target, rows, 0)
}

func (p rowPlaces) accumulate() { accumulate(p.places) }

// accumulate replaces each count by the sum of those before it.
func accumulate(counts []uint32) {
	var sum uint32
	for i, count := range counts {
		counts[i], sum = sum, sum+count
	}
}
