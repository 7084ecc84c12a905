package live

// EventTimes is what some records say of how far event time has come. The zero value has seen none.
type EventTimes struct {
	count            int // up to 2
	newest, runnerUp int64
	newestIsLast     bool // no record has followed it
}

// Note takes the time of the next record.
func (e *EventTimes) Note(t int64) {
	switch {
	case e.count == 0 || t >= e.newest:
		e.newest, e.runnerUp, e.newestIsLast = t, e.newest, true
	case e.count == 1 || t > e.runnerUp:
		e.runnerUp, e.newestIsLast = t, false
	default:
		e.newestIsLast = false
	}
	e.count = min(e.count+1, 2)
}

// Follow takes the records that come next.
func (e *EventTimes) Follow(later EventTimes) {
	if later.count > 1 {
		e.Note(later.runnerUp)
	}
	if later.count > 0 {
		e.Note(later.newest)
		e.newestIsLast = e.newestIsLast && later.newestIsLast
	}
}

// observe moves event time on for a tick's records.
//
// One record that is far ahead of all others may be a stray, or the first after a pause. It is a stray if the others
// go on where they were, in this tick or in the next that has any. In the second case it has closed windows already,
// and those that had no row are then opened again.
func (m *marks) observe(events EventTimes, far int64, o *Options) {
	if events.count == 0 {
		return
	}
	if before := m.BeforeJump; before != nil && events.newest >= *before {
		if othersGoOn := events.newest < m.Newest-far; othersGoOn && o.Idle == nil {
			m.Newest = *before
			m.reopenAfter(events.newest)
		}
		m.BeforeJump = nil
	}
	others := m.Newest
	if events.count > 1 {
		others = max(others, events.runnerUp)
	}
	switch jumps := events.newest > others+far; {
	case jumps && !events.newestIsLast:
		m.Newest = others
	case jumps:
		m.Newest, m.BeforeJump = events.newest, &others
	default:
		m.Newest = max(m.Newest, events.newest)
	}
}
