package expr

import (
	"errors"
	"fmt"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
)

// eachNumber is the general form of a step on one number or two: row by row, at any width.
func (s *step) eachNumber(f func(a, b decimal.Number) (decimal.Number, error)) {
	a, b, out := &s.in[0].numbers, &s.in[len(s.in)-1].numbers, s.newWide()
	for i := range out {
		if a.IsEmpty(i) || b.IsEmpty(i) {
			out[i], s.empties()[i] = decimal.Number{}, true
			continue
		}
		result, err := f(a.At(i), b.At(i))
		if err == nil {
			result, err = result.InRange()
		}
		out[i] = result
		if err != nil {
			s.empties()[i] = true
			s.fail(i, s.explain(err, i))
		}
	}
	s.narrow()
}

func (s *step) explain(err error, i int) error {
	switch {
	case errors.Is(err, decimal.ErrRange):
		return hint.With(err, "keep fewer decimals with round(x,n), or leave such records out with --if")
	case errors.Is(err, decimal.ErrDomain):
		return fmt.Errorf("%w for %v", err, s.in[0].numbers.At(i))
	}
	return err
}

func add(s *step)      { addWithSign(s, 1, decimal.Number.Add) }
func subtract(s *step) { addWithSign(s, -1, decimal.Number.Sub) }

func addWithSign(s *step, sign int64, wide func(a, b decimal.Number) decimal.Number) {
	a, b := &s.in[0].numbers, &s.in[1].numbers
	common, ok := align(a, b)
	bound := common.bounds[0] + common.bounds[1]
	if !ok || bound >= maxBound {
		s.eachNumber(func(a, b decimal.Number) (decimal.Number, error) { return wide(a, b), nil })
		return
	}
	out := s.newUnits(common.scale, bound)
	left, right, leftFactor, rightFactor := a.Units[:len(out)], b.Units[:len(out)], common.factors[0], sign*common.factors[1]
	for i := range out {
		out[i] = left[i]*leftFactor + right[i]*rightFactor
	}
	s.inheritEmpty()
}

func multiply(s *step) {
	a, b := &s.in[0].numbers, &s.in[1].numbers
	bound, ok := boundOfProduct(a.Bound, b.Bound)
	if !ok || a.Wide != nil || b.Wide != nil || a.Scale+b.Scale > maxScale {
		s.eachNumber(func(a, b decimal.Number) (decimal.Number, error) {
			if product, small := a.MulSmall(b); small {
				return product, nil
			}
			return a.Trim().Mul(b.Trim()), nil
		})
		return
	}
	out := s.newUnits(a.Scale+b.Scale, bound)
	left, right := a.Units[:len(out)], b.Units[:len(out)]
	for i := range out {
		out[i] = left[i] * right[i]
	}
	s.inheritEmpty()
}

func divide(s *step) {
	if divisor, ok := wholeConstant(s.node.args[1]); !ok || !s.divideExactly(divisor) {
		s.eachNumber(decimal.Number.Quo)
	}
}

// divideExactly multiplies in place of dividing, by such as 2, 1000 or 1024, if no quotient needs rounding.
func (s *step) divideExactly(divisor int64) (done bool) {
	a := &s.in[0].numbers
	for shift := 0; divisor > 0 && a.Wide == nil && a.Scale+shift <= maxScale; shift++ {
		if decimal.Power(shift)%divisor != 0 {
			continue
		}
		factor := decimal.Power(shift) / divisor
		bound, ok := boundOfProduct(a.Bound, uint64(factor))
		if !ok || bound >= uint64(decimal.Power(decimal.Precision)) {
			return false
		}
		out := s.newUnits(a.Scale+shift, bound)
		for i, units := range a.Units[:len(out)] {
			out[i] = units * factor
		}
		s.out.numbers.Empty = a.Empty
		return true
	}
	return false
}

// checkRemainder spares hash(s)%n the 64th bit of the hash, which would make half of its numbers wide.
func checkRemainder(c *call) (*value, error) {
	dividend, divisor := c.number(c.args[0]), c.number(c.args[1])
	if modulus, ok := wholeConstant(divisor); ok && modulus > 0 && modulus < maxBound && dividend.name == "hash" {
		return numeric(c.apply(numberForm, func(s *step) { hashModulo(s, uint64(modulus)) }, dividend.args[0], divisor)), nil
	}
	return numeric(c.apply(numberForm, remainder, dividend, divisor)), nil
}

func remainder(s *step) {
	a, b := &s.in[0].numbers, &s.in[1].numbers
	common, ok := align(a, b)
	if !ok || !s.node.args[1].isConstant || b.Bound == 0 {
		s.eachNumber(decimal.Number.Rem)
		return
	}
	out := s.newUnits(common.scale, common.bounds[1])
	for i, units := range a.Units[:len(out)] {
		out[i] = units * common.factors[0] % int64(common.bounds[1])
	}
	s.out.numbers.Empty = a.Empty
}

func power(s *step) { s.eachNumber(decimal.Number.Pow) }

func absolute(s *step) {
	a := &s.in[0].numbers
	if a.Wide != nil {
		s.eachNumber(func(a, _ decimal.Number) (decimal.Number, error) {
			return a.Mul(decimal.New(int64(a.Sign()), 0)), nil
		})
		return
	}
	out := s.newUnits(a.Scale, a.Bound)
	for i, units := range a.Units[:len(out)] {
		out[i] = max(units, -units)
	}
	s.out.numbers.Empty = a.Empty
}

func least(s *step)    { extreme(s, -1) }
func greatest(s *step) { extreme(s, 1) }

// extreme takes of two numbers the one that lies further in the direction of sign.
func extreme(s *step, sign int64) {
	a, b := &s.in[0].numbers, &s.in[1].numbers
	common, ok := align(a, b)
	if !ok {
		s.eachNumber(func(a, b decimal.Number) (decimal.Number, error) {
			if int64(b.Compare(a)) == sign {
				return b, nil
			}
			return a, nil
		})
		return
	}
	out := s.newUnits(common.scale, max(common.bounds[0], common.bounds[1]))
	left, right, leftFactor, rightFactor := a.Units[:len(out)], b.Units[:len(out)], sign*common.factors[0], sign*common.factors[1]
	for i := range out {
		out[i] = sign * max(left[i]*leftFactor, right[i]*rightFactor)
	}
	s.inheritEmpty()
}

var errDecimals = errors.New("needs a whole number of decimals, from -400 to 400")

func countOfDecimals(n decimal.Number) (int, error) {
	count, scale, small := n.Trim().Small()
	if !small || scale > 0 || magnitude(count) > decimal.MaxDigits {
		return 0, errDecimals
	}
	return int(count), nil
}

// checkRound checks round, floor and ceil.
func checkRound(c *call) (*value, error) {
	direction, decimals := decimal.Nearest, c.whole(0)
	switch {
	case c.name == "floor":
		direction = decimal.Down
	case c.name == "ceil":
		direction = decimal.Up
	case len(c.args) > 1:
		decimals = c.number(c.args[1])
		if _, err := countOfDecimals(decimals.number); err != nil {
			return nil, mistakef(c.args[1].at, "", "round %w", err)
		}
	}
	v := numeric(c.apply(numberForm, func(s *step) { round(s, direction) }, c.number(c.args[0]), decimals))
	v.decimals = decimals
	return v, nil
}

func round(s *step, direction decimal.Direction) {
	a := &s.in[0].numbers
	decimals, ok := wholeConstant(s.node.args[1])
	switch {
	case !ok || decimals < 0 || a.Wide != nil:
		s.eachNumber(func(a, b decimal.Number) (decimal.Number, error) {
			decimals, err := countOfDecimals(b)
			return a.Round(decimals, direction), err
		})
	case int(decimals) >= a.Scale:
		s.out.numbers = *a
	default:
		unit := decimal.Power(a.Scale - int(decimals))
		out := s.newUnits(int(decimals), a.Bound/uint64(unit)+1)
		for i, units := range a.Units[:len(out)] {
			out[i] = decimal.RoundUnits(units, unit, direction)
		}
		s.out.numbers.Empty = a.Empty
	}
}
