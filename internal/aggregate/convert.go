package aggregate

import "slices"

// Converter rewrites the portable states of one plan for another with the same keys. Cells and lists that
// the old plan lacks start empty.
type Converter struct {
	from, to *Plan
	cells    []cell // for each of to's, the same one of from's, or nil
	lists    []int  // for each of to's, the same one of from's, or -1

	state, empty State
	out          []byte
}

// NewConverter returns a converter for one thread.
func NewConverter(from, to *Plan) *Converter {
	c := &Converter{from: from, to: to, state: NewLoneState(from), empty: NewLoneState(to)}
	oldIDs := from.cellIDs()
	for _, id := range to.cellIDs() {
		var same cell
		if i := slices.Index(oldIDs, id); i >= 0 {
			same = from.cells[i]
		}
		c.cells = append(c.cells, same)
	}
	for _, l := range to.Lists {
		c.lists = append(c.lists, slices.IndexFunc(from.Lists, func(old ValueList) bool {
			return old.listKind == l.listKind && from.listField(old) == to.listField(l)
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

func (p *Plan) listField(l ValueList) string {
	if l.Numbers {
		return p.NumberFields[l.Input]
	}
	return p.TextFields[l.Input]
}

// Convert returns a piece in the new plan, valid until the next call. It may be empty. Its items are in
// order, but lists may have changed places, so they need not follow those of the piece before.
func (c *Converter) Convert(piece []byte) ([]byte, error) {
	src := Decoder{Rest: piece}
	c.out = c.out[:0]
	c.from.MergeHead(c.state, &src, 1)
	if len(src.Rest) < len(piece) {
		c.out = append(c.out, HeadTag)
		for i, old := range c.cells {
			if old != nil {
				c.out = old.encode(c.out, c.state, true)
			} else {
				c.out = c.to.cells[i].encode(c.out, c.empty, true)
			}
		}
		c.state.Clear(c.from)
	}
	for list, old := range c.lists {
		var next Item
		for items := src; len(items.Rest) > 0; src.Err = items.Err {
			next.Decode(c.from, &items)
			if next.List == old && items.Err == nil {
				next.List = list
				c.out = next.Append(c.out)
			}
		}
	}
	if src.Err != nil {
		return nil, src.Err
	}
	return c.out, nil
}
