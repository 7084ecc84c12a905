package extsort

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

type pair struct{ key, value string }

// randomText draws from few letters, after a shared start, so that ties of every depth occur.
func randomText(rng *rand.Rand, start string, letters, longest int) string {
	text := []byte(start[:len(start)-rng.IntN(min(2, len(start)+1))])
	for range rng.IntN(longest + 1) {
		text = append(text, "\x00\xffab\x80"[rng.IntN(letters)])
	}
	return string(text)
}

func TestSorterEqualsAStableSort(t *testing.T) {
	clitest.ForSeeds(t, 32, func(t *testing.T, rng *rand.Rand) {
		config := Config{
			Order{Descending: rng.IntN(2) == 0, Tie: Tie(rng.IntN(4))},
			memory.Resources{Budget: []int64{1, 4 * memory.MiB, memory.GiB}[rng.IntN(3)], Threads: 1 + rng.IntN(4), TempDir: t.TempDir()},
		}
		shape := []struct{ count, start int }{{0, 0}, {40, 70_000}, {3000, 600}, {100_000, 0}, {100_000, 13}}[rng.IntN(5)]
		start, letters, longest := strings.Repeat("s", shape.start), 1+rng.IntN(5), rng.IntN(20)
		sorter := New(config)
		defer sorter.Close()
		var want, got []pair
		for range shape.count {
			p := pair{randomText(rng, start, letters, longest), randomText(rng, start, 5, 9)}
			want = append(want, p)
			if err := sorter.Add([]byte(p.key), []byte(p.value)); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortStableFunc(want, func(a, b pair) int {
			if config.Descending {
				a.key, b.key = b.key, a.key
			}
			if a.key != b.key {
				return strings.Compare(a.key, b.key)
			}
			return strings.Compare(a.value, b.value) * []int{ByValue: 1, ByValueDescending: -1, FirstOnly: 0}[config.Tie]
		})
		if config.Tie == FirstOnly {
			want = slices.CompactFunc(want, func(a, b pair) bool { return a.key == b.key })
		}
		err := sorter.Drain(Each(func(key, value []byte) error {
			got = append(got, pair{string(key), string(value)})
			return nil
		}))
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%+v: %d records, want %d; error %v", config, len(got), len(want), err)
		}
	})
}

func TestScatterEqualsAStableSort(t *testing.T) {
	clitest.ForSeeds(t, 200, func(t *testing.T, rng *rand.Rand) {
		entries, digits, stretch := make([]entry, 40+rng.IntN(20_000)), 2+rng.IntN(14), 1+rng.IntN(2)*rng.IntN(500)
		for i := range entries {
			entries[i].prefix = entries[max(i-1, 0)].prefix
			if rng.IntN(stretch) == 0 {
				entries[i].prefix = uint64(rng.IntN(1 + rng.IntN(digits)))
			}
			entries[i].spans[keySide] = memory.Span(i)
		}
		entries[0].prefix, entries[1].prefix = 1, 0
		want := slices.Clone(entries)
		slices.SortStableFunc(want, func(a, b entry) int { return int(a.prefix) - int(b.prefix) })
		p := planner{leafSize: 1 + rng.IntN(1000)}
		pieces := p.split(group{entries: entries}, make([]entry, rng.IntN(len(entries))), noBits, 1+rng.IntN(5))
		for _, piece := range pieces {
			slices.SortStableFunc(piece.entries, func(a, b entry) int { return int(a.prefix) - int(b.prefix) })
		}
		if !slices.Equal(entries, want) {
			t.Fatalf("%d entries in %d pieces are out of order", len(entries), len(pieces))
		}
	})
}

func TestAFailingSinkEndsTheSort(t *testing.T) {
	for _, budget := range []int64{1, memory.GiB} {
		sorter := New(Config{Resources: memory.Resources{Budget: budget, Threads: 3, TempDir: t.TempDir()}})
		for i := range 100_000 {
			if err := sorter.Add([]byte{byte(i), byte(i >> 8)}, nil); err != nil {
				t.Fatal(err)
			}
		}
		calls := 0
		err := sorter.Drain(Sink{Write: func([]byte, Records) error { calls++; return io.ErrShortWrite }})
		sorter.Close()
		if !errors.Is(err, io.ErrShortWrite) || calls != 1 {
			t.Errorf("budget %d: error %v after %d calls", budget, err, calls)
		}
	}
}

func TestAMappedFileThatShrinksIsAnError(t *testing.T) {
	path := clitest.TempFile(t, strings.Repeat("the same long line\n", 200_000))
	in, err := input.Open([]string{path}, input.Options{Format: record.TSV})
	if err != nil {
		t.Fatal(err)
	}
	in.MapLimit = memory.GiB
	sorter := New(Config{Resources: memory.Resources{Budget: memory.GiB, Threads: 2}})
	defer sorter.Close()
	keys := LineKeys{Parts: []key.Part{key.WholeLine}}
	err = pipeline.Run(in, 2, func() pipeline.Work[Batch] { return keys.NewFiller() }, func(_ *record.Block, b *Batch) error { return sorter.AddBatch(b) })
	if err := errors.Join(err, os.Truncate(path, 100)); err != nil {
		t.Fatal(err)
	}
	if err := sorter.Drain(Lines(io.Discard, '\n')); !errors.Is(err, memory.ErrShrank) {
		t.Errorf("sorting gave %v", err)
	}
	if err := in.Close(); !errors.Is(err, memory.ErrShrank) {
		t.Errorf("closing gave %v", err)
	}
}

func TestDigitsEqualThePortableOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		entries := make([]entry, rng.IntN(20))
		for i := range entries {
			entries[i].prefix = rng.Uint64()
		}
		mask := topBits(rng.Uint64()>>rng.IntN(64), rng.IntN(17))
		got, want := make([]uint16, len(entries)), make([]uint16, len(entries))
		extractDigits(got, entries, mask)
		extractDigitsPortable(want, entries, mask)
		if !slices.Equal(got, want) {
			t.Fatalf("mask %x: %x, want %x", mask, got, want)
		}
	}
}

func sampleRun(t testing.TB) []byte {
	t.Helper()
	var stored bytes.Buffer
	run, line := NewRunWriter(&stored, 1), []byte("a whole line")
	if err := errors.Join(run.Add([]byte("key"), []byte("value")), run.Add(line[2:7], line), run.Close()); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func readRun(stored []byte) (pairs []pair, err error) {
	err = NewRunReader(bytes.NewReader(stored)).Each(func(key, value []byte) error {
		pairs = append(pairs, pair{string(key), string(value)})
		return nil
	})
	return pairs, err
}

func TestEveryCutOrFlipOfARunIsFound(t *testing.T) {
	stored := sampleRun(t)
	if pairs, err := readRun(stored); err != nil || !slices.Equal(pairs, []pair{{"key", "value"}, {"whole", "a whole line"}}) {
		t.Fatalf("read %q, %v", pairs, err)
	}
	for i := range stored {
		flipped := slices.Clone(stored)
		flipped[i] ^= 0x40
		for _, damaged := range [][]byte{stored[:i], flipped, stored[i+1:]} {
			if _, err := readRun(damaged); !errors.Is(err, ErrDamagedRun) {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
}

// FuzzExtent goes past the checksum, which random bytes would never pass.
func FuzzExtent(f *testing.F) {
	f.Add([]byte("\x05\x06keyvalue\x04\x05\x01line"))
	f.Add([]byte("\xff\xff\xff\xff\x0f\x01\xff"))
	f.Fuzz(func(t *testing.T, extent []byte) {
		b := Batch{data: append(reserve(nil, len(extent)), extent...)}
		if !b.parseExtent() {
			return
		}
		for i := range b.Len() {
			if key, value := b.Record(i); !bytes.Contains(extent, key) || !bytes.Contains(extent, value) {
				t.Fatalf("record %d is outside the extent", i)
			}
		}
	})
}
