package mrjoin

import (
	"math/bits"
	"slices"

	"mrtools/internal/memory"
)

// probeGroup is how many rows are looked up at once. A group takes three steps: its buckets are found, they are narrowed,
// and its lines are written. Each step starts to fetch what the next needs, which arrives while other groups take theirs.
const probeGroup = 32

// fetchedMatches is how many slots of a bucket have their rows fetched ahead.
const fetchedMatches = 16

// nearTable is the size of rows that stay in a core's cache beside the blocks that stream past them.
const nearTable = 128 * memory.KiB

// probe walks rows of LEFT past a table. It can stop in the middle of a row, since one row may match
// more than fits in memory.
type probe struct {
	rows     []row
	at       int
	found    bool                   // the row at hand has had a match
	buckets  [4 * probeGroup]bucket // a ring
	prepared int                    // the end of the group at hand

	places [probeGroup * fetchedMatches]uint32 // to fetch, in words of the region
	units  [probeGroup * fetchedMatches]uint32 // of the rows there
}

// bucket is a range of a table's slots.
type bucket struct{ from, to uint32 }

// narrow cuts a small bucket down to the slots from the first with a hash to the last. It looks at a fixed number
// of them, and so takes no branch that could be mispredicted. Those of later buckets have other hashes.
func (b *bucket) narrow(slots []slot, hash uint32) {
	const width = 8
	if b.to-b.from > width || int(b.from)+width > len(slots) {
		return
	}
	s := (*[width]slot)(slots[b.from:])
	has := func(i int) (bit uint8) {
		if s[i].hash == hash {
			bit = 1
		}
		return bit << i
	}
	found := has(0) | has(1) | has(2) | has(3) | has(4) | has(5) | has(6) | has(7)
	end := uint32(bits.Len8(found))
	b.from, b.to = b.from+min(uint32(bits.TrailingZeros8(found)), end), b.from+end
}

func (p *probe) start(rows []row) { p.rows, p.at, p.found, p.prepared = rows, 0, false, 0 }

func (p *probe) done() bool { return p.at == len(p.rows) }

// group returns some rows, and the room for their buckets.
func (p *probe) group(first int) ([]row, []bucket) {
	rows := p.rows[min(first, len(p.rows)):min(first+probeGroup, len(p.rows))]
	return rows, p.buckets[first%len(p.buckets):][:len(rows)]
}

// lookAhead is called at the start of each group. It takes the next two a step further.
func (j *join) lookAhead(p *probe, t *table) {
	if p.at == 0 {
		p.findBuckets(0, t)
		p.findBuckets(probeGroup, t)
		j.narrowBuckets(p, 0, t)
	}
	p.findBuckets(p.at+2*probeGroup, t)
	j.narrowBuckets(p, p.at+probeGroup, t)
	p.prepared += probeGroup
}

// findBuckets starts to fetch the slots of a group.
func (p *probe) findBuckets(first int, t *table) {
	group, buckets := p.group(first)
	for i := range group {
		bounds := t.bounds[uint64(group[i].hash)>>(t.shift&63):][:2]
		buckets[i].from = bounds[0]
		buckets[i].to = bounds[1]
		p.places[i] = bounds[0]
	}
	if words := memory.View[uint64](t.region); t.end > nearTable {
		memory.Prefetch(words, p.places[:len(group)], t.end/8)
		memory.Prefetch(words, p.places[:len(group)], t.end/8+7)
	}
}

// narrowBuckets starts to fetch the rows that may match those of a group.
func (j *join) narrowBuckets(p *probe, first int, t *table) {
	group, buckets := p.group(first)
	places, slots := &p.places, t.slots
	words, far := memory.View[uint64](t.region), t.end > nearTable
	n := 0
	for i := range buckets {
		b, hash := &buckets[i], group[i].hash
		// Else the table has no missing key that could match: see dropUseless.
		if j.keepsRight && int(group[i].keyLen) <= j.missing.longestKey && !j.canMatch(group[i].key()) {
			b.to = b.from
			continue
		}
		if !far {
			continue
		}
		b.narrow(slots, hash)
		for _, s := range slots[b.from:min(b.to, b.from+fetchedMatches)] {
			p.units[n%len(places)], places[n%len(places)] = s.unit, s.unit/2
			if s.hash == hash {
				n++
			}
		}
	}
	// An average row, and what put reads beyond it.
	for offset, last := 0, min(t.end/8/(t.count+1)+2, 24); n > 0 && offset < last+8; offset += 8 {
		memory.Prefetch(words, places[:n], min(offset, last))
	}
	if t.mapped {
		t.fetchTexts(p.units[:n])
	}
}

// fetchTexts starts to fetch the rows that are in a mapped file.
func (t *table) fetchTexts(units []uint32) {
	var spans [probeGroup]memory.Span
	for from := 0; from < len(units); from += len(spans) {
		n := 0
		for _, unit := range units[from:min(from+len(spans), len(units))] {
			if span, ok := t.span(unit); ok {
				spans[n] = span
				n++
			}
		}
		memory.PrefetchSpans(&spans[0], n, 8)
	}
}

// appendMatches appends the lines for the row at hand, until out is past limit. If it gets through them
// it moves on to the next row, and reports whether this one had any match.
func (j *join) appendMatches(out []byte, limit int, p *probe, t *table) (more []byte, finished, found bool) {
	if p.at == p.prepared {
		j.lookAhead(p, t)
	}
	left, b := &p.rows[p.at], &p.buckets[p.at%len(p.buckets)]
	found = p.found
	for i, s := range t.slots[b.from:b.to] {
		if s.hash != left.hash {
			continue
		}
		right := t.row(s.unit)
		if !sameKey(left, &right) {
			continue
		}
		if j.filters {
			found = true
			break
		}
		if found && len(out) > limit {
			p.found, b.from = true, b.from+uint32(i)
			return out, false, true
		}
		found = true
		if j.keepsRight {
			t.markMatched(s.unit)
		}
		end := len(out) + len(left.text) + len(right.rest()) + 1
		at := len(out)
		out = slices.Grow(out, end-at+memory.Padding)[:end]
		put(out, put(out, at, left.text), right.rest())
		out[end-1] = '\n'
	}
	p.found = false
	p.at++
	return out, true, found
}

// appendAlone appends a row of LEFT by itself if the kind of join asks for that, now that it is known
// whether it has a match.
func (j *join) appendAlone(out []byte, left *row, found bool) []byte {
	if found && j.Kind == Semi || !found && j.keepsLeft {
		return j.appendPair(out, left, j.rightFill)
	}
	return out
}
