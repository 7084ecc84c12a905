package decimal

import (
	"math/big"
	"math/bits"
)

// Total is a number of any width in plain words, so that it can live where the caller likes: a word for
// its scale, length and sign, and then its magnitude.
type Total []big.Word

// Adder adds to totals. Once its scratch space has grown it allocates nothing. The totals that it
// returns are valid until its next call.
type Adder struct {
	before, a, b, product, scaled, sum big.Int
	result                             Total
}

// Add returns total + n. A nil total is 0.
func (s *Adder) Add(total Total, n Number) Total { return s.add(total, n.view(&s.a), n.scale) }

// AddProduct returns total + a × b.
func (s *Adder) AddProduct(total Total, a, b Number) Total {
	return s.add(total, s.product.Mul(a.view(&s.a), b.view(&s.b)), a.scale+b.scale)
}

func (s *Adder) add(total Total, units *big.Int, scale int) Total {
	before := &s.before
	if own := total.view(before); scale > own {
		before = s.scaled.Mul(before, bigPower(scale-own))
	} else if scale < own {
		units, scale = s.scaled.Mul(units, bigPower(own-scale)), own
	}
	size := s.sum.Add(before, units).Bits()
	zeros := max(0, 2-len(size)) // for AddInPlace
	head := big.Word(scale<<16 | (len(size)+zeros)<<1)
	if s.sum.Sign() < 0 {
		head |= 1
	}
	s.result = append(append(append(s.result[:0], head), size...), make(Total, zeros)...)
	return s.result
}

// AddInPlace adds a × b to the total, if that needs no more words, scale or change of sign.
// It is several times faster than an Adder, and succeeds for nearly every value of a long sum.
func (t Total) AddInPlace(a, b Number) (ok bool) {
	size, shift := t[1:][:uint16(t[0])>>1], int(t[0]>>16)-a.scale-b.scale
	if a.wide != nil || b.wide != nil || shift < 0 || shift > smallDigits || len(size) < 2 || len(size) > 4 {
		return false
	}
	high, low := bits.Mul64(magnitude(a.units), magnitude(b.units))
	var term, sum [4]uint64
	var carry uint64
	term[1], term[0] = bits.Mul64(low, uint64(powers[shift]))
	high, low = bits.Mul64(high, uint64(powers[shift]))
	term[1], carry = bits.Add64(term[1], low, 0)
	term[2] = high + carry
	// To subtract is to add the complement, and 1.
	subtract := (uint64(a.units^b.units)>>63 ^ uint64(t[0])) & 1
	carry = subtract
	for i, word := range size {
		sum[i], carry = bits.Add64(uint64(word), term[i]^-subtract, carry)
	}
	if carry != subtract || len(size) == 2 && term[2] != 0 {
		return false
	}
	for i := range size {
		size[i] = big.Word(sum[i])
	}
	return true
}

// view makes units share the total's memory.
func (t Total) view(units *big.Int) (scale int) {
	if t == nil {
		units.SetBits(nil)
		return 0
	}
	if units.SetBits(t[1:][:uint16(t[0])>>1]); t[0]&1 != 0 {
		units.Neg(units)
	}
	return int(t[0] >> 16)
}

// Number returns the total, valid until that changes.
func (t Total) Number() Number {
	units := new(big.Int)
	return fromBig(units, t.view(units))
}
