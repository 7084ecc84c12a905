package hashtable

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

func TestFirstSlotProbeAgreesWithPortable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	data := make([]byte, 200+memory.Padding)
	for i := range data {
		data[i] = "\x00a\x10"[rng.IntN(3)]
	}
	var table Table
	for range 200 {
		keys := make([]expr.Span, 1+rng.IntN(100))
		for i := range keys {
			from := rng.Uint32N(150)
			keys[i] = expr.Span{From: from, To: from + rng.Uint32N(20)}
		}
		want := make([]uint32, len(keys))
		table.Find(want, data, keys)
		var lists [2][]uint32
		for i, find := range [...]func([]uint32, []uint32, []byte, []expr.Span, []byte, []byte, int) int{probeFirstSlot, probeFirstSlotPortable} {
			rows, missed := make([]uint32, len(keys)), make([]uint32, len(keys))
			lists[i] = missed[:find(rows, missed, data, keys, table.index.Bytes, table.Rows.Bytes, table.shift())]
			for j, row := range rows {
				if !bytes.Equal(table.Key(want[j]), data[keys[j].From:keys[j].To]) || row != want[j] && !slices.Contains(lists[i], uint32(j)) {
					t.Fatalf("%q has the wrong row", data[keys[j].From:keys[j].To])
				}
			}
		}
		if !slices.Equal(lists[0], lists[1]) {
			t.Fatalf("missed %v, want %v", lists[0], lists[1])
		}
	}
}

func TestKeysKeepTheirRowsAsTheIndexGrows(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	table, known := Table{Width: 1}, map[string]uint32{}
	for table.Count < 4*CachedSlots {
		var data []byte
		keys, rows := make([]expr.Span, 1+rng.IntN(600)), make([]uint32, 600)
		for i := range keys {
			n, from := rng.IntN(1+2*table.Count), uint32(len(data))
			data = fmt.Appendf(data, "%0*d", n%20, n)
			keys[i] = expr.Span{From: from, To: uint32(len(data))}
		}
		data = slices.Grow(data, memory.Padding)
		table.Find(rows, data, keys)
		for i, span := range keys {
			key := data[span.From:span.To]
			if known[string(key)] == 0 {
				known[string(key)] = rows[i]
			}
			if rows[i] != known[string(key)] || rows[i] != table.RowOf(key) || !bytes.Equal(table.Key(rows[i]), key) {
				t.Fatalf("%q has the wrong row", key)
			}
		}
		var guesses [2][]uint32
		for i, guess := range [...]func([]uint32, []uint32, []HashedKey, []uint64, []uint64, uint32){probe, probePortable} {
			hashed, places := make([]HashedKey, len(keys)), make([]uint32, len(keys), len(keys)+probeAhead)
			HashKeys(hashed, places, data, keys, table.shift())
			hashed[len(keys)-1].Hash ^= 1 << 32 // it has no row
			guess(rows[:len(keys)], places, hashed, table.slots, table.Rows.Words, uint32(table.bucketSize()))
			guesses[i] = slices.Concat(places, rows[:len(keys)])
		}
		if !slices.Equal(guesses[0], guesses[1]) {
			t.Fatalf("the probe gives %v, want %v", guesses[0], guesses[1])
		}
	}
	if table.Count != len(known) || table.RowOf(make([]byte, 3, memory.Padding)) != 0 {
		t.Errorf("%d rows for %d keys, or one for a key that never came", table.Count, len(known))
	}
}
