package expr

import (
	"bytes"
	"strconv"

	"mrtools/internal/window"
)

// orders is the set of outcomes for which a comparison holds.
type orders uint8

const (
	less orders = 1 << iota
	equal
	greater

	anyOrder = less | equal | greater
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

// compare is the one meaning of a comparison, in --if, --where and in.
func (c *call) compare(a *value, holds orders, b *value) (*node, error) {
	if c.isConstantText(a) && !c.isConstantText(b) {
		a, holds, b = b, holds.reversed(), a
	}
	if a.isInstant || b.isInstant {
		a, b = c.besideInstant(a), c.besideInstant(b)
	}
	isCalculated := a.kind == numberKind || a.isExtreme && !c.isTime(b)
	switch {
	case isCalculated && b.isBlank() && holds == equal:
		return c.not(c.present(a)), nil
	case isCalculated && b.isBlank() && holds.isEquality():
		return c.present(a), nil
	case isCalculated && b.isQuoted && (!holds.isEquality() || !isNumber(b.node.text)):
		return nil, c.numberAgainstText(a, b)
	case b.kind == numberKind || a.kind == numberKind && !b.isQuoted:
		return c.compareFractions(a, holds, b), nil
	case a.kind == bytesKind || b.kind == bytesKind:
		return c.compareBytes(c.text(a), holds, c.text(b)), nil
	case holds.isEquality():
		return c.compareForEquality(a, holds, b), nil
	case c.isTime(a) || c.isTime(b):
		return c.compareTimes(c.tested(a), holds, c.tested(b), false), nil
	}
	mayBeNumbers := a.kind != textKind && b.kind != textKind
	hasNumber := a.isQuotient || b.isQuotient || c.isConstantText(b) && isNumber(c.text(b).text)
	if mayBeNumbers && hasNumber {
		return c.compareFractions(a, holds, b), nil
	}
	left, right := c.characters(c.tested(a)), c.characters(c.tested(b))
	test := c.compareFields(left, holds, right, mayBeNumbers)
	if right.isConstant && !window.MayBeTime([]byte(right.text)) && !isNumber(right.text) {
		test.noteComparison(left, holds, right, asBytes)
	}
	if a.isField && b.isQuoted && isPlainNumber(b.node.text) {
		test = c.watchQuotedNumber(test, a, holds, b)
	}
	return test, nil
}

func (p *Program) isConstantText(v *value) bool { return v.kind != numberKind && p.text(v).isConstant }

func (c *call) numberAgainstText(number, text *value) error {
	remedy := "to compare bytes, write text(" + number.label + ")"
	if isNumber(text.node.text) {
		remedy = "to compare numbers, leave out the quotes; " + remedy
	} else if c.isTime(text) {
		remedy = "to compare times, write time(" + text.label + ")"
	}
	return mistakef(text.at, remedy, "a number is compared with text")
}

// compareForEquality holds two texts to be equal if their characters are, or if they are the same instant.
func (c *call) compareForEquality(a *value, holds orders, b *value) *node {
	left, right := c.tested(a), c.tested(b)
	switch {
	case right.isConstant && c.isTime(b):
		return c.compareTimes(left, holds, right, b.kind != timeKind)
	case !b.isQuoted && (a.isExtreme || b.isExtreme):
		return c.compareFields(left, holds, right, true)
	case right.isConstant:
		return c.compareBytes(left, holds, right)
	}
	left, right = c.alike(left, right)
	return c.compareFields(left, holds, right, false)
}

func (c *call) compareBytes(a *node, holds orders, b *node) *node {
	left, right := c.characters(a), c.characters(b)
	if holds.isEquality() {
		left, right = c.alike(a, b)
	}
	return c.compareTexts(left, holds, right)
}

func (c *call) compareFractions(a *value, holds orders, b *value) *node {
	left, right, _ := c.overOneBottom(c.fraction(a), c.fraction(b))
	return c.compareNumbers(left, holds, right)
}

func (p *Program) compareNumbers(a *node, holds orders, b *node) *node {
	test := p.node(operation{name: holds.name("compare numbers"), form: testForm, run: func(s *step) {
		compareNumbers(s.newTests(), &s.in[0].numbers, holds, &s.in[1].numbers)
	}}, a, b)
	if a.name == readNumbersName && !b.isEmpty {
		test.noteComparison(a.args[0], holds, b, asNumbers)
	}
	return test
}

// sign returns -1, 0 or 1, with no branch.
func sign(difference int64) int { return int(difference>>63 - (-difference)>>63) }

func compareNumbers(out []uint8, a *Numbers, holds orders, b *Numbers) {
	if common, ok := align(a, b); ok {
		left := a.Units[:len(out)]
		right := b.Units[:len(out)]
		leftFactor := common.factors[0]
		rightFactor := common.factors[1]
		for i := range out {
			out[i] = holds.has(sign(left[i]*leftFactor - right[i]*rightFactor))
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
	op, args := operation{name: holds.name("compare texts") + b.name, form: testForm}, []*node{a}
	switch {
	case b.isConstant && len(b.text) < prefixLength:
		op.run = func(s *step) { compareWithShort(s.newTests(), &s.in[0].texts, holds, prefixOfText(b.text)) }
	case b.isConstant && holds.isEquality():
		op.run = func(s *step) {
			texts, out := &s.in[0].texts, s.newTests()
			for i := range out {
				out[i] = bit((string(texts.At(i)) == b.text) == (holds == equal))
			}
		}
	default:
		op.run = func(s *step) { compareTexts(s.newTests(), &s.in[0].texts, holds, &s.in[1].texts) }
		args = []*node{a, b}
	}
	test := p.node(op, args...)
	test.noteComparison(a, holds, b, asBytes)
	return test
}

// comparison describes a test of one column against one constant. Such a test holds just where their order is among
// holds. As numbers or times an empty value never passes; as bytes it is the least text.
type comparison struct {
	column   int
	holds    orders
	as       comparedAs
	constant *node
}

type comparedAs uint8

const (
	asBytes comparedAs = iota
	asNumbers
	asTimes
)

func (n *node) noteComparison(texts *node, holds orders, constant *node, as comparedAs) {
	if texts.isColumn && !texts.dropsNulls && constant.isConstant {
		n.comparison = &comparison{texts.column, holds, as, constant}
	}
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
