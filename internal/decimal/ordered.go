package decimal

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// The ordered form of a number is two bytes for the sign and the position of the point, the first 19
// significant digits as a uint64, and any further ones as text. A negative number has all of that
// inverted, and then a byte that puts it after its own extensions. Zero is the first two bytes alone.
// Users store this form: it must never change.
const (
	zeroMark      = 0x8000
	pointBias     = 0xc000
	leadingDigits = 19
	orderedHead   = 10
	maxPoint      = 2*MaxDigits + 40 // room for a sum of squares
)

// AppendOrdered appends n so that equal numbers give equal bytes, and bytes compare as numbers do.
func (n Number) AppendOrdered(dst []byte) []byte {
	if n.Sign() == 0 {
		return binary.BigEndian.AppendUint16(dst, zeroMark)
	}
	var length int
	var leading uint64
	var further []byte
	if n.wide == nil {
		leading = magnitude(n.units)
		length = countDigits(leading)
		leading *= uint64(powers[leadingDigits-length])
	} else {
		digits := bytes.TrimPrefix(n.wide.Append(nil, 10), []byte("-"))
		leading, _ = strconv.ParseUint(string(digits[:leadingDigits]), 10, 64) // wide units have that many
		length, further = len(digits), bytes.TrimRight(digits[leadingDigits:], "0")
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(dst, uint16(pointBias+length-n.scale))
	dst = append(binary.BigEndian.AppendUint64(dst, leading), further...)
	if n.Sign() < 0 {
		invert(dst[start:])
		dst = append(dst, 0xff)
	}
	return dst
}

func invert(data []byte) {
	for i := range data {
		data[i] = ^data[i]
	}
}

// FromOrdered reads exactly what AppendOrdered wrote.
func FromOrdered(data []byte) (n Number, ok bool) {
	if len(data) < orderedHead || len(data) > 2*maxPoint {
		return Number{}, len(data) == 2 && binary.BigEndian.Uint16(data) == zeroMark
	}
	mark := binary.BigEndian.Uint16(data)
	leading := binary.BigEndian.Uint64(data[2:])
	further := data[orderedHead:]
	sign := int64(1)
	if mark < zeroMark {
		if further, ok = bytes.CutSuffix(further, []byte{0xff}); !ok {
			return Number{}, false
		}
		mark, leading, further, sign = ^mark, ^leading, bytes.Clone(further), -1
		invert(further)
	}
	point := int(mark) - pointBias
	if _, junk := CutDigits(further); len(junk) > 0 || leading < 1e18 || leading >= 1e19 || max(point, -point) > maxPoint {
		return Number{}, false
	}
	if len(further) > 0 || leading%10 != 0 {
		digits := Digits{Negative: sign < 0, Fraction: append(strconv.AppendUint(nil, leading, 10), further...), Exponent: point}
		return digits.number(), true
	}
	scale := leadingDigits - point
	for _, zeros := range [...]int{16, 8, 4, 2, 1} {
		if unit := uint64(powers[zeros]); leading%unit == 0 {
			leading, scale = leading/unit, scale-zeros
		}
	}
	return scaled(sign*int64(leading), scale), true
}
