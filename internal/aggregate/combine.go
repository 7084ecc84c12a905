package aggregate

import (
	"bytes"
	"cmp"
)

// Combiner merges portable states that are whole and in memory, with no table and no sorting.
type Combiner struct {
	plan         *Plan
	Output       Output
	writer       Writer
	out          []byte
	state        State
	older, newer Decoder
	a, b         Item // the next of each
}

// NewCombiner returns a combiner that writes to output.
func NewCombiner(plan *Plan, output Output) *Combiner {
	c := &Combiner{plan: plan, Output: output, state: NewLoneState(plan)}
	c.writer = output.NewWriter(&c.out)
	return c
}

// Write passes on the merge of two states of a key, either of which may be empty. Keys must come in order.
func (c *Combiner) Write(key, older, newer []byte) error {
	defer c.state.Clear(c.plan)
	c.older, c.newer = Decoder{Rest: older}, Decoder{Rest: newer}
	for i, src := range [...]*Decoder{&c.older, &c.newer} {
		c.plan.MergeHead(c.state, src, uint64(i+1))
		if err := c.tally(*src); err != nil {
			return err
		}
	}
	c.writer.Begin(key, c.state)
	a, b := &c.a, &c.b
	c.next(a, &c.older)
	c.next(b, &c.newer)
	for a.List < maxLists || b.List < maxLists {
		switch order := cmp.Or(cmp.Compare(a.List, b.List), bytes.Compare(a.Value, b.Value)); {
		case order < 0, a.List == b.List && c.plan.Lists[a.List].InputOrder:
			c.writer.Item(a)
			c.next(a, &c.older)
		case order > 0:
			c.writer.Item(b)
			c.next(b, &c.newer)
		default:
			b.Count += a.Count
			c.next(a, &c.older)
		}
	}
	c.writer.End()
	return c.Output.PassOn(&c.out, StageSize)
}

// tally counts the numbers among some items.
func (c *Combiner) tally(items Decoder) error {
	for next := &c.a; len(items.Rest) > 0; {
		next.Decode(c.plan, &items)
		if items.Err == nil && c.plan.Lists[next.List].Numbers {
			*c.state.Word(c.plan.Lists[next.List].Tally) += next.Count
		}
	}
	return items.Err
}

// next reads an item or, at the end, one past every list.
func (c *Combiner) next(into *Item, src *Decoder) {
	into.List = maxLists
	if len(src.Rest) > 0 {
		into.Decode(c.plan, src)
	}
}

// Flush hands on what has been written.
func (c *Combiner) Flush() error { return c.Output.PassOn(&c.out, 0) }

// Cut passes a state to use, in pieces of a bounded size.
func (c *Combiner) Cut(state []byte, use func(piece []byte) error) error {
	if len(state) > pieceSize {
		src := Decoder{Rest: state}
		c.plan.MergeHead(c.state, &src, 1)
		c.state.Clear(c.plan)
		for next := new(Item); len(src.Rest) > 0; next.Decode(c.plan, &src) {
			if size := len(state) - len(src.Rest); size >= pieceSize {
				if err := use(state[:size]); err != nil {
					return err
				}
				state = state[size:]
			}
		}
	}
	if len(state) == 0 {
		return nil
	}
	return use(state)
}
