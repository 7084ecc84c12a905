package decimal

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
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

func bigPower(n int) *big.Int {
	if n <= smallDigits {
		return big.NewInt(powers[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// bigAt returns a fresh copy of the units at a scale no smaller than n's own.
func (n Number) bigAt(scale int) *big.Int {
	units := n.wide
	if units == nil {
		units = big.NewInt(n.units)
	}
	power := bigPower(scale - n.scale)
	return power.Mul(power, units)
}

// smallAt is bigAt for results that fit an int64.
func (n Number) smallAt(scale int) (units int64, ok bool) {
	switch shift := scale - n.scale; {
	case n.wide != nil || shift > smallDigits:
		return 0, false
	case shift == 0:
		return n.units, true
	default:
		return multiply(n.units, powers[shift])
	}
}

func multiply(a, b int64) (product int64, ok bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low <= math.MaxInt64
}

// Add returns n + other.
func (n Number) Add(other Number) Number {
	scale := max(n.scale, other.scale)
	a, aFits := n.smallAt(scale)
	b, bFits := other.smallAt(scale)
	if sum := a + b; aFits && bFits && (sum > a) == (b > 0) {
		return New(sum, scale)
	}
	sum := n.bigAt(scale)
	return fromBig(sum.Add(sum, other.bigAt(scale)), scale)
}

// Mul returns n × other.
func (n Number) Mul(other Number) Number {
	scale := n.scale + other.scale
	if product, ok := multiply(n.units, other.units); ok && n.wide == nil && other.wide == nil {
		return New(product, scale)
	}
	product := n.bigAt(n.scale)
	return fromBig(product.Mul(product, other.bigAt(other.scale)), scale)
}

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than other.
func (n Number) Compare(other Number) int {
	scale := max(n.scale, other.scale)
	a, aFits := n.smallAt(scale)
	b, bFits := other.smallAt(scale)
	if aFits && bFits {
		return cmp.Compare(a, b)
	}
	return n.bigAt(scale).Cmp(other.bigAt(scale))
}

// Append prints n with no exponent and no trailing zeros.
func (n Number) Append(dst []byte) []byte {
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
