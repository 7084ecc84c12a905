// Package decimal reads, adds, compares and prints decimal numbers exactly.
package decimal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/big"
	"math/bits"
)

// MaxDigits is how many digits a number may have on either side of the point.
const MaxDigits = 400

// smallDigits is how many digits always fit an int64.
const smallDigits = 18

// The ways in which text fails to be a number. They read on from the quoted text.
var (
	ErrEmpty  = errors.New("is empty")
	ErrSyntax = errors.New("is not a number")
	ErrRange  = errors.New("has more than 400 digits on one side of the point")
)

// ParseSmall is the fast path of Parse, for an optional minus sign and up to 18 digits around an
// optional point. The value is units / 10^scale. When ok is false, Parse has the last word.
func ParseSmall(text []byte) (units int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > smallDigits {
		return 0, 0, false
	}
	point := -1
	for i, c := range text {
		switch digit := c - '0'; {
		case digit <= 9:
			units = units*10 + int64(digit)
		case c == '.' && point < 0 && len(text) > 1:
			point = i
			scale = len(text) - 1 - i
		default:
			return 0, 0, false
		}
	}
	if negative {
		units = -units
	}
	return units, scale, true
}

// ParseWord is ParseSmall, without a loop, for an unsigned number of 1 to 8 bytes: the first of the
// little-endian word.
func ParseWord(word uint64, length int) (units int64, scale int, ok bool) {
	const ones = 0x0101010101010101
	// The text moves to the top, so that the bytes shifted in are leading zeros.
	digits := (word ^ ones*'0') << (uint(-8*length) & 63)
	if others := (digits + ones*0x76 | digits) & (ones * 0x80); others != 0 {
		at := uint(bits.TrailingZeros64(others)) & 56
		if others&(others-1) != 0 || byte(digits>>at) != '.'^'0' || length == 1 {
			return 0, 0, false
		}
		before := uint64(1)<<at - 1
		digits, scale = digits&before<<8|digits&(^before<<8), 7-int(at/8)
	}
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(digits * (10000<<32 + 1) >> 32), scale, true
}

// Parse reads an optional sign, digits, a fraction and an exponent, between optional spaces.
func Parse(text []byte) (Number, error) {
	if len(text) > 12 {
		if n, ok := parseLong(text); ok {
			return n, nil
		}
	}
	if units, scale, ok := ParseSmall(text); ok {
		return New(units, scale), nil
	}
	written, err := Split(text)
	if err != nil {
		return Number{}, err
	}
	return written.number(), nil
}

// parseLong is the fast path for a float printed in full: a few digits, a point, and many more.
// The text must be longer than 8 bytes.
func parseLong(text []byte) (n Number, ok bool) {
	negative, text := CutSign(text)
	whole, rest := CutDigits(text)
	if len(rest) < 2 || rest[0] != '.' || len(whole) > smallDigits || len(rest) > 3*8 {
		return Number{}, false
	}
	for _, c := range whole {
		n.units = n.units*10 + int64(c-'0')
	}
	n.scale = len(rest) - 1
	for end := 1; end < len(rest); {
		length := min(8, len(rest)-end)
		end += length
		word := binary.LittleEndian.Uint64(text[len(whole)+end-8:]) >> (64 - 8*length)
		digits, _, ok := ParseWord(word, length)
		const notPoint = 0x1010101010101010 // a bit that digits have
		if !ok || word&notPoint != notPoint>>(64-8*length) || n.units >= 9*powers[smallDigits-length] {
			return Number{}, false
		}
		n.units = n.units*powers[length] + digits
	}
	if negative {
		n.units = -n.units
	}
	return n, true
}

// Digits is a number as it was written: Whole.Fraction × 10^Exponent.
type Digits struct {
	Negative        bool
	Whole, Fraction []byte
	Exponent        int
}

// Split checks text as Parse does, and returns its pieces.
func Split(text []byte) (Digits, error) {
	text = bytes.Trim(text, " ")
	if len(text) == 0 {
		return Digits{}, ErrEmpty
	}
	written, rest, ok := Scan(text)
	if !ok || len(rest) > 0 {
		return Digits{}, ErrSyntax
	}
	written, point := written.Significant()
	if point > MaxDigits || written.Count()-point > MaxDigits {
		return Digits{}, ErrRange
	}
	return written, nil
}

// Scan reads the longest number at the start of text.
func Scan(text []byte) (written Digits, rest []byte, ok bool) {
	written.Negative, rest = CutSign(text)
	written.Whole, rest = CutDigits(rest)
	if len(rest) > 0 && rest[0] == '.' {
		written.Fraction, rest = CutDigits(rest[1:])
	}
	if written.Count() == 0 {
		return Digits{}, text, false
	}
	written.Exponent, rest = CutExponent(rest, 'e')
	return written, rest, true
}

// CutSign removes a leading + or -.
func CutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// CutDigits splits text after its leading digits.
func CutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// CutExponent removes a leading exponent, marked by a letter of either case. A huge one saturates.
func CutExponent(text []byte, letter byte) (exponent int, rest []byte) {
	if len(text) == 0 || text[0]|0x20 != letter {
		return 0, text
	}
	negative, rest := CutSign(text[1:])
	digits, rest := CutDigits(rest)
	if len(digits) == 0 {
		return 0, text
	}
	for _, c := range digits {
		exponent = min(exponent*10+int(c-'0'), 1<<40)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, rest
}

// Count returns the number of digits.
func (d Digits) Count() int { return len(d.Whole) + len(d.Fraction) }

// Significant returns the same value with no leading or trailing zeros, and the position of the point:
// the value is 0.WholeFraction × 10^point. Zero has no digits.
func (d Digits) Significant() (trimmed Digits, point int) {
	for len(d.Whole) > 0 && d.Whole[0] == '0' {
		d.Whole = d.Whole[1:]
	}
	for len(d.Fraction) > 0 && d.Fraction[len(d.Fraction)-1] == '0' {
		d.Fraction = d.Fraction[:len(d.Fraction)-1]
	}
	for len(d.Whole) == 0 && len(d.Fraction) > 0 && d.Fraction[0] == '0' {
		d.Fraction = d.Fraction[1:]
		d.Exponent--
	}
	for len(d.Fraction) == 0 && len(d.Whole) > 0 && d.Whole[len(d.Whole)-1] == '0' {
		d.Whole = d.Whole[:len(d.Whole)-1]
		d.Exponent++
	}
	if d.Count() == 0 {
		return Digits{}, 0
	}
	return d, len(d.Whole) + d.Exponent
}

func (d Digits) number() Number {
	scale := len(d.Fraction) - d.Exponent
	zeros := max(0, -scale)
	scale = max(0, scale)
	if units, ok := d.small(zeros); ok {
		return New(units, scale)
	}
	units, _ := new(big.Int).SetString(string(d.Whole)+string(d.Fraction), 10)
	if d.Negative {
		units.Neg(units)
	}
	return fromBig(units.Mul(units, bigPower(zeros)), scale)
}

// small returns the digits, followed by some zeros, if they fit an int64.
func (d Digits) small(zeros int) (units int64, ok bool) {
	if d.Count()+zeros > smallDigits+1 {
		return 0, false
	}
	var n uint64
	for _, digits := range [...][]byte{d.Whole, d.Fraction} {
		for _, c := range digits {
			n = n*10 + uint64(c-'0')
		}
	}
	units = int64(n * uint64(powers[zeros]))
	if d.Negative {
		return -units, units >= 0
	}
	return units, units >= 0
}
