package collect

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/aggregate"
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

func randomTexts(count int, text func() string) (texts expr.Texts) {
	for range count {
		from := uint32(len(texts.Data))
		texts.Data = append(texts.Data, text()...)
		texts.Spans = append(texts.Spans, expr.Span{From: from, To: uint32(len(texts.Data))})
	}
	texts.Data = slices.Grow(texts.Data, memory.Padding)
	return texts
}

// randomBlocks returns batches whose numbers change their form now and then. Some have mostly one key.
func randomBlocks(varied bool) (blocks [300][3]aggregate.Batch) {
	rng := rand.New(rand.NewPCG(1, 1))
	for seq := range blocks {
		for part := range blocks[seq] {
			b, count := &blocks[seq][part], 1+rng.IntN(aggregate.BatchRows)
			b.Base = uint64(seq+1) << 30
			b.Keys = randomTexts(count, func() string {
				if seq%100 > 80 && rng.IntN(4) > 0 {
					return "a key that is longer than thirty-two bytes"
				}
				return strconv.Itoa(rng.IntN(70_000))
			})
			b.Texts = []expr.Texts{randomTexts(count, func() string { return strconv.Itoa(rng.IntN(5000) << (rng.IntN(400) / 399 * 40)) })}
			b.Texts = append(b.Texts, b.Texts[0]) // a field that is both picked and listed has two columns
			numbers, hasEmpty := expr.Numbers{Scale: seq / 70, Bound: 1000}, rng.IntN(3) == 0
			for i := range count {
				b.Rows, numbers.Units = append(b.Rows, uint32(part*aggregate.BatchRows+i)), append(numbers.Units, rng.Int64N(1000)-500)
				if varied && seq%40 == 9 {
					numbers.Wide = append(numbers.Wide, decimal.New(int64(rng.Uint64()), rng.IntN(50)))
				} else if hasEmpty {
					numbers.Empty = append(numbers.Empty, i%7 == 0)
					if i%7 == 0 {
						numbers.Units[i] = 0
					}
				}
			}
			b.Numbers = []expr.Numbers{numbers}
		}
	}
	return blocks
}

func TestShardsAgreeWithOneTable(t *testing.T) {
	for list, varied := range map[string]bool{
		"count,stddev:1,min:1,maxtext:2": true, "median:1,distinct:2": false, "last:2,p9:1,distinct:2,collect:2": true,
	} {
		if testing.Short() && !varied {
			continue
		}
		specs, _ := aggregate.ParseSpecs(list)
		plan, _ := aggregate.NewPlan(specs, aggregate.Keys{Separator: '\t', Keyed: true})
		blocks := randomBlocks(varied)
		reduce := func(tables int, budget int64) (rows []byte) {
			collector := NewCollector(plan, memory.Resources{Budget: budget, Threads: 2, TempDir: t.TempDir()}, tables)
			defer collector.Close()
			var threads errgroup.Group
			for first := range tables {
				table := collector.NewTable()
				threads.Go(func() (err error) {
					for seq := first; seq < len(blocks); seq += tables {
						for part := 0; part < len(blocks[seq]) && err == nil; part++ {
							err = table.Add(&blocks[seq][part])
						}
					}
					return err
				})
			}
			err := threads.Wait()
			if err == nil {
				err = collector.Drain(aggregate.Rows(plan, aggregate.RowFormat{ListSeparator: ","}, func(more []byte) error {
					rows = append(rows, more...)
					return nil
				}))
			}
			if err != nil || (tables > 1) != (collector.shards != nil) {
				t.Fatalf("%s: %d tables made %d shards: %v", list, tables, len(collector.shards), err)
			}
			return rows
		}
		const tables = 12
		want := reduce(1, memory.GiB)
		for _, budget := range []int64{memory.GiB, 8 * tables * leastSharedLimit} {
			if !bytes.Equal(reduce(tables, budget), want) {
				t.Errorf("%s: the rows differ under a budget of %d", list, budget)
			}
		}
	}
}
