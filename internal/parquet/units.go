package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/vector"
)

// The limits of vector.Numbers.
const (
	mostDecimals = 18
	greatestUnit = 1 << 62
)

// numbersOf returns what the texts of some values would be read as, if all fit units at one scale.
func (p *pool) numbersOf(codes []uint32, hasNulls bool, store *vector.Store) (n vector.Numbers, ok bool) {
	if p.numbered == untried && (p.isInteger() || p.repaysWholeWork(len(codes))) {
		p.numbered = impossible
		if p.numberAll() {
			p.numbered = done
		}
	}
	if p.numbered != done {
		return n, false
	}
	n = p.numbers
	n.Units = choose(&store.Units, n.Units, codes)
	n.Empty = p.nullsOf(codes, hasNulls, store)
	return n, true
}

func (p *pool) nullsOf(codes []uint32, hasNulls bool, store *vector.Store) []bool {
	if !hasNulls {
		return nil
	}
	empty, null := vector.Resize(&store.Empty, len(codes)), uint32(p.count)
	for i, code := range codes {
		empty[i] = code == null
	}
	return empty
}

func (p *pool) numberAll() (ok bool) {
	units, scale := p.integers, p.scale
	if p.kind != Number || scale > mostDecimals {
		return false
	} else if !p.isInteger() {
		units = vector.Resize(&p.numberStore.Units, p.count+1)
		units[p.count] = 0
		switch {
		case p.physical == format.Double: // 15 digits always come back from a double, and 6 from a float
			scale, ok = floatsToUnits(units, littleEndian[float64](p.stored.Data), 1e15, 15)
		case p.physical == format.Float:
			scale, ok = floatsToUnits(units, littleEndian[float32](p.stored.Data), 1e6, 10)
		case p.isDecimal:
			ok = p.narrowDecimals(units[:p.count])
		}
		if !ok {
			return false
		}
	}
	totals := vector.TotalsOf(units)
	least, greatest := min(totals.Least, 0), max(totals.Greatest, 0)
	p.numbers = vector.Numbers{Units: units, Scale: scale, Bound: max(-uint64(least), uint64(greatest))}
	return p.numbers.Bound < greatestUnit && (!p.isUnsigned || least == 0)
}

// floatsToUnits finds the least scale at which each float is the nearest to a decimal whose units are below limit.
// Only one decimal of so few digits rounds to a given float, so that is what the float is printed as.
func floatsToUnits[F float32 | float64](units []int64, floats []F, limit float64, mostDecimals int) (scale int, ok bool) {
	power := 1.0
	for i := 0; i < len(floats); i++ {
		x := floats[i]
		whole := math.RoundToEven(float64(x) * power)
		units[i] = int64(whole)
		if !(math.Abs(whole) < limit) {
			return 0, false
		} else if F(whole/power) != x {
			if scale == mostDecimals {
				return 0, false
			}
			scale, power, i = scale+1, 10*power, -1
		}
	}
	return scale, true
}

func (p *pool) narrowDecimals(units []int64) (ok bool) {
	for i := range units {
		if units[i], ok = narrow(p.bytesOf(i)); !ok {
			return false
		}
	}
	return true
}
