package collect

import (
	"slices"
	"sync"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// If every thread's table came to hold most of many keys, memory and the final merge would grow with the
// threads. So once the census finds that, the threads add to shards: tables that each have a share of the
// hashes, and a lock. Any table may hold any key, so no result depends on where a record goes.

type shard struct {
	sync.Mutex
	table *Table
}

const (
	leastSharedLimit = 4 * memory.MiB // of a table; with less, its thread's stage would take too much
	ownShare         = 4              // a table keeps this fraction of its memory, and gives the rest to the shards
	stagedRows       = 6 << 10
	stagedBytes      = 256 * memory.KiB
)

// sharedShards returns the collector's shards, which it makes at the first call.
func (c *Collector) sharedShards() []*shard {
	c.mu.Lock()
	defer c.mu.Unlock()
	for count := c.writers + 2; len(c.shards) < count; {
		t := newTable(c, c.tableLimit()/ownShare*(ownShare-1)*c.writers/count)
		t.groups.Shared = true
		for i, list := range c.plan.Lists { // with so many keys, few values will repeat soon
			t.values.shorts[i].inUse = !list.InputOrder
		}
		c.tables, c.shards = append(c.tables, t), append(c.shards, &shard{table: t})
	}
	return c.shards
}

// router gathers one thread's records until each shard has enough of them to be worth its lock.
type router struct {
	own    *Table
	shards []*shard

	staged, spare stagedBatch
	size          int        // of staged, in bytes
	portions      [][]uint32 // for each shard, its indexes in staged
	waiting       []int
	selector      aggregate.Selector

	hashed [aggregate.BatchRows]hashtable.HashedKey
	slots  [aggregate.BatchRows]uint32
}

// startRouting makes the table send its records to the shards.
func (t *Table) startRouting() error {
	t.router = &router{own: t, shards: t.collector.sharedShards()}
	t.router.portions = make([][]uint32, len(t.router.shards))
	t.limit /= ownShare
	if t.values != nil {
		t.values.budget /= ownShare
	}
	return t.makeRoom(0)
}

func (r *router) add(b *aggregate.Batch) error {
	if !r.staged.canAppend(b) || r.own.collector.plan.NeedsOrder() && b.Base != r.staged.Base {
		if err := r.deliver(true); err != nil {
			return err
		}
	}
	index := uint32(len(r.staged.Keys.Spans))
	for keys := range slices.Chunk(b.Keys.Spans, aggregate.BatchRows) {
		index = r.assign(b.Keys.Data, keys, index)
	}
	r.size += r.staged.append(b)
	if index < stagedRows && r.size < stagedBytes {
		return nil
	}
	return r.deliver(false)
}

// assign puts the indexes of some keys, which start at the one given, in their portions. It returns the next.
func (r *router) assign(data []byte, keys []expr.Span, index uint32) uint32 {
	probes, portions := r.hashed[:len(keys)], r.portions
	hashtable.HashKeys(probes, r.slots[:], data, keys, 0)
	for i := range probes {
		portion := &portions[uint64(uint32(probes[i].Hash))*uint64(len(portions))>>32] // a table uses the upper half
		*portion = append(*portion, index+uint32(i))
	}
	return index + uint32(len(keys))
}

// deliver adds the staged records. Unless all must go, those of a few busy shards stay for the next time.
func (r *router) deliver(all bool) (err error) {
	const hot = 4 // times the usual share
	staged, left := len(r.staged.Keys.Spans), 0
	r.waiting = r.waiting[:0]
	for i, portion := range r.portions {
		if len(portion)*len(r.shards) > hot*staged && err == nil { // all threads would queue for this one
			err = r.addPortion(i, r.own)
		} else if len(portion) > 0 {
			r.waiting, left = append(r.waiting, i), left+len(portion)
		}
	}
	for len(r.waiting) > 0 && err == nil {
		at := slices.IndexFunc(r.waiting, func(i int) bool { return r.shards[i].TryLock() })
		if at < 0 && !all && left <= staged/2 {
			break
		} else if at < 0 {
			at = 0
			r.shards[r.waiting[at]].Lock()
		}
		i := r.waiting[at]
		r.waiting, left = slices.Delete(r.waiting, at, at+1), left-len(r.portions[i])
		err = r.addPortion(i, r.shards[i].table)
		r.shards[i].Unlock()
	}
	r.restage()
	return err
}

// restage drops all records but those that are still in portions.
func (r *router) restage() {
	r.staged, r.spare, r.size = r.spare, r.staged, 0
	for _, portion := range r.portions {
		next := uint32(len(r.staged.Keys.Spans))
		for indexes := range slices.Chunk(portion, aggregate.BatchRows) {
			r.size += r.staged.append(r.selector.Select(&r.spare.Batch, indexes))
		}
		for i := range portion {
			portion[i] = next + uint32(i)
		}
	}
	r.spare.reset()
}

func (r *router) addPortion(i int, to *Table) error {
	for indexes := range slices.Chunk(r.portions[i], aggregate.BatchRows) {
		b := r.selector.Select(&r.staged.Batch, indexes)
		if err := to.add(b); err != nil {
			return err
		}
	}
	r.portions[i] = r.portions[i][:0]
	return nil
}
