package expr

import (
	"math/rand/v2"
	"slices"
	"testing"

	"mrtools/internal/decimal"
)

func TestShortNumbersAreReadAsParseSmallReadsThem(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		var texts Texts
		var wantUnits, wantScales []int64
		want := shortSummary{everyScale: -1}
		alphabet := "0123456789.--. +e/:\x00\xae"[:10+r.IntN(12)]
		for range r.IntN(20) {
			from := len(texts.Data)
			for range r.IntN(11) {
				texts.Data = append(texts.Data, alphabet[r.IntN(len(alphabet))])
			}
			texts.Spans = append(texts.Spans, Span{uint32(from), uint32(len(texts.Data))})
			units, scale, ok := decimal.ParseSmall(texts.Data[from:])
			if !ok || len(texts.Data)-from > 8 {
				units, scale = 0, notShort
			}
			wantUnits, wantScales = append(wantUnits, units), append(wantScales, int64(scale))
			want = shortSummary{want.bound | magnitude(units), want.anyScale | int64(scale), want.everyScale & int64(scale)}
		}
		for _, read := range []func([]byte, []Span, []int64, []int64, *shortSummary){readShort, readShortPortable} {
			units, scales, seen := make([]int64, len(texts.Spans)), make([]int64, len(texts.Spans)), shortSummary{everyScale: -1}
			if read(padded(texts.Data), texts.Spans, units, scales, &seen); !slices.Equal(units, wantUnits) || !slices.Equal(scales, wantScales) || seen != want {
				t.Fatalf("%q in %v: got %v, %v and %v, want %v, %v and %v", texts.Data, texts.Spans, units, scales, seen, wantUnits, wantScales, want)
			}
		}
	}
}
