package collect

import (
	"bytes"
	"cmp"
	"errors"
	"testing"

	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
)

// A state that has passed its checksum is either refused or gives a row, in a table as in a combiner.
func FuzzState(f *testing.F) {
	specs, _ := aggregate.ParseSpecs("count,stddev:1,min:1,last:2,median:1,collect:2")
	plan, _ := aggregate.NewPlan(specs, aggregate.Keys{Separator: '\t'})
	const head = "\x00\x02\x02\x00\x08\x02\x00\x14\x01\x00\x02\x01\x01z"
	for _, seed := range []string{"", head, head + "\x01\x02\x80\x00\x02\x02\x01y\x01", head[:6], "\x000\x00\x00\x020", "\x03\x00\x01", "\x01\x01x\x00", "\x00\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00\x02"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		var printed []byte
		output := aggregate.Rows(plan, aggregate.RowFormat{}, func(rows []byte) error {
			printed = append(printed, rows...)
			return nil
		})
		check := func(err error) {
			isRefused := errors.Is(err, aggregate.ErrDamaged) || errors.Is(err, aggregate.ErrMixed)
			if !isRefused && (err != nil || bytes.Count(printed, []byte("\t")) < len(specs)-1) {
				t.Fatalf("got %q, %v", printed, err)
			}
			printed = nil
		}
		collector := NewCollector(plan, memory.Resources{Budget: memory.MiB, Threads: 1, TempDir: t.TempDir()}, 1)
		defer collector.Close()
		check(cmp.Or(collector.NewTable().Absorb(nil, state, 1), collector.Drain(output)))
		combiner := aggregate.NewCombiner(plan, output)
		check(cmp.Or(combiner.Write(nil, state, state), combiner.Flush()))
	})
}
