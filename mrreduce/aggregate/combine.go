package aggregate

import (
	"bytes"
	"cmp"
)

// Combiner merges portable states that are whole and in memory, with no table and no sorting.
type Combiner struct {
	*folder
	output       Output
	older, newer decoder
	a, b         item // the next of each
}

// NewCombiner returns a combiner that writes to output.
func NewCombiner(plan *Plan, output Output) *Combiner {
	return &Combiner{folder: newFolder(plan, output), output: output}
}

// Write passes on the merge of two states of a key, either of which may be empty. Keys must come in order.
func (c *Combiner) Write(key, older, newer []byte) error {
	defer c.clear()
	c.older, c.newer = decoder{rest: older}, decoder{rest: newer}
	for i, src := range [...]*decoder{&c.older, &c.newer} {
		c.plan.mergeHead(c.state, src, uint64(i+1))
		if c.tally(*src) {
			return ErrDamaged
		}
	}
	c.writer.begin(key, c.state)
	a, b := &c.a, &c.b
	c.next(a, &c.older)
	c.next(b, &c.newer)
	for a.lane < maxLanes || b.lane < maxLanes {
		switch order := cmp.Or(cmp.Compare(a.lane, b.lane), bytes.Compare(a.value, b.value)); {
		case order < 0, a.lane == b.lane && c.plan.lanes[a.lane].kind == collectLane:
			c.writer.item(a)
			c.next(a, &c.older)
		case order > 0:
			c.writer.item(b)
			c.next(b, &c.newer)
		default:
			b.count += a.count
			c.next(a, &c.older)
		}
	}
	c.writer.end()
	return c.writeTo(c.output, stageSize)
}

// tally counts the numbers among some items.
func (c *Combiner) tally(items decoder) (damaged bool) {
	for next := &c.a; len(items.rest) > 0; {
		next.decode(c.plan, &items)
		if !items.bad && c.plan.lanes[next.lane].kind == numberLane {
			*c.state.word(c.plan.lanes[next.lane].tally) += next.count
		}
	}
	return items.bad
}

// next reads an item or, at the end, one past every lane.
func (c *Combiner) next(into *item, src *decoder) {
	into.lane = maxLanes
	if len(src.rest) > 0 {
		into.decode(c.plan, src)
	}
}

// Flush hands on what has been written.
func (c *Combiner) Flush() error { return c.writeTo(c.output, 0) }
