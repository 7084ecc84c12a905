package expr

import (
	"errors"
	"fmt"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
)

// eachNumber is eachRow for a function of one number or two.
func (s *step) eachNumber(f func(a, b decimal.Number) (decimal.Number, error)) {
	a, b := &s.in[0].numbers, &s.in[len(s.in)-1].numbers
	s.eachRow(func(i int) (decimal.Number, error) { return f(a.At(i), b.At(i)) })
}

// eachRow is the general form of a step on numbers: row by row, at any width. It passes over the rows in which the
// first or the last argument is empty.
func (s *step) eachRow(f func(i int) (decimal.Number, error)) {
	first := &s.in[0].numbers
	last := &s.in[len(s.in)-1].numbers
	out := s.newWide()
	s.slowRows += len(out)
	for i := range out {
		if first.IsEmpty(i) || last.IsEmpty(i) {
			out[i], s.empties()[i] = decimal.Number{}, true
			continue
		}
		number, err := f(i)
		if err == nil && !s.node.isPart {
			number, err = number.InRange()
		} else if err == nil && number.Length() > maxPartDigits {
			err = errLongFraction
		}
		out[i] = number
		if err != nil {
			out[i], s.empties()[i] = decimal.Number{}, true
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

// checkSum checks + and -. A time that is moved by a length is still a time.
func checkSum(c *call) (*value, error) {
	a, b := c.args[0], c.args[1]
	run, isMoved := add, a.isInstant != b.isInstant
	if c.name == "-" {
		run, isMoved = subtract, a.isInstant && !b.isInstant
	}
	sum := c.calculateTops(run)
	sum.isInstant = isMoved && a.kind == numberKind && b.kind == numberKind
	return sum, nil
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
	left := a.Units[:len(out)]
	right := b.Units[:len(out)]
	leftFactor := common.factors[0]
	rightFactor := sign * common.factors[1]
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

// checkRemainder spares hash(s)%n the 64th bit of the hash, which would make half of its numbers wide.
func checkRemainder(c *call) (*value, error) {
	dividend, divisor := c.number(c.args[0]), c.number(c.args[1])
	if modulus, ok := wholeConstant(divisor); ok && modulus > 0 && modulus < maxBound && dividend.name == "hash" && !c.args[1].isQuotient {
		return numeric(c.apply(numberForm, func(s *step) { hashModulo(s, uint64(modulus)) }, dividend.args[0], divisor)), nil
	}
	return c.calculateTops(remainder), nil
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
	left := a.Units[:len(out)]
	right := b.Units[:len(out)]
	leftFactor := sign * common.factors[0]
	rightFactor := sign * common.factors[1]
	for i := range out {
		out[i] = sign * max(left[i]*leftFactor, right[i]*rightFactor)
	}
	s.inheritEmpty()
}
