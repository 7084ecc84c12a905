package decimal

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"sync/atomic"
)

// Number is units / 10^scale. The units are an int64 that widens on overflow. The zero value is 0,
// and values are immutable.
type Number struct {
	units int64
	wide  *big.Int // replaces units when not nil
	scale int
}

var powers = [smallDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// New returns units / 10^scale. The scale must not be negative.
func New(units int64, scale int) Number { return Number{units: units, scale: scale} }

func fromBig(units *big.Int, scale int) Number {
	if units.IsInt64() {
		return New(units.Int64(), scale)
	}
	return Number{wide: units, scale: scale}
}

// Small returns n as units / 10^scale, if the units fit an int64.
func (n Number) Small() (units int64, scale int, ok bool) { return n.units, n.scale, n.wide == nil }

// Sign returns -1, 0 or 1.
func (n Number) Sign() int {
	if n.wide != nil {
		return n.wide.Sign()
	}
	return cmp.Compare(n.units, 0)
}

// bigPowers is filled on demand. It covers the scale of a product of any two parsed numbers.
var bigPowers [4 * MaxDigits]atomic.Pointer[big.Int]

// bigPower returns 10^n, which must not be changed.
func bigPower(n int) *big.Int {
	if n < len(bigPowers) {
		if power := bigPowers[n].Load(); power != nil {
			return power
		}
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
	if n < len(bigPowers) {
		bigPowers[n].Store(power)
	}
	return power
}

// magnitude is the absolute value, which for the least int64 fits only a uint64.
func magnitude(units int64) uint64 { return uint64(max(units, -units)) }

// countDigits returns the length of a positive number.
func countDigits(n uint64) int {
	guess := bits.Len64(n) * 1233 >> 12 // times log10(2)
	if guess <= smallDigits && n >= uint64(powers[guess]) || n >= 1e19 {
		guess++
	}
	return guess
}

// bigAt returns a fresh copy of the units at a scale no smaller than n's own.
func (n Number) bigAt(scale int) *big.Int {
	return new(big.Int).Mul(n.view(new(big.Int)), bigPower(scale-n.scale))
}

// view returns the units, which must not be changed, using spare if they are small.
func (n Number) view(spare *big.Int) *big.Int {
	if n.wide != nil {
		return n.wide
	}
	return spare.SetInt64(n.units)
}

// smallAt is bigAt for results that fit an int64.
func (n Number) smallAt(scale int) (units int64, ok bool) {
	switch shift := scale - n.scale; {
	case n.wide != nil || shift > smallDigits:
		return 0, n.wide == nil && n.units == 0
	case shift == 0:
		return n.units, true
	default:
		return MulUnits(n.units, powers[shift])
	}
}

// MulUnits returns a × b, if that fits.
func MulUnits(a, b int64) (product int64, ok bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// AddUnits returns a / 10^aScale + b / 10^bScale at the greater scale, if its units fit.
func AddUnits(a int64, aScale int, b int64, bScale int) (sum int64, scale int, ok bool) {
	scale = max(aScale, bScale)
	if scale-min(aScale, bScale) > smallDigits {
		return a + b, scale, a == 0 && aScale < scale || b == 0 && bScale < scale
	}
	a, aFits := MulUnits(a, powers[scale-aScale]) // a branch on the scales would often be mispredicted
	b, bFits := MulUnits(b, powers[scale-bScale])
	return a + b, scale, aFits && bFits && ((a+b)^a)&((a+b)^b) >= 0
}

// AddSmall is Add for a sum whose units fit an int64. It never allocates.
func (n Number) AddSmall(other Number) (sum Number, ok bool) {
	units, scale, ok := AddUnits(n.units, n.scale, other.units, other.scale)
	return New(units, scale), ok && n.wide == nil && other.wide == nil
}

// Add returns n + other.
func (n Number) Add(other Number) Number {
	small, ok := n.AddSmall(other)
	if ok {
		return small
	}
	if n.scale > other.scale {
		n, other = other, n
	}
	sum := n.bigAt(other.scale)
	return fromBig(sum.Add(sum, other.view(new(big.Int))), other.scale)
}

// Sub returns n - other.
func (n Number) Sub(other Number) Number { return n.Add(other.Neg()) }

// MulSmall is Mul for a product whose units fit an int64. It never allocates.
func (n Number) MulSmall(other Number) (product Number, ok bool) {
	units, ok := MulUnits(n.units, other.units)
	return New(units, n.scale+other.scale), ok && n.wide == nil && other.wide == nil
}

// Mul returns n × other.
func (n Number) Mul(other Number) Number {
	small, ok := n.MulSmall(other)
	if ok {
		return small
	}
	return fromBig(new(big.Int).Mul(n.view(new(big.Int)), other.view(new(big.Int))), small.scale)
}

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than other.
func (n Number) Compare(other Number) int {
	scale := max(n.scale, other.scale)
	a, aFits := n.smallAt(scale)
	b, bFits := other.smallAt(scale)
	switch {
	case aFits && bFits:
		return cmp.Compare(a, b)
	case aFits && other.wide == nil: // the one that overflowed is further from zero
		return -other.Sign()
	case bFits && n.wide == nil:
		return n.Sign()
	}
	return n.bigAt(scale).Cmp(other.bigAt(scale))
}

// Append prints n with no exponent and no trailing zeros.
func (n Number) Append(dst []byte) []byte { return n.AppendDecimals(dst, 0) }

// appendAny is Append for numbers of any size.
func (n Number) appendAny(dst []byte) []byte {
	start := len(dst)
	if n.wide != nil {
		dst = n.wide.Append(dst, 10)
	} else {
		dst = strconv.AppendInt(dst, n.units, 10)
	}
	if n.scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	if missing := n.scale + 1 - (len(dst) - start); missing > 0 {
		dst = slices.Grow(dst, missing)[:len(dst)+missing]
		copy(dst[start+missing:], dst[start:])
		for i := range missing {
			dst[start+i] = '0'
		}
	}
	point := len(dst) - n.scale
	dst = dst[:point+len(bytes.TrimRight(dst[point:], "0"))]
	if len(dst) == point {
		return dst
	}
	return slices.Insert(dst, point, '.')
}

func (n Number) String() string { return string(n.Append(nil)) }
