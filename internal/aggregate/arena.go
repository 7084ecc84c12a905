package aggregate

import "mrtools/internal/memory"

// arena is memory that grows at its end, and is addressed by offsets. While it is small it lies on the
// Go heap. After that it moves, once, to address space reserved for the most that it should reach.
type arena struct {
	bytes  []byte
	words  []uint64 // the same memory
	used   int
	most   int // 0 keeps it on the heap
	mapped bool
}

const heapArena = 256 * memory.KiB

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
	a.mapped = false
	if size > heapArena && a.most > 0 {
		// If the system grants less address space than the budget, the heap can still grow step by step.
		region, err := memory.Reserve(max(size, a.most+memory.MiB))
		a.bytes, a.mapped = region, err == nil
	}
	if !a.mapped {
		a.bytes = make([]byte, size)
	}
	copy(a.bytes, old.bytes[:kept])
	a.words = memory.View[uint64](a.bytes)
	old.release()
}

// reset empties the arena, and keeps its memory.
func (a *arena) reset() {
	clear(a.bytes[:a.used])
	a.used = 0
}

// release empties the arena, and frees its memory.
func (a *arena) release() {
	if a.mapped {
		memory.Release(a.bytes)
	}
	*a = arena{most: a.most}
}
