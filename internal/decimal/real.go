package decimal

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// ErrDomain is the result of a function that has no real value for its argument.
var ErrDomain = errors.New("has no real value")

// Sqrt returns the square root of n, to Precision digits.
func (n Number) Sqrt() (Number, error) {
	switch {
	case n.Sign() < 0:
		return Number{}, ErrDomain
	case n.Sign() == 0 || n.wide != nil:
		return n.RootOfRatio(New(1, 0)), nil
	}
	first := 19 - countDigits(uint64(n.units))
	second := 14 + (n.scale+first)&1
	root, exact := rootOfWords(bits.Mul64(uint64(n.units)*uint64(powers[first]), uint64(powers[second])))
	return rounded(1, root, !exact, (n.scale+first+second)/2), nil
}

// Exp returns e^n, to Precision digits.
func (n Number) Exp() (Number, error) { return n.scientific().exp() }

// Log returns the natural logarithm of n, to Precision digits.
func (n Number) Log() (Number, error) {
	if n.Sign() <= 0 {
		return Number{}, ErrDomain
	}
	return n.log().number(), nil
}

// Logarithms takes logarithms to a base, and remembers that of the last base. The zero value is ready.
type Logarithms struct {
	base   Number
	ofBase scientific
}

// Of returns the logarithm of n to a base, to Precision digits. It is exact where n is a whole power of the base.
func (l *Logarithms) Of(n, base Number) (Number, error) {
	if n.Sign() <= 0 || base.Sign() <= 0 {
		return Number{}, ErrDomain
	}
	if base.Compare(l.base) != 0 {
		l.base, l.ofBase = base, base.log()
	}
	if l.ofBase.digits.high == 0 {
		return Number{}, ErrDivision
	}
	log := n.log()
	return scientific{log.digits.quo(l.ofBase.digits), log.exponent - l.ofBase.exponent}.number(), nil
}

// Pow returns n^exponent, to Precision digits.
func (n Number) Pow(exponent Number) (Number, error) {
	if count, scale, small := exponent.Trim().Small(); small && scale == 0 && count >= 0 && count < 64 {
		if power, ok := n.Trim().smallPower(count); ok {
			return power, nil
		}
	}
	switch {
	case exponent.Sign() == 0:
		return New(1, 0), nil
	case n.Sign() == 0 && exponent.Sign() < 0:
		return Number{}, ErrDivision
	case n.Sign() == 0:
		return Number{}, nil
	case n.Sign() < 0:
		if exponent.Round(0, Down).Compare(exponent) != 0 {
			return Number{}, ErrDomain
		}
		power, err := n.Neg().Pow(exponent)
		if odd, _ := exponent.Rem(New(2, 0)); odd.Sign() != 0 {
			power = power.Neg()
		}
		return power, err
	}
	log, factor := n.log(), exponent.scientific()
	return scientific{log.digits.mul(factor.digits), log.exponent + factor.exponent}.exp()
}

// smallPower is Pow by multiplication, for a result that fits an int64 before it is rounded.
func (n Number) smallPower(count int64) (power Number, ok bool) {
	power = New(1, 0)
	for range count {
		if power, ok = power.MulSmall(n); !ok {
			return Number{}, false
		}
	}
	if size := magnitude(power.units); size >= 1e15 {
		return rounded(power.Sign(), size, false, power.scale), true
	}
	return power, true
}

// scientific is digits × 10^exponent. The exponent is apart because numbers reach beyond a float's range.
type scientific struct {
	digits   pair
	exponent int
}

// scientific returns n with one digit before the point.
func (n Number) scientific() scientific {
	if n.wide == nil {
		point := max(0, countDigits(magnitude(n.units))-1)
		return scientific{pairOf(n.units).shift(-point), point - n.scale}
	}
	const half = 15
	text := strings.TrimPrefix(n.wide.String(), "-")
	padded := text + strings.Repeat("0", half)
	high, _ := strconv.ParseFloat(padded[:half], 64)
	low, _ := strconv.ParseFloat(padded[half:2*half], 64)
	digits := pair{high, 0}.shift(half).add(pair{low, 0}).shift(1 - 2*half)
	return scientific{digits.mul(pair{float64(n.Sign()), 0}), len(text) - 1 - n.scale}
}

// value returns s as a pair, which is 0 or 1e100 in size if s is beyond all use.
func (s scientific) value() pair { return s.digits.shift(min(max(s.exponent, -100), 100)) }

// number rounds s to Precision digits.
func (s scientific) number() Number {
	if s.digits.high == 0 {
		return Number{}
	}
	shift := Precision - 1 - int(math.Floor(math.Log10(math.Abs(s.digits.high))))
	units := s.digits.shift(shift)
	if size := math.Abs(units.high); size < 1e14 {
		units, shift = units.shift(1), shift+1
	} else if size > 1e15 {
		units, shift = units.shift(-1), shift-1
	}
	whole := math.RoundToEven(units.high)
	return scaled(int64(whole+math.RoundToEven(units.high-whole+units.low)), shift-s.exponent)
}

var ln10 = pair{2.302585092994046, -2.1707562233822494e-16}

func (s scientific) exp() (Number, error) {
	x := s.value()
	tens := math.Round(x.high / math.Ln10)
	if math.Abs(tens) > 2*MaxDigits {
		return Number{}, ErrRange
	}
	return scientific{x.add(ln10.mul(pair{-tens, 0})).exp(), int(tens)}.number(), nil
}

// log returns the logarithm of a positive number.
func (n Number) log() scientific {
	s := n.scientific()
	if s.digits.high > 3 {
		s = scientific{s.digits.shift(-1), s.exponent + 1}
	}
	if s.exponent == 0 && math.Abs(s.digits.high-1) < 1e-7 {
		// So near to 1 the digits that matter are those of the exact difference.
		difference := n.Sub(New(1, 0)).scientific()
		d := difference.value().high
		return scientific{difference.digits.mul(sum(1, d*(d*(1.0/3-d/4)-0.5))), difference.exponent}
	}
	guess := math.Log(s.digits.high)
	correction := s.digits.mul(pair{-guess, 0}.exp()).add(pair{-1, 0})
	return scientific{correction.add(pair{guess, 0}).add(ln10.mul(pair{float64(s.exponent), 0})), 0}
}
