// Package arena provides the growing memory in which states and their values lie.
package arena

import "mrtools/internal/memory"

// Arena is memory that grows at its end, and is addressed by offsets. While it is small it lies on the
// Go heap. After that it moves, once, to address space reserved for the most that it should reach.
type Arena struct {
	Bytes          []byte
	Words          []uint64 // the same memory
	Used, consumed int
	Limit          int    // 0 keeps it on the heap
	Huge           bool   // it is worth huge pages, which spare misses in the TLB
	region         []byte // what is mapped, or nil
}

// HeapSize is the most that an arena keeps on the Go heap.
const HeapSize = 256 * memory.KiB

// New returns an arena that should stay within limit bytes.
func New(limit int) Arena { return Arena{Limit: limit, Huge: limit >= 8*memory.HugePage} }

// Size returns the memory that the arena takes.
func (a *Arena) Size() int {
	if a.Huge && a.region != nil {
		return a.Used + memory.HugePage
	}
	return a.Used
}

// Allocate returns the offset of n more zero bytes, rounded up to words. It may move the arena.
func (a *Arena) Allocate(n int) (offset int) {
	offset = a.Used
	a.Used += (n + 7) &^ 7
	if a.Used+memory.Padding > len(a.Bytes) {
		a.grow(offset)
	}
	return offset
}

func (a *Arena) grow(kept int) {
	old, size := *a, max(a.Used+memory.Padding, 2*len(a.Bytes))
	a.region = nil
	if size > HeapSize && a.Limit > 0 {
		margin := 0
		if a.Huge {
			margin = 2 * memory.HugePage // Reserve leaves small pages at the ends
		}
		// If the system grants less address space than the budget, the heap can still grow step by step.
		if region, err := memory.Reserve((max(size, a.Limit)+memory.HugePage)&^(memory.HugePage-1) + 2*margin); err == nil {
			a.region, a.Bytes = region, region[margin:]
		}
	}
	if a.region == nil {
		a.Bytes = make([]byte, size)
	}
	copy(a.Bytes, old.Bytes[:kept])
	a.Words = memory.View[uint64](a.Bytes)
	old.Release()
}

// Consume gives back the pages before an offset, which will not be read again before a reset. The system
// hands them to whatever is being filled meanwhile, far more cheaply than fresh ones.
func (a *Arena) Consume(offset int) {
	if offset >= a.consumed+memory.HugePage {
		a.discardPage()
	}
}

func (a *Arena) discardPage() {
	if a.region != nil {
		memory.Discard(a.Bytes[a.consumed:][:memory.HugePage])
	}
	a.consumed += memory.HugePage
}

// Reset empties the arena, and keeps its memory.
func (a *Arena) Reset() {
	clear(a.Bytes[:a.Used])
	a.Used, a.consumed = 0, 0
}

// Release empties the arena, and frees its memory.
func (a *Arena) Release() {
	memory.Release(a.region)
	*a = Arena{Limit: a.Limit, Huge: a.Huge}
}
