package aggregate

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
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

func TestGlanceAgreesWithPortable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	data := make([]byte, 200+memory.Padding)
	for i := range data {
		data[i] = "\x00a\x10"[rng.IntN(3)]
	}
	var table hashTable
	for range 200 {
		keys := make([]expr.Span, 1+rng.IntN(100))
		for i := range keys {
			from := rng.Uint32N(150)
			keys[i] = expr.Span{From: from, To: from + rng.Uint32N(20)}
		}
		want := make([]uint32, len(keys))
		table.find(want, data, keys)
		var lists [2][]uint32
		for i, find := range [...]func([]uint32, []uint32, []byte, []expr.Span, []byte, []byte, int) int{glance, glancePortable} {
			rows, missed := make([]uint32, len(keys)), make([]uint32, len(keys))
			lists[i] = missed[:find(rows, missed, data, keys, table.index.bytes, table.rows.bytes, table.shift())]
			for j, row := range rows {
				if !bytes.Equal(table.key(want[j]), within(data, keys[j])) || row != want[j] && !slices.Contains(lists[i], uint32(j)) {
					t.Fatalf("%q has the wrong row", within(data, keys[j]))
				}
			}
		}
		if !slices.Equal(lists[0], lists[1]) {
			t.Fatalf("missed %v, want %v", lists[0], lists[1])
		}
	}
}

func FuzzKeys(f *testing.F) {
	for _, seed := range [][2]string{{"a", "a,"}, {"a,b", "a!"}, {"a\x00", "a,\x01"}, {"", ","}, {"a,,", "a,\x00"},
		{"long,-,\xac,,key,\x02\x01\x03,more", "long,-,\xac,,key,\x03,and,more"}} {
		f.Add([]byte(seed[0]), []byte(seed[1]))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		keys := Keys{Separator: ',', Keyed: true}
		x, y := keys.appendSortable(nil, a), keys.appendSortable(nil, b)
		want := slices.CompareFunc(bytes.Split(a, []byte(",")), bytes.Split(b, []byte(",")), bytes.Compare)
		if keys.Compare(a, b) != want || bytes.Compare(x, y) != want || bytes.HasPrefix(y, x) != (want == 0) || !bytes.Equal(keys.appendPlain(nil, x), a) {
			t.Fatalf("%q and %q become %q and %q", a, b, x, y)
		}
	})
}

func FuzzParseSpecs(f *testing.F) {
	for _, seed := range []string{"count", "n=count,sum:a=b,p99.9:x:y", "p:1", "p-0:1", "p100.1:1", "=,", "median:", "p0:0:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		specs, _ := ParseSpecs(list)
		for _, spec := range specs {
			again, err := ParseSpecs(spec.String())
			spec.Name = ""
			if err != nil || again[0] != spec {
				t.Fatalf("%+v reads back as %+v, %v", spec, again, err)
			}
		}
	})
}

func FuzzPartialLine(f *testing.F) {
	f.Add([]byte("key\tmore"), []byte("\x00\x01"), uint(7), byte(1))
	f.Add([]byte(""), []byte("\x00"), uint(12), byte(0x40))
	f.Fuzz(func(t *testing.T, fields, piece []byte, at uint, flip byte) {
		partials := NewPartials(Keys{Separator: '\t', Keyed: true, Windowed: true}, "options")
		key, piece := append(AppendWindow(nil, -1), fields...), append([]byte{headTag}, piece...)
		line := bytes.TrimSuffix(partials.AppendLine(nil, key, piece), []byte("\n"))
		for _, flip := range []byte{0, flip} {
			line[at%uint(len(line))] ^= flip
			gotKey, gotPiece, err := partials.NewReader().Parse(line)
			if err == nil && (!bytes.Equal(gotKey, key) || !bytes.Equal(gotPiece, piece)) || err != nil && flip == 0 {
				t.Fatalf("%q reads as %q, %q, %v", line, gotKey, gotPiece, err)
			}
		}
	})
}

// A state that has passed its checksum is either refused or gives a row, in a table as in a combiner.
func FuzzState(f *testing.F) {
	specs, _ := ParseSpecs("count,stddev:1,min:1,last:2,median:1,collect:2")
	plan, _ := NewPlan(specs, Keys{Separator: '\t'})
	const head = "\x00\x02\x02\x00\x08\x02\x00\x14\x01\x00\x02\x01\x01z"
	for _, seed := range []string{"", head, head + "\x01\x02\x80\x00\x02\x02\x01y\x01", head[:6], "\x03\x00\x01", "\x01\x01x\x00", "\x00\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00\x02"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		var printed []byte
		output := Rows(plan, RowFormat{}, func(rows []byte) error {
			printed = append(printed, rows...)
			return nil
		})
		check := func(err error) {
			if !errors.Is(err, ErrDamaged) && (err != nil || bytes.Count(printed, []byte("\t")) < len(specs)-1) {
				t.Fatalf("got %q, %v", printed, err)
			}
			printed = nil
		}
		collector := NewCollector(plan, memory.Resources{Budget: memory.MiB, Threads: 1, TempDir: t.TempDir()}, 1)
		defer collector.Close()
		check(cmp.Or(collector.NewTable().Absorb(nil, state, 1), collector.Drain(output)))
		combiner := NewCombiner(plan, output)
		check(cmp.Or(combiner.Write(nil, state, state), combiner.Flush()))
	})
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
