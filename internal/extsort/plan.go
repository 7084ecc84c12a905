package extsort

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"mrtools/internal/memory"
)

const (
	planDigitBits = 16
	maxBuckets    = 1024 // more destinations than this no longer fit the cache
	digitChunk    = 512
	minShare      = 16 << 10 // fewer entries are not worth a thread
)

// group is a stretch of the output, whose prefixes are loaded at its cursor.
type group struct {
	entries []entry
	at      cursor
}

// planner cuts entries into leaves: groups that are small or settled.
type planner struct {
	Order
	leafSize int
	tables   sync.Pool
}

// digitTable is a thread's count for each digit, and later the bucket of each.
type digitTable [1 << planDigitBits]uint32

func (p *planner) isLeaf(g group) bool { return len(g.entries) <= 2*p.leafSize }

// plan returns the leaves in order. Groups too large to be one thread's task are split by all.
func (p *planner) plan(root group, spare []entry, v varying, threads int) []group {
	large := max(len(root.entries)/(4*threads), 4*minShare)
	var tasks []group
	var visit func(g group, v varying)
	visit = func(g group, v varying) {
		for _, piece := range p.split(g, spare, v, min(threads, len(g.entries)/minShare)) {
			if len(piece.entries) > large && piece.at.side != settled {
				visit(piece, noBits)
			} else {
				tasks = append(tasks, piece)
			}
		}
	}
	if len(root.entries) <= large {
		return p.appendLeaves(nil, root, spare)
	}
	visit(root, v)

	leaves := make([][]group, len(tasks))
	var taken atomic.Int64
	inParallel(spare, threads, func(_ int, own []entry) {
		for i := taken.Add(1) - 1; i < int64(len(tasks)); i = taken.Add(1) - 1 {
			leaves[i] = p.appendLeaves(nil, tasks[i], own)
		}
	})
	return slices.Concat(leaves...)
}

func (p *planner) appendLeaves(leaves []group, g group, spare []entry) []group {
	if p.isLeaf(g) || g.at.side == settled {
		return append(leaves, g)
	}
	for _, piece := range p.split(g, spare, noBits, 1) {
		leaves = p.appendLeaves(leaves, piece, spare)
	}
	return leaves
}

// split makes one radix pass over a group. v is its varying bits, or noBits if they are not known.
func (p *planner) split(g group, spare []entry, v varying, threads int) []group {
	if v == noBits {
		varyings := make([]varying, threads)
		inParallel(g.entries, threads, func(thread int, share []entry) { varyings[thread] = varyingIn(share) })
		for _, w := range varyings {
			v = v.join(w)
		}
	}
	if v.mask() == 0 {
		if g.at, v = p.descend(g.entries, p.after(g.at, g.entries[0].prefix), threads); g.at.side == settled {
			return p.cutSettled(g)
		}
	}
	digitMask := topBits(v.mask(), min(planDigitBits, bits.Len(uint(len(g.entries)))-2))
	digitCount := 1 << bits.OnesCount64(digitMask)
	tables := make([]*digitTable, threads)
	inParallel(g.entries, threads, func(thread int, share []entry) {
		table, ok := p.tables.Get().(*digitTable)
		if !ok {
			table = new(digitTable)
		}
		clear(table[:digitCount])
		eachChunk(share, digitMask, func(_ []entry, digits []uint16) {
			for _, digit := range digits {
				table[digit]++
			}
		})
		tables[thread] = table
	})
	pieces, cells := p.assignBuckets(g, tables, digitCount)
	scatter(g.entries, spare, cells, digitMask, tables[0])
	for _, table := range tables {
		p.tables.Put(table)
	}
	return pieces
}

// assignBuckets joins neighbouring digits into buckets of about a leaf's size, which evens out skew.
// It leaves each digit's bucket in tables[0], and returns each thread's share of each bucket.
func (p *planner) assignBuckets(g group, tables []*digitTable, digitCount int) (pieces []group, cells [][]cell) {
	target := uint32(max(min(p.leafSize, len(g.entries)/2), len(g.entries)/maxBuckets))
	cells = make([][]cell, len(tables))
	shares := make([]uint32, len(tables))
	var start, size uint32
	finish := func() {
		pieces = append(pieces, group{g.entries[start : start+size], g.at})
		for thread, share := range shares {
			cells[thread] = append(cells[thread], cell{start: start, next: start})
			start += share
		}
		clear(shares)
		size = 0
	}
	for digit := range digitCount {
		var count uint32
		for _, table := range tables {
			count += table[digit]
		}
		if count == 0 {
			continue
		}
		if size > 0 && size+count > target {
			finish()
		}
		for thread, table := range tables {
			shares[thread] += table[digit]
		}
		size += count
		tables[0][digit] = uint32(len(pieces))
	}
	finish()
	return pieces, cells
}

// cutSettled cuts a group of equal records into leaves, so that threads can share the gathering.
func (p *planner) cutSettled(g group) (pieces []group) {
	if p.Tie == FirstOnly {
		g.entries = g.entries[:1]
	}
	for piece := range slices.Chunk(g.entries, p.leafSize) {
		pieces = append(pieces, group{entries: piece, at: g.at})
	}
	return pieces
}

func eachChunk(entries []entry, digitMask uint64, use func(chunk []entry, digits []uint16)) {
	digits := make([]uint16, digitChunk)
	for chunk := range slices.Chunk(entries, digitChunk) {
		extractDigits(digits, chunk, digitMask)
		use(chunk, digits[:len(chunk)])
	}
}

// inParallel gives each thread a consecutive share of entries.
func inParallel(entries []entry, threads int, work func(thread int, share []entry)) {
	OnThreads(threads, func(thread int) {
		work(thread, entries[len(entries)*thread/threads:len(entries)*(thread+1)/threads])
	})
}

// OnThreads runs work on each thread, and passes a fault on a mapped file to the caller's own Guard.
func OnThreads(threads int, work func(thread int)) {
	if threads == 1 {
		work(0)
		return
	}
	var running sync.WaitGroup
	var faulted atomic.Bool
	guarded := func(thread int) {
		if memory.Guard(func() error { work(thread); return nil }) != nil {
			faulted.Store(true)
		}
	}
	for thread := range threads {
		running.Go(func() { guarded(thread) })
	}
	running.Wait()
	if faulted.Load() {
		panic(fault{})
	}
}

// fault looks to memory.Guard like the runtime's own report of a bad address.
type fault struct{}

func (fault) Addr() uintptr { return 0 }
