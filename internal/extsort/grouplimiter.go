package extsort

import (
	"hash/maphash"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"mrtools/internal/memory"
)

// GroupLimiter keeps the first records of each group, and is filled by many threads at once. Groups are spread by
// hash over shards of heaps. A shard that is full is emptied into a Limiter.
// Keys must sort by their plain bytes, and the order in which records arrive is lost.
type GroupLimiter struct {
	limit    Limit
	shards   []heaps
	seed     maphash.Seed
	bypassed atomic.Bool // the heaps drop too few records to be worth their time

	mu       sync.Mutex
	overflow *Limiter
	spilled  bool
	key      []byte
}

// NewGroupLimiter returns an empty limiter, which the caller must close.
func NewGroupLimiter(config Config, limit Limit) (*GroupLimiter, error) {
	config.Resources = config.Share(2)
	g := &GroupLimiter{limit: limit, seed: maphash.MakeSeed(), overflow: NewLimiter(config, limit)}
	g.bypassed.Store(limit.Count == 0)
	shards := min(4*int64(config.Threads), 64, config.Budget/memory.MiB+1)
	g.shards = make([]heaps, 1<<(bits.Len(uint(shards))-1))
	for i := range g.shards {
		region, err := memory.ReserveUpTo(min(config.Budget/int64(len(g.shards)), 2*memory.GiB))
		if err != nil {
			g.Close()
			return nil, err
		}
		h := &g.shards[i]
		h.Order = config.Order
		h.count = uint32(min(limit.Count, math.MaxUint32))
		h.region = region
	}
	return g, nil
}

// NewAdder returns a function, for one thread, that copies a batch's records into the limiter.
func (g *GroupLimiter) NewAdder() func(*Batch) error {
	lists := make([][]candidate, len(g.shards))
	var busy []int
	return func(b *Batch) error {
		if g.bypassed.Load() {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.spilled = true
			return g.overflow.AddBatch(b)
		}
		keys := b.keyBuffer()
		for i := range b.items {
			key := keys[b.items[i].key:][:b.items[i].keyLen]
			size := g.limit.GroupLength(key)
			hash := maphash.Bytes(g.seed, key[:size])
			list := &lists[int(hash>>32)&(len(lists)-1)]
			*list = append(*list, candidate{})
			c := &(*list)[len(*list)-1]
			c.prefix = prefixOf(key, size)
			c.hash = uint32(hash)
			c.item = uint32(i)
			c.groupSize = uint32(size)
		}
		busy = busy[:0]
		for i := range lists {
			busy = append(busy, i)
		}
		// A shard that another thread holds is put off once.
		for n := 0; n < len(busy); n++ {
			i := busy[n]
			if n >= len(lists) {
				g.shards[i].Lock()
			} else if !g.shards[i].TryLock() {
				busy = append(busy, i)
				continue
			}
			if err := g.addAndUnlock(&g.shards[i], b, lists[i]); err != nil {
				return err
			}
			if lists[i] = lists[i][:0]; cap(lists[i]) > 4*b.Len()/len(lists)+1024 { // sorted input would stretch each in turn
				lists[i] = nil
			}
		}
		return nil
	}
}

func (g *GroupLimiter) addAndUnlock(h *heaps, b *Batch, list []candidate) error {
	defer h.Unlock()
	for {
		if list = list[h.addAll(b, list):]; len(list) == 0 {
			return nil
		}
		if err := g.spill(h, b, int(list[0].item)); err != nil {
			return err
		}
		list = list[1:]
	}
}

// spill empties a shard, and passes on the record that found no room in it, which may be larger than all of it.
func (g *GroupLimiter) spill(h *heaps, b *Batch, item int) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer h.clear()
	g.spilled = true
	if h.held > h.offered/8*7 {
		g.bypassed.Store(true)
		g.overflow.least = 1 << 24 // pruning would drop as few
	}
	if err := g.empty(h); err != nil {
		return err
	}
	return g.overflow.Add(b.Record(item))
}

func (g *GroupLimiter) empty(h *heaps) error {
	return h.each(func(name []byte, r *held) error {
		key, value := h.record(r)
		g.key = append(append(g.key[:0], name...), key...)
		return g.overflow.Add(g.key, value)
	})
}

// MoveTo adds the records that are kept to a sorter, without the groups in their keys. It leaves half of the budget
// to the sorter, which must be drained before the limiter is closed.
func (g *GroupLimiter) MoveTo(sorter *Sorter) error {
	if g.spilled {
		for i := range g.shards {
			if err := g.empty(&g.shards[i]); err != nil {
				return err
			}
		}
		g.release()
		return g.overflow.Drain(func(key, value []byte) error { return sorter.Add(key[g.limit.GroupLength(key):], value) })
	}
	const batchLen = 1024
	for i := range g.shards {
		h := &g.shards[i]
		b := Batch{data: h.region, lasting: true}
		err := h.each(func(_ []byte, r *held) error {
			b.items = append(b.items, item{r.prefix, r.at + r.valueLen, r.keyLen, r.at, r.valueLen})
			if b.Len() < batchLen {
				return nil
			}
			defer func() { b.items = b.items[:0] }()
			return sorter.AddBatch(&b)
		})
		if err == nil {
			err = sorter.AddBatch(&b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *GroupLimiter) release() {
	for i := range g.shards {
		memory.Release(g.shards[i].region)
	}
	g.shards = nil
}

// Close frees the limiter's memory and its spill files.
func (g *GroupLimiter) Close() {
	g.release()
	g.overflow.Close()
}
