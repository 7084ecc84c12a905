package collect

import (
	"math/bits"

	"github.com/parquet-go/bitpack/unsafecast"

	"mrtools/internal/aggregate/arena"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// CountValuesOnce lets tables drop a value that a distinct count has had already. The states then do not tell how
// often each came, and so must not be written as partials. It must be called before any table is in use.
func (c *Collector) CountValuesOnce() { c.countsValuesOnce = true }

const leastSeenSize = 256 * memory.KiB

// seenShorts remembers the latest short for each hash, so that most repeats need not be kept. It gives up if it finds few.
type seenShorts struct {
	memory       arena.Arena
	slots        []short
	places       []uint32 // in words
	asked, found int
}

func (s *seenShorts) release() {
	s.memory.Release()
	*s = seenShorts{}
}

// dropRepeats returns the shorts that it does not remember. It grows with their number, up to a size in bytes.
func (s *seenShorts) dropRepeats(shorts []short, mostSize int) []short {
	const trial = 256 << 10
	if s.asked > trial && s.found < s.asked/16 || mostSize < leastSeenSize {
		return shorts
	}
	if size := max(leastSeenSize, 8*len(s.slots)*shortSize); s.asked-s.found >= 4*len(s.slots) && size <= mostSize {
		s.memory.Release()
		s.memory = arena.Arena{Limit: size, Huge: size >= memory.HugePage}
		s.memory.Allocate(size)
		s.slots = memory.View[short](s.memory.Bytes[:size])
		clear(s.slots) // a fresh page that is read first takes a second fault, which interrupts every core
	}
	places, shift := vector.Resize(&s.places, len(shorts)), bits.LeadingZeros64(uint64(len(s.slots)-1))
	for i, value := range shorts {
		places[i] = uint32(hashtable.HashWords(value.low, value.high)>>(shift&63)) * (shortSize / 8)
	}
	memory.Prefetch(unsafecast.Slice[uint64](s.slots), places, 0)
	kept := 0
	for i, value := range shorts {
		slot := &s.slots[places[i]/(shortSize/8)]
		differs := (slot.high ^ value.high) | (slot.low ^ value.low)
		*slot, shorts[kept] = value, value
		kept += int((differs | -differs) >> 63)
	}
	s.asked, s.found = s.asked+len(shorts), s.found+len(shorts)-kept
	return shorts[:kept]
}
