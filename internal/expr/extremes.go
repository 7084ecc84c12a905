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
	picked, isTime := c.args[0], c.mayBeTime(c.args[0])
	for _, arg := range c.args[1:] {
		a, b := c.tested(picked), c.tested(arg)
		other := newChoice(&branches{c.compareTimes(a, ^wins&anyOrder, b, false), arg, quoted(c.constantText(""))})
		picked, isTime = newChoice(&branches{c.compareTimes(a, wins, b, false), picked, other}), c.join(or, isTime, c.mayBeTime(arg))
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
	number := c.calculateTops(run)
	v := newChoice(&branches{isTime, picked, number})
	v.json, v.isExtreme, v.asNumber = schema.Literal, true, [2]*node{number.node, number.node}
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

func (p *Program) mayBeTime(v *value) *node {
	return p.node(operation{name: "may be a time", form: testForm, run: func(s *step) {
		texts, out := &s.in[0].texts, s.newTests()
		for i := range out {
			out[i] = bit(window.MayBeTime(texts.At(i)))
		}
	}}, p.tested(v))
}
