package decimal

import "math/big"

// Total is a number of any width in plain words, so that it can live where the caller likes: a word for
// its scale, length and sign, and then its magnitude.
type Total []big.Word

// Adder adds to totals. Once its scratch space has grown it allocates nothing. The totals that it
// returns are valid until its next call.
type Adder struct {
	before, term, scaled, sum big.Int
	result                    Total
}

// Add returns total + n. A nil total is 0.
func (s *Adder) Add(total Total, n Number) Total {
	units, scale := n.view(&s.term), n.scale
	before := &s.before
	if own := total.view(before); scale > own {
		before = s.scaled.Mul(before, bigPower(scale-own))
	} else if scale < own {
		units, scale = s.scaled.Mul(units, bigPower(own-scale)), own
	}
	size := s.sum.Add(before, units).Bits()
	head := big.Word(scale<<16 | len(size)<<1)
	if s.sum.Sign() < 0 {
		head |= 1
	}
	s.result = append(append(s.result[:0], head), size...)
	return s.result
}

// view makes units share the total's memory.
func (t Total) view(units *big.Int) (scale int) {
	if t == nil {
		units.SetBits(nil)
		return 0
	}
	units.SetBits(t[1:][:uint16(t[0])>>1])
	if t[0]&1 != 0 {
		units.Neg(units)
	}
	return int(t[0] >> 16)
}

// Number returns the total, valid until that changes.
func (t Total) Number() Number {
	units := new(big.Int)
	return fromBig(units, t.view(units))
}
