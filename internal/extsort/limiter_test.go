package extsort

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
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
			var batch Batch
			for i := range 100 {
				key, value := fmt.Sprintf("%04d%03d", rng.IntN(max(c.groups, 1)), rng.IntN(1000)), fmt.Sprintf("%06d", 100*block+i)
				all = append(all, key+value)
				if cutoff := l.Cutoff(); cutoff == nil || key <= string(cutoff) {
					batch.Add([]byte(key), []byte(value))
				}
			}
			refused += 100 - batch.Len()
			if err := l.AddBatch(&batch); err != nil {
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
		l.Close()
		if err != nil || !slices.Equal(got, want) || refused == 0 && c.count > 0 && c.groups == 0 {
			t.Errorf("%+v: %d records of %d, %d refused early, %v", c, len(got), len(want), refused, err)
		}
	}
}

func TestGroupLimiterKeepsTheFirstOfEachGroup(t *testing.T) {
	for _, c := range []struct {
		groups, longest int
		count, budget   int64
	}{
		{3, 9, 0, memory.MiB}, {3, 9, 100, memory.MiB}, {3, 9, 1 << 40, memory.MiB}, {5000, 200, 2, 64 * memory.MiB},
		{5000, 200, 1, 256 * memory.KiB}, {300, 30, 7, 256 * memory.KiB}, {5, 100_000, 2, 128 * memory.KiB},
	} {
		config := Config{Order{Tie: ByValue}, memory.Resources{Budget: c.budget, Threads: 3, TempDir: t.TempDir()}}
		l, err := NewGroupLimiter(config, Limit{Count: c.count, GroupLength: func([]byte) int { return 4 }})
		if err != nil {
			t.Fatal(err)
		}
		rng := rand.New(rand.NewPCG(1, 1))
		var all, want, got []string
		var adding sync.WaitGroup
		for range config.Threads {
			batches := make([]Batch, 20)
			for i := range min(10_000, 10_000_000/c.longest) {
				key := fmt.Sprintf("%04d%02d%07d", rng.IntN(c.groups), rng.IntN(30), rng.IntN(3))
				value := strings.Repeat(fmt.Sprint(rng.IntN(10)), rng.IntN(c.longest))
				all = append(all, key+value)
				batches[i%len(batches)].Add([]byte(key), []byte(value))
			}
			add := l.NewAdder()
			adding.Go(func() {
				for i := range batches {
					if err := add(&batches[i]); err != nil {
						t.Error(err)
					}
				}
			})
		}
		adding.Wait()
		slices.Sort(all)
		for i, record := range all {
			if before := i - int(c.count); before < 0 || !strings.HasPrefix(all[before], record[:4]) {
				want = append(want, record[4:])
			}
		}
		slices.Sort(want)
		sorter := New(config)
		if err = l.MoveTo(sorter); err == nil {
			err = sorter.Drain(Each(func(key, value []byte) error {
				got = append(got, string(key)+string(value))
				return nil
			}))
		}
		sorter.Close()
		l.Close()
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%+v: %d records of %d, %v", c, len(got), len(want), err)
		}
	}
}
