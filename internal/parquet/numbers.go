package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"mrtools/internal/decimal"
)

// appendLast appends the last count of eight digits.
func appendLast(dst []byte, digits uint64, count int) []byte {
	const zeros = 0x3030_3030_3030_3030
	return binary.LittleEndian.AppendUint64(dst, (digits|zeros)>>(64-8*uint(count)))[:len(dst)+count]
}

// appendDecimal appends units of ten to the minus scale, with all of those decimals.
func appendDecimal(dst []byte, units int64, scale int) []byte {
	size := uint64(units)
	if units < 0 {
		dst, size = append(dst, '-'), -size
	}
	if size < 1e8 && scale > 0 && scale < 8 {
		digits := decimal.EightDigits(size)
		whole := digits << (8 * uint(scale))
		dst = append(appendLast(dst, whole, 8-bits.TrailingZeros64(whole|1<<56)/8), '.')
		return appendLast(dst, digits, scale)
	}
	return placePoint(decimal.AppendUnsigned(dst, size), len(dst), scale)
}

// placePoint gives scale decimals to the digits that end text and begin at start.
func placePoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	for len(text)-start <= scale {
		text = slices.Insert(text, start, '0')
	}
	return slices.Insert(text, len(text)-scale, '.')
}

// appendWideDecimal is appendDecimal for units in big-endian two's complement.
func appendWideDecimal(dst, units []byte, scale int) []byte {
	if n, fits := narrow(units); fits {
		return appendDecimal(dst, n, scale)
	}
	n := wideUnits(units)
	if n.Sign() < 0 {
		dst = append(dst, '-')
	}
	return placePoint(n.Abs(n).Append(dst, 10), len(dst), scale)
}

// narrow reads units in big-endian two's complement, if they fit a word.
func narrow(units []byte) (n int64, fits bool) {
	if len(units) == 0 {
		return 0, true
	}
	n, fits = int64(int8(units[0])), true
	for _, b := range units[1:] {
		n, fits = n<<8|int64(b), fits && n<<8>>8 == n
	}
	return n, fits
}

func wideUnits(units []byte) *big.Int {
	n := new(big.Int).SetBytes(units)
	if int8(units[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(units))))
	}
	return n
}

// setDecimals gives the number that ends text, from start, at least so many decimals and no zeros after those.
func setDecimals(text []byte, start, least int) []byte {
	if bytes.ContainsAny(text[start:], "eIN") { // an exponent, Inf or NaN
		return text
	}
	point := bytes.IndexByte(text[start:], '.')
	if point < 0 {
		point, text = len(text)-start, append(text, '.')
	}
	for text = bytes.TrimRight(text, "0"); len(text) <= start+point+least; {
		text = append(text, '0')
	}
	return bytes.TrimSuffix(text, []byte{'.'})
}

// appendDouble has a short cut for prices and the like. Only one decimal of up to 15 digits rounds to a
// given double, so if one does, it is the shortest.
func appendDouble(dst []byte, x float64) []byte {
	size := math.Abs(x)
	millionths := math.RoundToEven(size * 1e6)
	if !(millionths < 1e15) || millionths/1e6 != size {
		return appendFloat(dst, x, 64)
	}
	if x < 0 {
		dst = append(dst, '-')
	}
	n := uint64(int64(millionths))
	return appendFraction(decimal.AppendUnsigned(dst, n/1e6), n%1e6*1000)
}

// appendFraction appends a point and the digits of billionths, without trailing zeros.
func appendFraction(dst []byte, billionths uint64) []byte {
	if billionths == 0 {
		return dst
	}
	digits := decimal.EightDigits(billionths % 1e8)
	dst = appendLast(append(dst, '.', '0'+byte(billionths/1e8)), digits, 8)
	return dst[:len(dst)-bits.LeadingZeros64(digits)/8]
}

// appendFloat appends the shortest decimal that reads back as x. Zero has no sign, so that it is one key.
func appendFloat(dst []byte, x float64, width int) []byte {
	switch size := math.Abs(x); {
	case size == 0:
		return append(dst, '0')
	case math.IsInf(x, 1):
		return append(dst, "Inf"...)
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(dst, x, 'e', -1, width)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, width)
}

func appendHalf(dst, value []byte) []byte {
	half := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(half>>10&0x1f), float64(half&0x3ff)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		x = math.Inf(1)
	case exponent == 0x1f:
		x = math.NaN()
	}
	if half>>15 != 0 {
		x = -x
	}
	return appendFloat(dst, x, 32)
}
