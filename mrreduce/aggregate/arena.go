package aggregate

import "mrtools/internal/memory"

// arena is memory that grows at its end, and is addressed by offsets. While it is small it lies on the
// Go heap. After that it moves, once, to address space reserved for the most that it should reach.
type arena struct {
	bytes          []byte
	words          []uint64 // the same memory
	used, consumed int
	most           int    // 0 keeps it on the heap
	huge           bool   // it is worth huge pages, which spare misses in the TLB
	region         []byte // what is mapped, or nil
}

const heapArena = 256 * memory.KiB

// newArena returns an arena that should stay within most bytes.
func newArena(most int) arena { return arena{most: most, huge: most >= 8*memory.HugePage} }

// size returns the memory that the arena takes.
func (a *arena) size() int {
	if a.huge && a.region != nil {
		return a.used + memory.HugePage
	}
	return a.used
}

// allot returns the offset of n more zero bytes, rounded up to words. It may move the arena.
func (a *arena) allot(n int) (offset int) {
	offset = a.used
	if a.used += (n + 7) &^ 7; a.used+memory.Padding > len(a.bytes) {
		a.grow(offset)
	}
	return offset
}

func (a *arena) grow(kept int) {
	old, size := *a, max(a.used+memory.Padding, 2*len(a.bytes))
	a.region = nil
	if size > heapArena && a.most > 0 {
		margin := 0
		if a.huge {
			margin = 2 * memory.HugePage // Reserve leaves small pages at the ends
		}
		// If the system grants less address space than the budget, the heap can still grow step by step.
		if region, err := memory.Reserve((max(size, a.most)+memory.HugePage)&^(memory.HugePage-1) + 2*margin); err == nil {
			a.region, a.bytes = region, region[margin:]
		}
	}
	if a.region == nil {
		a.bytes = make([]byte, size)
	}
	copy(a.bytes, old.bytes[:kept])
	a.words = memory.View[uint64](a.bytes)
	old.release()
}

// consume gives back the pages before an offset, which will not be read again before a reset. The system
// hands them to whatever is being filled meanwhile, far more cheaply than fresh ones.
func (a *arena) consume(offset int) {
	if offset >= a.consumed+memory.HugePage {
		a.discardPage()
	}
}

func (a *arena) discardPage() {
	if a.region != nil {
		memory.Discard(a.bytes[a.consumed:][:memory.HugePage])
	}
	a.consumed += memory.HugePage
}

// reset empties the arena, and keeps its memory.
func (a *arena) reset() {
	clear(a.bytes[:a.used])
	a.used, a.consumed = 0, 0
}

// release empties the arena, and frees its memory.
func (a *arena) release() {
	memory.Release(a.region)
	*a = arena{most: a.most, huge: a.huge}
}
