package decimal

import (
	"math/big"
	"math/bits"
)

// Long is a whole number of 256 bits in two's complement, lowest word first. It holds the units of a sum
// that has outgrown an int64, as sums of floats printed in full soon do.
type Long [4]uint64

// longBits bounds the results of Shift and Add. That leaves room for 2^60 calls of AddProduct.
const longBits = 250

// AddProduct adds a × b × 10^digits. It refuses digits below 0 and above 18.
func (l *Long) AddProduct(a, b int64, digits int) (ok bool) {
	if uint(digits) > smallDigits {
		return false
	}
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	second, first := bits.Mul64(low, uint64(powers[digits]))
	third, middle := bits.Mul64(high, uint64(powers[digits]))
	second, carry := bits.Add64(second, middle, 0)
	third += carry
	// To subtract is to add the complement, and 1.
	flip := uint64((a ^ b) >> 63)
	l[0], carry = bits.Add64(l[0], first^flip, flip&1)
	l[1], carry = bits.Add64(l[1], second^flip, carry)
	l[2], carry = bits.Add64(l[2], third^flip, carry)
	l[3] += flip + carry
	return true
}

// length returns the bits that the number takes, besides its sign.
func (l *Long) length() int {
	flip, top := uint64(int64(l[3])>>63), 3
	for top > 0 && l[top] == flip {
		top--
	}
	return 64*top + bits.Len64(l[top]^flip)
}

// Shift multiplies by 10^digits, unless the result might not fit.
func (l *Long) Shift(digits int) (ok bool) {
	if l.length()+digits*10/3 >= longBits {
		return false
	}
	for ; digits > 0; digits -= smallDigits {
		var carry uint64
		for i, word := range l {
			high, low := bits.Mul64(word, uint64(powers[min(digits, smallDigits)]))
			l[i], carry = bits.Add64(low, carry, 0)
			carry += high
		}
	}
	return true
}

// Add adds other, unless the result might not fit.
func (l *Long) Add(other *Long) (ok bool) {
	if max(l.length(), other.length()) >= longBits {
		return false
	}
	var carry uint64
	for i := range l {
		l[i], carry = bits.Add64(l[i], other[i], carry)
	}
	return true
}

// Number returns l / 10^scale.
func (l *Long) Number(scale int) Number {
	if l.length() < 64 {
		return New(int64(l[0]), scale)
	}
	var wide struct { // takes one allocation
		units big.Int
		words [len(l)]big.Word
	}
	flip := uint64(int64(l[3]) >> 63)
	carry := flip & 1
	for i, word := range l {
		word, carry = bits.Add64(word^flip, 0, carry)
		wide.words[i] = big.Word(word)
	}
	wide.units.SetBits(wide.words[:])
	if flip != 0 {
		wide.units.Neg(&wide.units)
	}
	return Number{wide: &wide.units, scale: scale}
}
