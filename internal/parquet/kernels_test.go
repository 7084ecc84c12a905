package parquet

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrtools/internal/vector"
)

func TestKernelsAgreeWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		count, greatest := r.IntN(70), 1+r.Uint32N(3)
		defs, values := make([]uint32, count), make([]int64, count)
		totals := vector.Totals{Least: math.MaxInt64, Greatest: math.MinInt64}
		for i := range defs {
			defs[i], values[i] = r.Uint32N(greatest+1), int64(r.Uint64())>>r.IntN(64)
			totals = vector.Totals{Sum: totals.Sum + values[i], Least: min(totals.Least, values[i]), Greatest: max(totals.Greatest, values[i])}
		}
		room := func() []uint32 { return make([]uint32, count) }
		defined, low, span := countDefinedPortable(defs, greatest), r.Uint64()>>r.IntN(64), r.Uint64()>>r.IntN(64)
		switch codes := countTo(defined + 1); {
		case countDefined(defs, greatest) != defined, allBelow(defs, greatest) != (defined == 0), !allBelow(defs, greatest+1):
			t.Fatalf("%v is miscounted", defs)
		case !slices.Equal(spread(room(), codes, defs, greatest, 99), spreadPortable(room(), codes, defs, greatest, 99)):
			t.Fatalf("%v is spread wrongly", defs)
		case !slices.Equal(keepWithin(room(), countTo(count), values, low, span), keepWithinPortable(room(), countTo(count), values, low, span)):
			t.Fatalf("the wrong ones of %v are kept", values)
		case vector.TotalsOf(values) != totals:
			t.Fatalf("%v has the wrong totals", values)
		}
	}
}
