package window

import (
	"math"
	"slices"
	"sort"
	"time"
)

// UnknownZone prints and aligns times as UTC does, but a parser refuses to read local times in it.
var UnknownZone = time.FixedZone("UTC", 0)

// period is a stretch of time in which a zone keeps one offset.
type period struct {
	start, end, offset int64
	before             int64 // the offset before start
	name               string
}

// zone remembers the periods that it was asked for, so it is not safe for concurrent use.
type zone struct {
	location *time.Location
	last     *period
	known    []*period // in order
}

func (z *zone) at(t int64) *period {
	if p := z.last; p == nil || t < p.start || t >= p.end {
		z.last = z.search(t)
	}
	return z.last
}

func (z *zone) search(t int64) *period {
	i := sort.Search(len(z.known), func(i int) bool { return z.known[i].end > t })
	if i == len(z.known) || t < z.known[i].start {
		z.known = slices.Insert(z.known, i, z.lookUp(t))
	}
	return z.known[i]
}

func (z *zone) lookUp(t int64) *period {
	local := time.UnixMilli(t).In(z.location)
	name, seconds := local.Zone()
	p := &period{start: math.MinInt64 / 2, end: math.MaxInt64 / 2, offset: int64(seconds) * 1000, name: name}
	start, end := local.ZoneBounds()
	if !start.IsZero() {
		p.start = start.UnixMilli()
		_, seconds = start.Add(-time.Millisecond).Zone()
	}
	p.before = int64(seconds) * 1000
	if !end.IsZero() {
		if p.end = end.UnixMilli(); p.end <= t { // where a zone follows a rule, package time ends a leap year a day early
			p.end += day
		}
	}
	return p
}

// instant returns when the zone's clocks show a reading: the first time, if they show it twice, and as
// if they had not yet changed, if they skip it.
func (z *zone) instant(reading int64) int64 {
	p := z.at(reading - day)
	for reading-p.offset >= p.end {
		next := z.at(p.end)
		if reading-next.offset < p.end {
			break
		}
		p = next
	}
	return reading - p.offset
}

// offsetOf returns what a name such as CEST meant in the zone at a reading, or in the seasons around it.
func (z *zone) offsetOf(name []byte, reading int64) (offset int64, ok bool) {
	t := z.instant(reading)
	for _, months := range [...]int64{0, 3, -3, 6, -6} {
		if p := z.at(t + months*30*day); p.name == string(name) {
			return p.offset, true
		}
	}
	return 0, false
}
