package decimal

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
)

// ErrDivision is the result of dividing by zero.
var ErrDivision = errors.New("divides by zero")

// Power returns 10^n, for n from 0 to 18.
func Power(n int) int64 { return powers[n] }

// FromUnsigned returns high × 2^64 + low.
func FromUnsigned(high, low uint64) Number {
	if high == 0 && low <= math.MaxInt64 {
		return New(int64(low), 0)
	}
	return Number{wide: new(big.Int).SetBits([]big.Word{big.Word(low), big.Word(high)})}
}

// Neg returns -n.
func (n Number) Neg() Number { return n.Mul(New(-1, 0)) }

// Trim returns n with no trailing zeros in its fraction, if its units are small.
func (n Number) Trim() Number {
	for n.wide == nil && n.scale > 0 && n.units%10 == 0 {
		n.units, n.scale = n.units/10, n.scale-1
	}
	return n
}

// InRange returns n, or ErrRange if Parse would refuse it.
func (n Number) InRange() (Number, error) {
	if n.wide == nil && n.scale <= MaxDigits {
		return n, nil
	}
	if n.scale > MaxDigits {
		cut := n.Round(MaxDigits, Down)
		if cut.Compare(n) != 0 {
			return Number{}, ErrRange
		}
		n = cut
	}
	if n.wide != nil && n.wide.CmpAbs(bigPower(MaxDigits+n.scale)) >= 0 {
		return Number{}, ErrRange
	}
	return n, nil
}

// Direction says where Round goes.
type Direction int

// The directions.
const (
	Nearest Direction = iota // halves go away from zero
	Down
	Up
)

// RoundUnits returns units / unit as a whole number. The unit must be positive.
func RoundUnits(units, unit int64, direction Direction) int64 {
	whole, rest := units/unit, units%unit
	switch direction {
	case Down:
		return whole + rest>>63
	case Up:
		return whole - (-rest)>>63
	}
	return whole + (unit-1-2*max(rest, -rest))>>63&(units>>63|1)
}

// Round returns n with at most so many decimals. With -2 it is a multiple of 100.
func (n Number) Round(decimals int, direction Direction) Number {
	dropped := n.scale - decimals
	switch {
	case dropped <= 0:
		return n
	case n.wide == nil && dropped <= smallDigits:
		return scaled(RoundUnits(n.units, powers[dropped], direction), decimals)
	}
	return roundRatio(n.view(new(big.Int)), bigPower(dropped), decimals, direction)
}

// roundRatio rounds top / bottom to a whole number, which is the units of one with so many decimals. bottom is positive.
func roundRatio(top, bottom *big.Int, decimals int, direction Direction) Number {
	whole, rest := new(big.Int).QuoRem(top, bottom, new(big.Int))
	sign := rest.Sign()
	var leavesZero bool
	switch direction {
	case Down:
		leavesZero = sign < 0
	case Up:
		leavesZero = sign > 0
	case Nearest:
		leavesZero = rest.Lsh(rest, 1).CmpAbs(bottom) >= 0
	}
	if leavesZero {
		whole.Add(whole, big.NewInt(int64(sign)))
	}
	if decimals < 0 {
		return fromBig(whole.Mul(whole, bigPower(-decimals)), 0)
	}
	return fromBig(whole, decimals)
}

// RoundQuo is Round for the exact value of n / divisor. The divisor must be positive.
func (n Number) RoundQuo(divisor Number, decimals int, direction Direction) Number {
	scale := max(n.scale-decimals, divisor.scale)
	top, topFits := n.smallAt(scale + decimals)
	bottom, bottomFits := divisor.smallAt(scale)
	if topFits && bottomFits && bottom < math.MaxInt64/2 {
		return scaled(RoundUnits(top, bottom, direction), decimals)
	}
	return roundRatio(n.bigAt(scale+decimals), divisor.bigAt(scale), decimals, direction)
}

// Length returns about how many digits it takes to hold n.
func (n Number) Length() int {
	if n.wide == nil {
		return max(n.scale, smallDigits)
	}
	return max(n.scale, n.wide.BitLen()*3/10)
}

// Rem returns what is left of n after the whole multiples of divisor. It has the sign of n.
func (n Number) Rem(divisor Number) (Number, error) {
	if divisor.Sign() == 0 {
		return Number{}, ErrDivision
	}
	scale := max(n.scale, divisor.scale)
	a, aFits := n.smallAt(scale)
	b, bFits := divisor.smallAt(scale)
	if aFits && bFits {
		return New(a%b, scale), nil
	}
	rest := n.bigAt(scale)
	return fromBig(rest.Rem(rest, divisor.bigAt(scale)), scale), nil
}

// Quo returns n / divisor, rounded to Precision digits, or to a whole number if that keeps more.
func (n Number) Quo(divisor Number) (Number, error) {
	switch {
	case divisor.Sign() == 0:
		return Number{}, ErrDivision
	case n.Sign() == 0:
		return Number{}, nil
	case n.wide == nil && divisor.wide == nil:
		if size, scale, ok := smallQuotient(magnitude(n.units), magnitude(divisor.units), n.scale-divisor.scale); ok {
			return New(size*((n.units^divisor.units)>>63|1), scale), nil
		}
	}
	return n.wideQuotient(divisor), nil
}

// smallQuotient is Quo for top / bottom / 10^scale, in one division of 128 bits by 64.
func smallQuotient(top, bottom uint64, scale int) (size int64, resultScale int, ok bool) {
	// With both at 19 digits, a comparison tells how many digits the quotient has.
	topShift, bottomShift := 19-countDigits(top), 19-countDigits(bottom)
	shift := Precision - 1 + topShift - bottomShift
	if top*uint64(powers[topShift]) < bottom*uint64(powers[bottomShift]) {
		shift++
	}
	shift = max(shift, -scale)
	first := min(shift, topShift)
	if shift < 0 || shift-first > smallDigits {
		return 0, 0, false
	}
	high, low := bits.Mul64(top*uint64(powers[first]), uint64(powers[shift-first]))
	if high >= bottom {
		return 0, 0, false
	}
	quotient, rest := bits.Div64(high, low, bottom)
	_, roundsUp := bits.Sub64(bottom-rest, rest+quotient&1, 0)
	return int64(quotient + roundsUp), scale + shift, quotient < math.MaxInt64
}

func (n Number) wideQuotient(divisor Number) Number {
	scale, sign := max(n.scale, divisor.scale), n.Sign()*divisor.Sign()
	r := takeRatio()
	defer ratios.Put(r)
	top, bottom := r.top.Abs(n.bigAt(scale)), r.bottom.Abs(divisor.bigAt(scale))
	whole, rest := new(big.Int).QuoRem(top, bottom, new(big.Int))
	if whole.Cmp(bigPower(Precision-1)) < 0 {
		shift := Precision + 2 - r.length()
		quotient, inexact := r.shifted(shift)
		return rounded(sign, quotient.Uint64(), inexact, shift)
	}
	if half := rest.Lsh(rest, 1).Cmp(bottom); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return fromBig(whole.Mul(whole, big.NewInt(int64(sign))), 0)
}
