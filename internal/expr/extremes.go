package expr

import (
	"slices"

	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// checkExtreme checks min and max. Of numbers they make a number, and of times they pick one, as it was written.
func checkExtreme(c *call) (*value, error) {
	run, wins := least, less|equal
	if c.name == "max" {
		run, wins = greatest, greater|equal
	}
	if slices.ContainsFunc(c.args, func(v *value) bool { return v.kind == numberKind || v.isQuotient }) {
		return c.extremeOfNumbers(run)
	}
	picked := c.args[0]
	for _, arg := range c.args[1:] {
		a, b := c.tested(picked), c.tested(arg)
		other := newChoice(&branches{c.compareTimes(a, ^wins&anyOrder, b, false), arg, quoted(c.constantText(""))})
		picked = newChoice(&branches{c.compareTimes(a, wins, b, false), picked, other})
	}
	if slices.ContainsFunc(c.args, c.isTime) {
		picked.kind = timeKind
		return picked, nil
	}
	for _, arg := range c.args {
		if err := notQuoted(arg, "a number or a time"); err != nil {
			return nil, err
		}
	}
	v := newChoice(&branches{c.mayBeTime(c.args...), picked, c.calculateTops(run)})
	v.json, v.isExtreme = schema.Literal, true
	return v, nil
}

func (c *call) extremeOfNumbers(run func(*step)) (*value, error) {
	hasInstant := slices.ContainsFunc(c.args, func(v *value) bool { return v.isInstant })
	for i, arg := range c.args {
		if hasInstant {
			c.args[i] = c.besideInstant(arg)
		}
		if err := notQuoted(c.args[i], "a number"); err != nil {
			return nil, err
		}
	}
	v := c.calculateTops(run)
	v.isInstant = hasInstant
	return v, nil
}

// mayBeTime tests whether any of some values looks like a time.
func (p *Program) mayBeTime(values ...*value) *node {
	var args []*node
	for _, v := range values {
		args = append(args, p.tested(v))
	}
	return p.node(operation{name: "may be a time", form: testForm, run: func(s *step) {
		out := s.newTests()
		clear(out)
		for _, in := range s.in {
			data := in.texts.Data
			for i, span := range in.texts.Spans[:len(out)] {
				if mayBeTimeAt(data, span) && window.MayBeTime(in.texts.At(i)) {
					out[i] = 1
				}
			}
		}
	}}, args...)
}
