package collect

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestReplacementsEqualANaiveOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		from, to, flip, limit := byte(rng.IntN(256)), byte(rng.IntN(256)), byte(rng.IntN(4)), byte(rng.IntN(4))
		text := make([]byte, 8+rng.IntN(60))
		for i := range text {
			text[i] = []byte{from, byte(rng.IntN(256))}[rng.IntN(2)]
		}
		want := bytes.ReplaceAll(text, []byte{from}, []byte{to})
		applies := !slices.ContainsFunc(text, func(c byte) bool { return c^flip < limit })
		for _, replace := range []func(out, text []byte, r replacement) bool{replace, replacePortable} {
			got := make([]byte, len(text))
			if ok := replace(got, text, newReplacement(from, to, flip, limit)); ok != applies || ok && !bytes.Equal(got, want) {
				t.Fatalf("%q with %d for %d gave %q, %v", text, to, from, got, ok)
			}
		}
	}
}
