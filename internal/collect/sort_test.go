package collect

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortShorts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		sparse := func() uint64 { return rng.Uint64() & rng.Uint64() >> rng.IntN(65) }
		mask := short{sparse(), sparse()}
		list := make([]short, rng.IntN(1<<rng.IntN(15)))
		for i := range list {
			list[i] = short{rng.Uint64() & mask.high, rng.Uint64() & mask.low}
		}
		want := slices.SortedFunc(slices.Values(list), func(a, b short) int { return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low)) })
		sortShorts(list, make([]short, len(list)), false)
		if !slices.Equal(list, want) {
			t.Fatalf("%d numbers under the mask %x are out of order", len(list), mask)
		}
	}
}

func TestSelectIndex(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		units, spread := make([]int64, 1+rng.IntN(300)), int64(1)<<rng.IntN(12)
		for i := range units {
			units[i] = rng.Int64N(spread) - spread/2
		}
		want, index := slices.Sorted(slices.Values(units)), rng.IntN(len(units))
		selectIndex(units, index)
		slices.Sort(units[:index])
		slices.Sort(units[index+1:])
		if !slices.Equal(units, want) {
			t.Fatalf("at %d: %v", index, units)
		}
	}
}
