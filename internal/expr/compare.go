package expr

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"mrtools/internal/decimal"
	"mrtools/internal/window"
)

// orders is the set of outcomes for which a comparison holds.
type orders uint8

const (
	less orders = 1 << iota
	equal
	greater
)

func ordersOf(operator string) orders {
	switch operator {
	case "<":
		return less
	case "<=":
		return less | equal
	case ">":
		return greater
	case ">=":
		return greater | equal
	case "!=":
		return less | greater
	}
	return equal
}

func (o orders) isEquality() bool { return o == equal || o == less|greater }

// has returns 1 if the set has the outcome that is -1, 0 or 1.
func (o orders) has(order int) uint8 { return uint8(o) >> (uint(order+1) & 3) & 1 }

func (o orders) reversed() orders { return o&equal | o&less<<2 | o&greater>>2 }

func (o orders) name(what string) string { return what + strconv.Itoa(int(o)) + " " }

func checkComparison(c *call) (*value, error) {
	test, err := c.compare(c.args[0], ordersOf(c.name), c.args[1])
	return numeric(test), err
}

func (c *call) compare(a *value, holds orders, b *value) (*node, error) {
	if a.isQuoted && !b.isQuoted {
		a, holds, b = b, holds.reversed(), a
	}
	switch {
	case a.kind == numberKind && b.isBlank() && holds.isEquality():
		if holds == equal {
			return c.not(c.present(a, true)), nil
		}
		return c.present(a, true), nil
	case a.kind == numberKind && b.isQuoted && (!holds.isEquality() || !isNumber(b.node.text)):
		remedy := "to compare bytes, write text(" + a.label + ")"
		if isNumber(b.node.text) {
			remedy = "to compare numbers, leave out the quotes; " + remedy
		} else if startsWithDate(b.node.text) {
			remedy = "to compare times, write time(" + b.label + ")"
		}
		return nil, mistakef(b.at, remedy, "a number is compared with text")
	case b.kind == numberKind || a.kind == numberKind && !b.isQuoted:
		return c.compareNumbers(c.number(a), holds, c.number(b)), nil
	case b.isQuoted && a.kind == fieldKind && !holds.isEquality() && c.hasZone(b.node.text):
		return c.orderFields(a, holds, b, false), nil
	case a.kind == textKind || b.kind == textKind || holds.isEquality():
		return c.compareTexts(c.text(a), holds, c.text(b)), nil
	}
	for _, v := range [...]*value{a, b} {
		if n := c.text(v); n.isConstant && isNumber(n.text) {
			return c.compareNumbers(c.number(a), holds, c.number(b)), nil
		}
	}
	return c.orderFields(a, holds, b, true), nil
}

func (p *Program) compareNumbers(a *node, holds orders, b *node) *node {
	return p.node(operation{name: holds.name("compare numbers"), form: testForm, run: func(s *step) {
		compareNumbers(s.newTests(), &s.in[0].numbers, holds, &s.in[1].numbers)
	}}, a, b)
}

func compareNumbers(out []uint8, a *Numbers, holds orders, b *Numbers) {
	if common, ok := align(a, b); ok {
		left, right, leftFactor, rightFactor := a.Units[:len(out)], b.Units[:len(out)], common.factors[0], common.factors[1]
		for i := range out {
			difference := left[i]*leftFactor - right[i]*rightFactor
			out[i] = holds.has(int(difference>>63 - (-difference)>>63))
		}
	} else {
		for i := range out {
			out[i] = holds.has(a.At(i).Compare(b.At(i)))
		}
	}
	for _, empty := range [...][]bool{a.Empty, b.Empty} {
		for i, isEmpty := range empty {
			out[i] &^= bit(isEmpty)
		}
	}
}

func (p *Program) compareTexts(a *node, holds orders, b *node) *node {
	if a.isConstant {
		a, holds, b = b, holds.reversed(), a
	}
	op := operation{name: holds.name("compare texts"), form: testForm}
	if b.isConstant && len(b.text) < prefixLength {
		op.name += b.name
		op.run = func(s *step) { compareWithShort(s.newTests(), &s.in[0].texts, holds, prefixOfText(b.text)) }
		return p.node(op, a)
	}
	if b.isConstant && holds.isEquality() {
		op.name += b.name
		op.run = func(s *step) {
			texts, out := &s.in[0].texts, s.newTests()
			for i := range out {
				out[i] = bit((string(texts.At(i)) == b.text) == (holds == equal))
			}
		}
		return p.node(op, a)
	}
	op.run = func(s *step) { compareTexts(s.newTests(), &s.in[0].texts, holds, &s.in[1].texts) }
	return p.node(op, a, b)
}

// orderFields orders two texts by what they hold. mayBeNumbers is false if one is quoted.
func (c *call) orderFields(a *value, holds orders, b *value, mayBeNumbers bool) *node {
	return c.node(operation{name: fmt.Sprint(holds.name("order"), mayBeNumbers), form: testForm, label: c.label, start: func(s *step) func() {
		o := &orderer{step: s, holds: holds, mayBeNumbers: mayBeNumbers}
		for side := range o.sides {
			o.sides[side] = &step{Evaluator: s.Evaluator, scope: s.scope}
			o.times[side] = window.NewParser("", c.zone, c.now)
		}
		return o.run
	}}, c.timeText(a), c.timeText(b))
}

// orderer compares two numbers, two times that have zones, or else two texts.
type orderer struct {
	*step
	holds        orders
	mayBeNumbers bool
	sides        [2]*step // for their numbers
	times        [2]*window.Parser
}

func (o *orderer) run() {
	a, b, out := &o.in[0].texts, &o.in[1].texts, o.newTests()
	if left, right := o.sides[0], o.sides[1]; o.mayBeNumbers && left.readPlain(a) && right.readPlain(b) {
		compareNumbers(out, &left.out.numbers, o.holds, &right.out.numbers)
		return
	}
	compareTexts(out, a, o.holds, b)
	for i := range out {
		if left, right := a.At(i), b.At(i); !isDay(left) || !isDay(right) {
			out[i] = o.look(i, left, right, out[i])
		}
	}
}

var errOneNumber = errors.New("is not a number, but is compared with one")

// look compares one row, for which asBytes is the outcome by bytes.
func (o *orderer) look(i int, a, b []byte, asBytes uint8) uint8 {
	if startsWithDate(a) && startsWithDate(b) {
		if mayHaveZone(a) && mayHaveZone(b) {
			first, _ := o.times[0].ParseTime(a)
			second, _ := o.times[1].ParseTime(b)
			if first.Form != window.Zoneless && second.Form != window.Zoneless {
				return o.holds.has(compareTimes(first, second))
			}
		}
		return asBytes
	}
	if !o.mayBeNumbers {
		return asBytes
	}
	if o.isMissing(a) || o.isMissing(b) {
		return 0
	}
	first, firstErr := decimal.Parse(a)
	second, secondErr := decimal.Parse(b)
	switch {
	case firstErr == nil && secondErr == nil:
		return o.holds.has(first.Compare(second))
	case errors.Is(firstErr, decimal.ErrRange) || errors.Is(secondErr, decimal.ErrRange):
		o.failOnText(i, int(bit(!errors.Is(firstErr, decimal.ErrRange))), decimal.ErrRange, nil)
	case firstErr != nil && secondErr != nil:
		return asBytes
	default:
		o.failOnText(i, int(bit(firstErr == nil)), errOneNumber, nil)
	}
	return 0
}

func compareTexts(out []uint8, a *Texts, holds orders, b *Texts) {
	for i := range out {
		left, right := prefixOf(a.Data, a.Spans[i]), prefixOf(b.Data, b.Spans[i])
		out[i] = holds.has(left.compare(right))
		if left == right && left.isCut() {
			out[i] = holds.has(bytes.Compare(a.At(i), b.At(i)))
		}
	}
}
