package extsort

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/memory"
)

func TestLimiterKeepsTheFirstOfEachGroup(t *testing.T) {
	for _, c := range []struct {
		groups        int // 0 for none
		count, budget int64
	}{{0, 0, memory.MiB}, {0, 7, memory.MiB}, {0, 5000, 128 * memory.KiB}, {3, 10, memory.MiB}, {5000, 2, 64 * memory.MiB}, {5000, 1, 256 * memory.KiB}} {
		limit := Limit{Count: c.count}
		if c.groups > 0 {
			limit.GroupLength = func([]byte) int { return 4 }
		}
		l := NewLimiter(Config{Resources: memory.Resources{Budget: c.budget, Threads: 2, TempDir: t.TempDir()}}, limit)
		rng := rand.New(rand.NewPCG(1, 1))
		var all, want, got []string
		refused := 0
		for block := range 800 {
			var batch, kept Batch
			for i := range 100 {
				key, value := fmt.Sprintf("%04d%03d", rng.IntN(max(c.groups, 1)), rng.IntN(1000)), fmt.Sprintf("%06d", 100*block+i)
				all = append(all, key+value)
				if cutoff := l.Cutoff(); cutoff == nil || key <= string(cutoff) {
					batch.Add([]byte(key), []byte(value))
				}
			}
			l.Sift(&kept, &batch)
			refused += 100 - kept.Len()
			if err := l.AddBatch(&kept); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(all)
		for i, record := range all {
			if before := i - int(c.count); before < 0 || !strings.HasPrefix(all[before], record[:4]) {
				want = append(want, record)
			}
		}
		err := l.Drain(func(key, value []byte) error {
			got = append(got, string(key)+string(value))
			return nil
		})
		if l.Close(); err != nil || !slices.Equal(got, want) || refused == 0 && c.count > 0 {
			t.Errorf("%+v: %d records of %d, %d refused early, %v", c, len(got), len(want), refused, err)
		}
	}
}
