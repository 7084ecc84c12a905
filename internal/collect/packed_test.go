package collect

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"testing"

	"mrtools/internal/memory"
)

func TestPackedValuesComeBackAndKeepTheirOrder(t *testing.T) {
	r, packed := rand.New(rand.NewPCG(1, 2)), 0
	var last short
	var lastValue []byte
	for range 100_000 {
		value := bytes.Repeat([]byte{'7'}, 30+memory.Padding)[:r.IntN(26)]
		for range min(len(value), 3) {
			value[r.IntN(len(value))] = []byte{byte('+' + r.IntN(20)), byte(r.Uint32())}[r.IntN(8)/7]
		}
		isOdd := func(c byte) bool { return c < '-' || c > ';' }
		shouldFit := len(value) <= shortValue || len(value) <= packedValue && !bytes.ContainsFunc(value, func(c rune) bool { return c > 127 || isOdd(byte(c)) })
		s, fits := toShort(5, value)
		if fits != shouldFit || fits && (!bytes.Equal(s.value(nil), value) || s.high>>32 != 5) {
			t.Fatalf("%q: fits is %v, and it comes back as %q", value, fits, s.value(nil))
		}
		if fits && s.isPacked() {
			if packed++; packed > 1 && cmp.Or(cmp.Compare(s.high, last.high), cmp.Compare(s.low, last.low)) != bytes.Compare(value, lastValue) {
				t.Fatalf("%q and %q are out of order", value, lastValue)
			}
			last, lastValue = s, value
		}
	}
	if packed < 1000 {
		t.Errorf("only %d were packed", packed)
	}
}
