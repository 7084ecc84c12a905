package vector

import "math"

// Totals is what one pass tells of some integers. The sum may have wrapped around.
type Totals struct{ Sum, Least, Greatest int64 }

// TotalsOf returns those of some integers. If there are none, the least is above the greatest.
func TotalsOf(values []int64) Totals {
	t := Totals{Least: math.MaxInt64, Greatest: math.MinInt64}
	for _, n := range t.addVectors(values) {
		t.Sum += n
		t.Least = min(t.Least, n)
		t.Greatest = max(t.Greatest, n)
	}
	return t
}
