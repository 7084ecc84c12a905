package extsort

import "math/bits"

// scatterer moves a group's entries to their buckets, stably and nearly in place: fresh memory for a second
// copy would cost more than the pass itself.
//
// The result is cut into blocks. A thread fills each in whichever block is free: one of its spare ones, and
// then those that it has read. At the end the blocks are moved to their places.
type scatterer struct {
	entries, spare []entry
	shift          int      // a block has 1<<shift entries
	whole          uint32   // the entries' whole blocks; those of spare are numbered from there on
	sources        []uint32 // where each block of the result is
}

// cell is one thread's share of a bucket.
type cell struct {
	start, next uint32 // in the result
	number      uint32 // of the block that is being filled
	block       []entry
}

const (
	spareShare   = 4 // there is a spare entry for so many, though few are touched
	maxBlockBits = 6
)

// scatter is given each thread's cells, whose starts are those of the shares that inParallel makes.
func scatter(entries, spare []entry, cells [][]cell, digitMask uint64, bucketOf *digitTable) {
	// A cell may leave its first block and its last one partly empty, and a share may start within a block.
	threads, spareBlocks := len(cells), 2*len(cells[0])+1
	s := scatterer{entries: entries, spare: spare}
	if len(s.spare) < threads*spareBlocks {
		s.spare = make([]entry, threads*spareBlocks)
	}
	s.shift = min(bits.Len(uint(len(s.spare)/(threads*spareBlocks)))-1, maxBlockBits)
	s.whole = uint32(len(s.entries) >> s.shift)
	s.sources = make([]uint32, s.whole)
	inParallel(s.entries, threads, func(thread int, share []entry) {
		free := freeBlocks{
			next: s.whole + uint32(thread*spareBlocks), spareEnd: s.whole + uint32((thread+1)*spareBlocks),
			firstRead: uint32((len(s.entries)*thread/threads + 1<<s.shift - 1) >> s.shift),
		}
		s.fill(cells[thread], share, free, digitMask, bucketOf)
	})
	for _, ofThread := range cells {
		s.joinEnds(ofThread)
	}
	s.arrange(threads)
}

func (s *scatterer) block(number uint32) []entry {
	if number < s.whole {
		return s.entries[number<<s.shift:][:1<<s.shift]
	}
	return s.spare[(number-s.whole)<<s.shift:][:1<<s.shift]
}

type freeBlocks struct{ next, spareEnd, firstRead uint32 }

func (s *scatterer) renew(c *cell, free *freeBlocks) {
	c.number, c.block = free.next, s.block(free.next)
	free.next++
	if free.next == free.spareEnd {
		free.next = free.firstRead
	}
}

func (s *scatterer) fill(cells []cell, share []entry, free freeBlocks, digitMask uint64, bucketOf *digitTable) {
	for i := range cells {
		s.renew(&cells[i], &free)
	}
	last := uint32(1)<<s.shift - 1
	eachChunk(share, digitMask, func(chunk []entry, digits []uint16) {
		for i, digit := range digits {
			c := &cells[bucketOf[digit]]
			at := c.next
			c.block[at&last], c.next = chunk[i], at+1
			if at&last == last {
				s.sources[at>>s.shift] = c.number
				s.renew(c, &free)
			}
		}
	})
}

// joinEnds copies what each cell has in its unfinished block to that of the cell that finished it.
func (s *scatterer) joinEnds(cells []cell) {
	for _, c := range cells {
		number := c.next >> s.shift
		first := number << s.shift
		target := s.entries[first:]
		if number < s.whole {
			target = s.block(s.sources[number])
		}
		from := max(c.start, first) - first
		copy(target[from:], c.block[from:c.next-first])
	}
}

// arrange moves the blocks to their places. Filling a vacant place vacates another, and so on up to a spare
// block. Such chains never meet, so threads can share them. The few blocks that are left form cycles.
func (s *scatterer) arrange(threads int) {
	taken := make([]bool, s.whole)
	for _, source := range s.sources {
		if source < s.whole {
			taken[source] = true
		}
	}
	OnThreads(threads, func(thread int) {
		for place := thread; place < len(taken); place += threads {
			if !taken[place] {
				s.pull(uint32(place))
			}
		}
	})
	for place := range s.whole {
		if s.sources[place] != place {
			copy(s.block(s.whole), s.block(place))
			s.pull(place)
		}
	}
}

// pull fills a vacant place, and those that this vacates. If a cycle leads back to it, what it held must be
// in the first spare block.
func (s *scatterer) pull(first uint32) {
	for place := first; place < s.whole; {
		source := s.sources[place]
		if source == first {
			source = s.whole
		}
		copy(s.block(place), s.block(source))
		s.sources[place], place = place, source
	}
}
