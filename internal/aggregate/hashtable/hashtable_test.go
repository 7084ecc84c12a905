package hashtable

import (
	"bytes"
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
