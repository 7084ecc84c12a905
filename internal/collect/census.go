package collect

import (
	"math/bits"
	"sync/atomic"
)

// census estimates how many different keys the tables of a collector have seen, with a HyperLogLog that is
// good to about 2%. Only the keys that are new to a table need be shown to it, so repeats cost nothing.
type census struct {
	ranks [1 << censusBits]atomic.Uint32

	records, entries atomic.Int64 // added to any table, and the rows that were made for them
	due              atomic.Int64 // the records at which to estimate again

	repeatsAreRare atomic.Bool // a large table would save next to nothing
	tablesOverlap  atomic.Bool // many keys have a row in several tables
}

const (
	censusBits = 12
	// Fewer records say little about repeats, and fewer rows in all tables together are not worth sharing.
	rareRecords = 512 << 10
	sharedRows  = 512 << 10
)

// note takes the hashes of the keys that so many records have added to one of so many tables.
func (c *census) note(hashes []uint64, records, tables int) {
	for _, hash := range hashes {
		// A lost race makes the estimate a little low.
		if rank, most := uint32(bits.LeadingZeros64(hash<<censusBits|1)+1), &c.ranks[hash>>(64-censusBits)]; rank > most.Load() {
			most.Store(rank)
		}
	}
	entries, total := c.entries.Add(int64(len(hashes))), c.records.Add(int64(records))
	if due := c.due.Load(); total < due || entries < 4<<censusBits || !c.due.CompareAndSwap(due, total+total/32) {
		return
	}
	keys := c.estimate()
	c.repeatsAreRare.Store(total >= rareRecords && keys > total-total/8)
	// Two tables can at most double the rows, which costs no more than sharing would.
	if tables > 2 && keys > 4<<censusBits && keys*int64(tables) > sharedRows && entries > keys+keys/8 {
		c.tablesOverlap.Store(true)
	}
}

// estimate is too high below a few keys for each rank.
func (c *census) estimate() int64 {
	const bias = 0.7213
	var sum float64
	for i := range c.ranks {
		sum += 1 / float64(int64(1)<<min(c.ranks[i].Load(), 62))
	}
	return int64(bias * (1 << (2 * censusBits)) / sum)
}

// reset forgets the keys, but not that the tables overlap.
func (c *census) reset() {
	if c.entries.Load() > 0 {
		overlap := c.tablesOverlap.Load()
		*c = census{}
		c.tablesOverlap.Store(overlap)
	}
}
