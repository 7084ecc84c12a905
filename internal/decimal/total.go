package decimal

import "math/big"

// Total is a sum that changes in place, so that adding to it allocates nothing once it has grown.
// The zero value is 0.
type Total struct {
	units big.Int
	scale int
}

// Adder holds the scratch space for adding to totals.
type Adder struct{ a, b, product, scaled big.Int }

// Add adds n to total.
func (s *Adder) Add(total *Total, n Number) { s.add(total, n.view(&s.a), n.scale) }

// AddProduct adds a × b to total.
func (s *Adder) AddProduct(total *Total, a, b Number) {
	s.add(total, s.product.Mul(a.view(&s.a), b.view(&s.b)), a.scale+b.scale)
}

func (s *Adder) add(total *Total, units *big.Int, scale int) {
	if scale > total.scale {
		total.units.Set(s.scaled.Mul(&total.units, bigPower(scale-total.scale)))
		total.scale = scale
	} else if scale < total.scale {
		units = s.scaled.Mul(units, bigPower(total.scale-scale))
	}
	total.units.Add(&total.units, units)
}

// view returns the units, which must not be changed, using spare if they are small.
func (n Number) view(spare *big.Int) *big.Int {
	if n.wide != nil {
		return n.wide
	}
	return spare.SetInt64(n.units)
}

// Number returns the total, valid until that changes.
func (t *Total) Number() Number { return fromBig(&t.units, t.scale) }

// Clear makes the total 0, and keeps its memory.
func (t *Total) Clear() {
	t.units.SetInt64(0)
	t.scale = 0
}

// Size returns the bytes that the total's digits occupy.
func (t *Total) Size() int { return 8 * cap(t.units.Bits()) }
