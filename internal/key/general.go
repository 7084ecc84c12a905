package key

import (
	"bytes"
	"math/big"
	"math/bits"
	"strconv"

	"mrtools/internal/decimal"
)

// sort -g compares what strtold returns, which on x86 has 64 bits of mantissa. Two numbers that round to
// the same value must tie, so each is encoded as one decimal that stands for that value.
const (
	mantissaBits = 64
	exactDigits  = 18    // no two decimals this short round to the same value
	maxExponent  = 16384 // of the values 0.mantissa × 2^exponent
	minExponent  = -16444
	safePoint    = 4900 // within 10^±safePoint, all 64 bits are there
	outOfRange   = 5000
)

// sort puts what is no number first, then the NaNs.
const (
	positiveNaN = notANumber + 1 + iota
	negativeNaN
)

func appendGeneral(dst, text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0]-'\t' <= '\r'-'\t') {
		text = text[1:]
	}
	if encoded, used := appendShort(dst, text); used > 0 {
		if used == len(text) || !isLetter(text[used]) {
			return encoded
		} else if exponent, rest := decimal.CutExponent(text[used:], 'e'); len(rest) < len(text)-used && movePoint(&encoded[len(dst)], exponent) {
			return encoded
		}
	}
	negative, unsigned := decimal.CutSign(text)
	if value := scanHex(unsigned); value != nil {
		return appendRounded(dst, negative, value)
	}
	written, _, ok := decimal.Scan(text)
	if !ok {
		return appendWord(dst, negative, unsigned)
	}
	digits, point := written.Significant()
	switch {
	case digits.Count() <= exactDigits && point > -safePoint && point < safePoint:
		return appendDigits(dst, digits)
	case point > outOfRange:
		return appendInfinity(dst, negative)
	case point < -outOfRange:
		return append(dst, zero)
	}
	if digits.Count() == exactDigits+1 && standsAlone(digits, point) {
		return appendDigits(dst, digits)
	}
	return appendRounded(dst, negative, decimalValue(digits, point))
}

// movePoint multiplies a short number by a power of ten, if its first byte can hold the result.
func movePoint(head *byte, exponent int) bool {
	var flip byte
	if *head < zero {
		flip = 0xff
	}
	moved := int(*head^flip) + exponent
	if *head == zero || moved <= tiny || moved >= huge {
		return false
	}
	*head = byte(moved) ^ flip
	return true
}

// standsAlone reports whether a decimal of 19 digits, as NumPy writes them, is the only one so short
// with its value. It is if the last digit weighs more than the value's last bit, which follows from
// 10^19 < 2^64 for all but those that start with 9.22 or more.
func standsAlone(digits decimal.Digits, point int) bool {
	var lead uint64
	for _, run := range [...][]byte{digits.Whole, digits.Fraction} {
		for _, c := range run {
			lead = lead*10 + uint64(c-'0')
		}
	}
	return bits.Len64(lead) < mantissaBits && point > -safePoint && point < safePoint
}

func appendWord(dst []byte, negative bool, text []byte) []byte {
	switch word := text[:min(3, len(text))]; {
	case bytes.EqualFold(word, []byte("inf")):
		return appendInfinity(dst, negative)
	case !bytes.EqualFold(word, []byte("nan")):
		return append(dst, notANumber)
	case negative:
		return append(dst, negativeNaN)
	}
	return append(dst, positiveNaN)
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		return append(dst, ^byte(infinity))
	}
	return append(dst, infinity)
}

// decimalValue is exact for all the digits that can affect the rounding.
func decimalValue(digits decimal.Digits, point int) *big.Rat {
	const decisive = 12000
	text := string(digits.Whole) + string(digits.Fraction)
	if len(text) > decisive {
		text = text[:decisive] + "1"
	}
	value, _ := new(big.Rat).SetString("0." + text + "e" + strconv.Itoa(point))
	return value
}

// scanHex reads a hexadecimal number such as 0x1.8p3, or returns nil.
func scanHex(text []byte) *big.Rat {
	if len(text) < 3 || text[0] != '0' || text[1]|0x20 != 'x' {
		return nil
	}
	cutHex := func(text []byte) (digits, rest []byte) {
		rest = bytes.TrimLeft(text, "0123456789abcdefABCDEF")
		return text[:len(text)-len(rest)], rest
	}
	var fraction []byte
	whole, rest := cutHex(text[2:])
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutHex(rest[1:])
	}
	exponent, _ := decimal.CutExponent(rest, 'p')
	mantissa, ok := new(big.Int).SetString(string(whole)+string(fraction), 16)
	if !ok {
		return nil
	}
	size := mantissa.BitLen()
	exponent = min(max(exponent-4*len(fraction), 2*minExponent-size), 2*maxExponent)
	value, _ := new(big.Float).SetMantExp(new(big.Float).SetInt(mantissa), exponent).Rat(nil)
	return value
}

// appendRounded encodes the shortest decimal with the same rounded value.
func appendRounded(dst []byte, negative bool, exact *big.Rat) []byte {
	value := new(big.Float).SetPrec(mantissaBits).SetRat(exact)
	if value.MantExp(nil) > maxExponent {
		return appendInfinity(dst, negative)
	}
	if value.MantExp(nil) < minExponent+mantissaBits-1 {
		// Adding the least normal value fixes the place of the last bit, as it is for subnormal ones.
		least := new(big.Float).SetMantExp(big.NewFloat(0.5), minExponent+mantissaBits-1)
		offset, _ := least.Rat(nil)
		value.Sub(value.SetRat(offset.Add(offset, exact)), least)
	}
	written, _, _ := decimal.Scan(value.Append(nil, 'e', -1))
	written.Negative = negative
	return appendDigits(dst, written)
}
