package mrjoin

import (
	"math/bits"
	"sync/atomic"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
)

// Large tables are first cut into sections by the top bits of the hash, so that each is sorted within a core's cache.
const (
	sectionBits = 8
	sections    = 1 << sectionBits
	cachedSlots = 1 << 16
)

// index groups the slots by hash with a counting sort. The rows of a key become neighbours, still in order, with no
// chain to follow.
func (t *table) index(threads int) {
	added, bucketBits := t.added(), bits.Len(uint(t.count))
	if t.count > cachedSlots { // bounds that miss the cache cost more than longer buckets
		bucketBits -= 2
	} else if t.count <= cachedSlots/4 && t.end+8*t.count*(2+4)+indexSlack <= len(t.region) { // most rows get a bucket each
		bucketBits += 2
	}
	t.shift = uint(32 - bucketBits)
	t.slots = memory.View[slot](t.region[t.end:])[:t.count]
	t.bounds = t.words[t.end/unitSize+2*t.count:][:1<<bucketBits+1]
	t.bounds[1<<bucketBits] = uint32(t.count)
	if t.count <= cachedSlots {
		t.sortSlots(added, 0, 0, 1<<bucketBits)
		return
	}
	threads = min(threads, t.count/cachedSlots)
	starts := t.cutSections(threads)
	var taken atomic.Int32
	extsort.OnThreads(threads, func(int) {
		var scratch []slot
		for i := taken.Add(1) - 1; i < sections; i = taken.Add(1) - 1 {
			section, source := t.slots[starts[i]:starts[i+1]], added
			if len(section) <= t.count/64 { // a hot key's section is not worth a copy
				scratch = append(scratch[:0], section...)
				source = scratch
			}
			t.sortSlots(source, starts[i], uint32(i)<<(bucketBits-sectionBits), 1<<(bucketBits-sectionBits))
		}
	})
}

// cutSections copies the added slots into their sections, and returns where each starts.
func (t *table) cutSections(threads int) (starts [sections + 1]uint32) {
	added, places := t.added(), make([][sections]uint32, threads)
	share := func(thread int) []slot { return added[len(added)*thread/threads : len(added)*(thread+1)/threads] }
	extsort.OnThreads(threads, func(thread int) {
		counts := &places[thread]
		for _, s := range share(thread) {
			counts[s.hash>>(32-sectionBits)]++
		}
	})
	var end uint32
	for section := range sections {
		for thread := range places {
			places[thread][section], end = end, end+places[thread][section]
		}
		starts[section+1] = end
	}
	extsort.OnThreads(threads, func(thread int) {
		next, slots := &places[thread], t.slots
		for _, s := range share(thread) {
			place := &next[s.hash>>(32-sectionBits)]
			slots[*place] = s
			*place++
		}
	})
	return starts
}

// sortSlots fills count buckets from the first, whose slots begin at start, with those of source that belong there.
func (t *table) sortSlots(source []slot, start, first, count uint32) {
	bounds, slots, shift := t.bounds[first:][:count], t.slots, t.shift&63
	clear(bounds)
	for _, s := range source {
		if bucket := uint32(uint64(s.hash)>>shift) - first; bucket < count {
			bounds[bucket]++
		}
	}
	for bucket, size := range bounds {
		start += size
		bounds[bucket] = start
	}
	for _, s := range source { // the last row comes first, and takes its bucket's last place
		if bucket := uint32(uint64(s.hash)>>shift) - first; bucket < count {
			bounds[bucket]--
			slots[bounds[bucket]] = s
		}
	}
}
