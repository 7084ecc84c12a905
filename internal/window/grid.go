package window

const (
	day  = 24 * 60 * 60 * 1000
	week = 7 * day

	firstMonday = 4 * day
)

// grid is a series of instants, at which windows or panes start.
type grid interface {
	// floor returns the last instant up to t.
	floor(t int64) int64
	// advance returns the nth instant after t.
	advance(t, n int64) int64
}

// clockGrid is the instants at which a zone's clocks read a multiple of step. If the clocks jump over such
// a reading, the jump stands for it. If they repeat it, it counts again only where they repeat a whole step.
type clockGrid struct {
	*zone
	step, origin int64
}

func floorTo(t, step int64) int64 { return t - (t%step+step)%step }

// down returns the last instant up to t at which clocks with the given offset read a multiple.
func (g *clockGrid) down(t, offset int64) int64 {
	return floorTo(t+offset-g.origin, g.step) + g.origin - offset
}

// firstReading returns the first instant of a period whose reading can count.
func (g *clockGrid) firstReading(p *period) int64 {
	if repeated := p.before - p.offset; repeated > 0 && repeated < g.step {
		return p.start + repeated
	}
	return p.start
}

// jumps reports whether the period begins with a jump over a multiple.
func (g *clockGrid) jumps(p *period) bool {
	return g.down(p.start-1, p.offset)+p.offset >= p.start+p.before
}

func (g *clockGrid) floor(t int64) int64 {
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

func (g *clockGrid) advance(t, n int64) int64 {
	for p := g.at(t); ; {
		first := g.down(max(t, g.firstReading(p)-1), p.offset) + g.step
		inPeriod := max(0, floorTo(p.end-1-first, g.step)/g.step+1)
		if n <= inPeriod {
			return first + (n-1)*g.step
		}
		n, t = n-inPeriod, p.end
		p = g.at(t)
		if g.floor(t) == t {
			n--
			if n == 0 {
				return t
			}
		}
	}
}

// monthGrid is the starts of every so many calendar months, counted from January 1970.
type monthGrid struct {
	*zone
	step int64
}

func (g *monthGrid) start(months int64) int64 {
	whole := floorTo(months, 12)
	return g.instant(daysFromDate(1970+whole/12, months-whole+1, 1) * day)
}

// index returns the month with which the step that holds t starts.
func (g *monthGrid) index(t int64) int64 {
	// No zone is a day away from UTC, so this is the month on its clocks, or the next.
	year, month, _ := dateFromDays(floorTo(t, day)/day + 1)
	months := (year-1970)*12 + month - 1
	if t < g.start(months) {
		months--
	}
	return floorTo(months, g.step)
}

func (g *monthGrid) floor(t int64) int64 { return g.start(g.index(t)) }

func (g *monthGrid) advance(t, n int64) int64 { return g.start(g.index(t) + n*g.step) }
