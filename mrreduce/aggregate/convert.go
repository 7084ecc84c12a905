package aggregate

import "slices"

// Converter rewrites the portable states of one plan for another with the same keys. Cells and lanes that
// the old plan lacks start empty.
type Converter struct {
	from, to *Plan
	cells    []cell // for each of to's, the same one of from's, or nil
	lanes    []int  // for each of to's, the same one of from's, or -1

	state, empty cellView
	out          []byte
}

// NewConverter returns a converter for one thread.
func NewConverter(from, to *Plan) *Converter {
	c := &Converter{from: from, to: to, state: newLoneState(from), empty: newLoneState(to)}
	oldIDs := from.cellIDs()
	for _, id := range to.cellIDs() {
		var same cell
		if i := slices.Index(oldIDs, id); i >= 0 {
			same = from.cells[i]
		}
		c.cells = append(c.cells, same)
	}
	for _, l := range to.lanes {
		c.lanes = append(c.lanes, slices.IndexFunc(from.lanes, func(old lane) bool {
			return old.kind == l.kind && from.laneField(old) == to.laneField(l)
		}))
	}
	return c
}

// cellIDs names the plan's cells, in order.
func (p *Plan) cellIDs() (ids []cellID) {
	for id := range p.offsets {
		ids = append(ids, id)
	}
	slices.SortFunc(ids, func(a, b cellID) int { return p.offsets[a] - p.offsets[b] })
	return ids
}

func (p *Plan) laneField(l lane) string {
	if l.kind == numberLane {
		return p.NumberFields[l.input]
	}
	return p.TextFields[l.input]
}

// Convert returns a piece in the new plan, valid until the next call. It may be empty. Its items are in
// order, but lanes may have changed places, so they need not follow those of the piece before.
func (c *Converter) Convert(piece []byte) ([]byte, error) {
	src := decoder{rest: piece}
	c.out = c.out[:0]
	c.from.mergeHead(c.state, &src, 1)
	if len(src.rest) < len(piece) {
		c.out = append(c.out, headTag)
		for i, old := range c.cells {
			if old != nil {
				c.out = old.encode(c.out, c.state, true)
			} else {
				c.out = c.to.cells[i].encode(c.out, c.empty, true)
			}
		}
		c.state.clear(c.from)
	}
	for lane, old := range c.lanes {
		var next item
		for items := src; len(items.rest) > 0; src.bad = items.bad {
			next.decode(c.from, &items)
			if next.lane == old && !items.bad {
				next.lane = lane
				c.out = next.append(c.out)
			}
		}
	}
	if src.bad {
		return nil, ErrDamaged
	}
	return c.out, nil
}
