package decimal

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// Precision is the number of significant digits in a quotient or a root. Ties go to the even digit.
const Precision = 15

// Div returns n / divisor, rounded. The divisor must be positive.
func (n Number) Div(divisor int64) Number {
	if n.Sign() == 0 {
		return Number{}
	}
	if n.wide == nil {
		size := magnitude(n.units)
		// With this shift the quotient has a digit or two to spare.
		shift := Precision + 1 - countDigits(size) + countDigits(uint64(divisor))
		if shift >= 0 && shift <= smallDigits {
			high, low := bits.Mul64(size, uint64(powers[shift]))
			quotient, remainder := bits.Div64(high, low, uint64(divisor))
			return rounded(n.Sign(), quotient, remainder != 0, n.scale+shift)
		}
	}
	r := takeRatio()
	defer ratios.Put(r)
	r.top.Abs(n.view(&r.spare))
	r.bottom.SetInt64(divisor)
	shift := Precision + 2 - r.length()
	quotient, inexact := r.shifted(shift)
	return rounded(n.Sign(), quotient.Uint64(), inexact, n.scale+shift)
}

// RootOfRatio returns the square root of n / divisor, rounded. n must not be negative, and the divisor
// must be positive.
func (n Number) RootOfRatio(divisor Number) Number {
	r := takeRatio()
	defer ratios.Put(r)
	r.top.Set(n.view(&r.spare))
	r.bottom.Set(divisor.view(&r.spare))
	return r.root(n.scale - divisor.scale)
}

// Deviation returns the sample standard deviation of at least two values, rounded, given their sum and that
// of their squares.
func Deviation(sum, squares Number, count int64) Number {
	r := takeRatio()
	defer ratios.Put(r)
	scale, units := max(squares.scale, 2*sum.scale), sum.view(&r.spare)
	r.bottom.Mul(r.product.Mul(units, units), bigPower(scale-2*sum.scale))
	r.product.Mul(squares.view(&r.spare), bigPower(scale-squares.scale))
	r.top.Sub(r.top.Mul(&r.product, r.spare.SetInt64(count)), &r.bottom)
	r.bottom.Mul(&r.spare, r.product.SetInt64(count-1))
	return r.root(scale)
}

// ratio is top / bottom. Ratios are reused, since making their words costs more than the arithmetic.
type ratio struct{ top, bottom, product, quotient, spare big.Int }

var ratios sync.Pool

func takeRatio() *ratio {
	if r, ok := ratios.Get().(*ratio); ok {
		return r
	}
	return new(ratio)
}

// root returns the square root of r / 10^scale, rounded, or 0 if that is not positive.
func (r *ratio) root(scale int) Number {
	if r.top.Sign() <= 0 {
		return Number{}
	}
	shift := 2*(Precision+2) - r.length()
	shift += (shift + scale) & 1
	square, inexact := r.shifted(shift)
	root, exact := wholeRoot(square)
	return rounded(1, root, inexact || !exact, (shift+scale)/2)
}

// length estimates log10 of |r|, to within 0.81.
func (r *ratio) length() int {
	return int(math.Round(float64(r.top.BitLen()-r.bottom.BitLen()) * math.Ln2 / math.Ln10))
}

// shifted returns r × 10^shift, rounded down.
func (r *ratio) shifted(shift int) (quotient *big.Int, inexact bool) {
	top, bottom := &r.top, &r.bottom
	if shift >= 0 {
		top = r.product.Mul(top, bigPower(shift))
	} else {
		bottom = r.product.Mul(bottom, bigPower(-shift))
	}
	r.quotient.QuoRem(top, bottom, &r.spare)
	return &r.quotient, r.spare.Sign() != 0
}

// wholeRoot returns the square root, rounded down, of a number between 2^64 and 2^124.
func wholeRoot(square *big.Int) (root uint64, exact bool) {
	var whole [16]byte
	square.FillBytes(whole[:])
	return rootOfWords(binary.BigEndian.Uint64(whole[:]), binary.BigEndian.Uint64(whole[8:]))
}

func rootOfWords(high, low uint64) (root uint64, exact bool) {
	// One Newton step from 52 good bits gives the root, or one more.
	root = uint64(math.Sqrt(float64(high)*(1<<64) + float64(low)))
	other, _ := bits.Div64(high, low, root)
	root = (root + other) / 2
	rootHigh, rootLow := bits.Mul64(root, root)
	if rootHigh > high || rootHigh == high && rootLow > low {
		return root - 1, false
	}
	return root, rootHigh == high && rootLow == low
}

// rounded returns sign × digits / 10^scale. There are more digits than Precision, and inexact says that
// further ones were cut off.
func rounded(sign int, digits uint64, inexact bool, scale int) Number {
	excess := countDigits(digits) - Precision
	unit := uint64(powers[excess])
	kept, dropped := digits/unit, digits%unit
	if dropped > unit/2 || dropped == unit/2 && (inexact || kept%2 == 1) {
		kept++
	}
	return scaled(int64(sign)*int64(kept), scale-excess)
}

// scaled is New for a scale of either sign.
func scaled(units int64, scale int) Number {
	if scale >= 0 {
		return New(units, scale)
	}
	return New(units, 0).Mul(fromBig(bigPower(-scale), 0))
}

// Floor returns the greatest whole number up to n, if that fits an int64.
func (n Number) Floor() (whole int64, ok bool) {
	whole, _, ok = n.Round(0, Down).Small()
	return whole, ok
}
