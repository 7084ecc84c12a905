package expr

import (
	"errors"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
)

// fraction is the exact value of a calculation that divides. Further calculations, comparisons and rounding work on its
// two parts, with the steps that serve all other numbers, and only what is printed is cut to 15 digits.
// The bottom is positive, and the top is empty where the value is.
type fraction struct{ top, bottom *node }

// maxPartDigits bounds the parts of a fraction, which are never reduced.
const maxPartDigits = 10 * decimal.MaxDigits

var errLongFraction = hint.With(errors.New("needs more than 4,000 digits to stay exact"), "round a part of it, with round(x,n)")

func (n *node) isOne() bool {
	whole, ok := wholeConstant(n)
	return ok && whole == 1
}

// fraction returns v as one. Where v is text, junk is a fault.
func (p *Program) fraction(v *value) fraction {
	switch b := v.branches; {
	case !v.isQuotient:
		return fraction{p.number(v), p.whole(1)}
	case v.exact.top != nil:
	case b != nil:
		yes, no := p.fraction(b.yes), p.fraction(b.no)
		v.exact = fraction{p.choose(numberForm, b.test, yes.top, no.top), yes.bottom}
		if yes.bottom != no.bottom || !yes.bottom.isConstant {
			v.exact.bottom = p.choose(numberForm, b.test, yes.bottom, no.bottom)
		}
	case v.kind == numberKind:
		set := p.fraction(v.set)
		v.exact = fraction{p.hoist(set.top), p.hoist(set.bottom)}
	default:
		v.exact = p.fraction(v.set)
	}
	return v.exact
}

// part is apply for a part of a fraction.
func (c *call) part(name string, run func(*step), args ...*node) *node {
	return c.node(operation{name: "part " + name, form: numberForm, label: c.label, run: run, isPart: true}, args...)
}

func (c *call) product(a, b *node) *node {
	if a.isOne() {
		return b
	} else if b.isOne() {
		return a
	}
	return c.part("*", multiply, a, b)
}

// overOneBottom returns the tops that two fractions have over a bottom that they share.
func (c *call) overOneBottom(a, b fraction) (aTop, bTop, bottom *node) {
	if a.bottom == b.bottom {
		return a.top, b.top, a.bottom
	}
	return c.product(a.top, b.bottom), c.product(b.top, a.bottom), c.product(a.bottom, b.bottom)
}

// calculate returns the value that the call's function makes of some tops, over a bottom.
func (c *call) calculate(run func(*step), bottom *node, tops ...*node) *value {
	if bottom.isOne() {
		return numeric(c.apply(numberForm, run, tops...))
	}
	top := c.part(c.name, run, tops...)
	return quotient(c.divide(top, bottom), fraction{top, bottom})
}

func (c *call) divide(a, b *node) *node {
	return c.node(operation{name: "/", form: numberForm, label: c.label, run: divide}, a, b)
}

func quotient(printed *node, exact fraction) *value {
	v := numeric(printed)
	v.isQuotient, v.exact = true, exact
	return v
}

// onTops checks a function that can be applied to the tops of fractions with one bottom, as a sum can.
// More than two are taken two at a time.
func onTops(run func(*step)) func(*call) (*value, error) {
	return func(c *call) (*value, error) { return c.calculateTops(run), nil }
}

func (c *call) calculateTops(run func(*step)) *value {
	result := c.args[0]
	if len(c.args) == 1 {
		return c.calculate(run, c.fraction(result).bottom, c.fraction(result).top)
	}
	for _, arg := range c.args[1:] {
		a, b, bottom := c.overOneBottom(c.fraction(result), c.fraction(arg))
		result = c.calculate(run, bottom, a, b)
	}
	return result
}

func checkProduct(c *call) (*value, error) {
	a, b := c.fraction(c.args[0]), c.fraction(c.args[1])
	return c.calculate(multiply, c.product(a.bottom, b.bottom), a.top, b.top), nil
}

func checkQuotient(c *call) (*value, error) {
	if number, base := c.args[0].logOf, c.args[1].logOf; number != nil && base != nil {
		return c.logarithm(number, base), nil
	}
	a, b := c.fraction(c.args[0]), c.fraction(c.args[1])
	top, bottom := c.product(a.top, b.bottom), c.product(b.top, a.bottom)
	printed := c.divide(top, bottom)
	if factor, ok := reciprocal(b.top); ok {
		product := c.product(top, c.constantNumber(factor))
		printed = c.divide(product, a.bottom)
		if units, _, _ := factor.Small(); units == 1 { // this only moves the point, so what is made of it need not be cut
			top, bottom = product, a.bottom
		}
	}
	if isPositive := bottom.isConstant && bottom.number.Sign() > 0; !isPositive {
		sign := c.part("sign", signOfDivisor, top, bottom)
		top, bottom = c.product(top, sign), c.product(bottom, sign)
	}
	return quotient(printed, fraction{top, bottom}), nil
}

// reciprocal returns the factor that divides by a constant such as 2, 1000 or 1024. To multiply is several times as quick.
func reciprocal(n *node) (factor decimal.Number, ok bool) {
	divisor, ok := wholeConstant(n)
	for digits := 0; ok && divisor > 0 && digits <= maxScale; digits++ {
		if decimal.Power(digits)%divisor == 0 {
			return decimal.New(decimal.Power(digits)/divisor, digits), true
		}
	}
	return decimal.Number{}, false
}

func divide(s *step) {
	a := &s.in[0].numbers
	if needsNoCut := s.node.args[1].isOne() && a.Wide == nil && a.Bound < uint64(decimal.Power(decimal.Precision)); needsNoCut {
		s.out.numbers = *a
		return
	}
	s.eachNumber(decimal.Number.Quo)
}

// signOfDivisor gives the sign of its second argument, and meets the faults of dividing the first by that.
func signOfDivisor(s *step) {
	dividends := &s.in[0].numbers
	divisors := &s.in[1].numbers
	out := s.newUnits(0, 1)
	for i := range out {
		out[i] = int64(divisors.At(i).Sign())
		if out[i] != 0 {
			continue
		}
		s.empties()[i] = true
		if !dividends.IsEmpty(i) && !divisors.IsEmpty(i) {
			s.fail(i, decimal.ErrDivision)
		}
	}
}
