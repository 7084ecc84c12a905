package collect

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

func TestOnlyBestKeepsTheBestAndFewOthers(t *testing.T) {
	const keys, wanted = 5000, 5
	plan, _ := aggregate.NewPlan([]aggregate.Spec{{Op: "sum", Field: "x"}}, aggregate.Keys{Separator: '\t', Keyed: true})
	for seed := range uint64(20) {
		rng, sums := rand.New(rand.NewPCG(seed, 1)), make([]int64, keys)
		c := NewCollector(plan, memory.Resources{Budget: 64 * memory.MiB, Threads: 1, TempDir: t.TempDir()}, 3)
		for range 3 {
			table := c.NewTable()
			for key := range sums {
				units := int64(1e6/(1+rng.IntN(keys))) * int64(1-rng.IntN(4)/3*2) // a key is seldom large in two tables
				sums[key] += units
				b := &aggregate.Batch{Rows: []uint32{0}, Numbers: []vector.Numbers{{Units: []int64{units}, Bound: 1e6}}}
				b.Keys = table.PackIntegers([]vector.Integers{{Values: []int64{int64(key)}}}, new(vector.Store))
				if err := table.Add(b); err != nil {
					t.Fatal(err)
				}
			}
		}
		rows := []byte{'\n'}
		output := aggregate.Rows(plan, aggregate.RowFormat{}, func(more []byte) error {
			rows = append(rows, more...)
			return nil
		})
		output.OnlyBest = wanted
		if err := c.Drain(output); err != nil {
			t.Fatal(err)
		}
		c.Close()
		least := slices.Sorted(slices.Values(sums))[keys-wanted]
		for key, sum := range sums {
			isNeeded := sum >= least || bytes.Contains(rows, []byte("\n"+strconv.Itoa(key)+"\t"))
			if isNeeded && !bytes.Contains(rows, fmt.Appendf(nil, "\n%d\t%d\n", key, sum)) {
				t.Fatalf("seed %d: key %d lacks its sum of %d", seed, key, sum)
			}
		}
		if count := bytes.Count(rows, []byte{'\n'}); seed == 0 && count > keys/8 {
			t.Errorf("%d rows are left", count)
		}
	}
}
