// Package window reads event times and places them in windows. A time is in milliseconds since 1970.
package window

import (
	"math"
	"time"
)

const (
	day  = 24 * 60 * 60 * 1000
	week = 7 * day

	firstMonday = 4 * day
)

// period is a stretch of time in which a zone keeps one offset.
type period struct {
	start, end, offset int64
	before             int64 // the offset before start
}

// zone remembers the period last asked for, so it is not safe for concurrent use.
type zone struct {
	location *time.Location
	last     period
}

func (z *zone) at(t int64) period {
	if t >= z.last.start && t < z.last.end {
		return z.last
	}
	offset := func(t int64) int64 {
		_, seconds := time.UnixMilli(t).In(z.location).Zone()
		return int64(seconds) * 1000
	}
	p := period{start: math.MinInt64 / 2, end: math.MaxInt64 / 2, offset: offset(t), before: offset(t)}
	start, end := time.UnixMilli(t).In(z.location).ZoneBounds()
	if !start.IsZero() {
		p.start, p.before = start.UnixMilli(), offset(start.UnixMilli()-1)
	}
	if !end.IsZero() {
		if p.end = end.UnixMilli(); p.end <= t { // where a zone follows a rule, package time ends a leap year a day early
			p.end += day
		}
	}
	z.last = p
	return p
}

// grid is the instants at which a zone's clocks read a multiple of step. If the clocks jump over such
// a reading, the jump stands for it. If they repeat it, it counts again only where they repeat a whole step.
type grid struct {
	zone
	step, origin int64
}

func newGrid(step int64, location *time.Location) grid {
	g := grid{zone: zone{location: location}, step: step}
	if step%week == 0 {
		g.origin = firstMonday
	}
	return g
}

func floorTo(t, step int64) int64 { return t - (t%step+step)%step }

// down returns the last instant up to t at which clocks with the given offset read a multiple.
func (g *grid) down(t, offset int64) int64 {
	return floorTo(t+offset-g.origin, g.step) + g.origin - offset
}

// firstReading returns the first instant of a period whose reading can count.
func (g *grid) firstReading(p period) int64 {
	if repeated := p.before - p.offset; repeated > 0 && repeated < g.step {
		return p.start + repeated
	}
	return p.start
}

// jumps reports whether the period begins with a jump over a multiple.
func (g *grid) jumps(p period) bool { return g.down(p.start-1, p.offset)+p.offset >= p.start+p.before }

// floor returns the last instant of the grid up to t.
func (g *grid) floor(t int64) int64 {
	for {
		p := g.at(t)
		if mark := g.down(t, p.offset); mark >= g.firstReading(p) {
			return mark
		}
		if g.jumps(p) {
			return p.start
		}
		t = p.start - 1
	}
}

// advance returns the nth instant of the grid after t.
func (g *grid) advance(t, n int64) int64 {
	for p := g.at(t); ; {
		first := g.down(max(t, g.firstReading(p)-1), p.offset) + g.step
		inPeriod := max(0, floorTo(p.end-1-first, g.step)/g.step+1)
		if n <= inPeriod {
			return first + (n-1)*g.step
		}
		n, t = n-inPeriod, p.end
		if p = g.at(t); g.floor(t) == t {
			if n--; n == 0 {
				return t
			}
		}
	}
}
