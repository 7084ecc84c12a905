package mrjoin

import "runtime"

// probeGroup is how many rows are looked up at once. Each step touches memory for all of them before
// the next step needs it, so their cache misses overlap.
const probeGroup = 64

// probe walks rows of LEFT past a table. It can stop in the middle of a row, since one row may match
// more than fits in memory.
type probe struct {
	rows     []row
	at       int
	found    bool // the row at hand has had a match
	buckets  [probeGroup]struct{ from, to uint32 }
	prepared int // the end of the rows that have their buckets
}

func (p *probe) start(rows []row) { p.rows, p.at, p.found, p.prepared = rows, 0, false, 0 }

func (p *probe) done() bool { return p.at == len(p.rows) }

func (j *join) lookUp(p *probe, t *table) {
	group := p.rows[p.at:min(p.at+probeGroup, len(p.rows))]
	p.prepared += len(group)
	buckets := p.buckets[:len(group)]
	for i := range group {
		bounds := t.bounds[uint64(group[i].hash)>>(t.shift&63):][:2]
		buckets[i].from, buckets[i].to = bounds[0], bounds[1]
	}
	var touched uint32
	for i := range buckets {
		touched += t.slots[buckets[i].from].hash
	}
	for i := range buckets {
		b := &buckets[i]
		if !j.canMatch(group[i].key()) {
			b.from = b.to
		}
		for b.from < b.to && t.slots[b.from].hash != group[i].hash {
			b.from++
		}
	}
	last := uint32(len(t.words) - 1)
	for _, b := range buckets {
		for _, s := range t.slots[b.from:min(b.to, b.from+8)] {
			touched += t.words[s.unit] + t.words[min(s.unit+16, last)]
		}
	}
	runtime.KeepAlive(touched)
}

// appendMatches appends the lines for the row at hand, until out is past limit. If it gets through them
// it moves on to the next row, and reports whether this one had any match.
func (j *join) appendMatches(out []byte, limit int, p *probe, t *table) (more []byte, finished, found bool) {
	if p.at == p.prepared {
		j.lookUp(p, t)
	}
	left, b := &p.rows[p.at], &p.buckets[p.at%probeGroup]
	for ; b.from < b.to; b.from++ {
		s := t.slots[b.from]
		if s.hash != left.hash {
			continue
		}
		right := t.row(s.unit)
		if string(right.key()) != string(left.key()) {
			continue
		}
		if j.filters {
			p.found = true
			break
		}
		if p.found && len(out) > limit {
			return out, false, true
		}
		if p.found = true; j.keepsRight {
			t.markMatched(s.unit)
		}
		out = j.appendPair(out, left, right.rest())
	}
	found, p.found = p.found, false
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
