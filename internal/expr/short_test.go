package expr

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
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
			texts.Spans = append(texts.Spans, Span{From: uint32(from), To: uint32(len(texts.Data))})
			units, scale, ok := decimal.ParseSmall(texts.Data[from:])
			if !ok || len(texts.Data)-from > 8 {
				units, scale = 0, notShort
			}
			wantUnits, wantScales = append(wantUnits, units), append(wantScales, int64(scale))
			want = shortSummary{want.bound | magnitude(units), want.anyScale | int64(scale), want.everyScale & int64(scale)}
		}
		for _, read := range []func([]byte, []Span, []int64, []int64, *shortSummary){readShort, readShortPortable} {
			units, scales, seen := make([]int64, len(texts.Spans)), make([]int64, len(texts.Spans)), shortSummary{everyScale: -1}
			read(padded(texts.Data), texts.Spans, units, scales, &seen)
			if !slices.Equal(units, wantUnits) || !slices.Equal(scales, wantScales) || seen != want {
				t.Fatalf("%q in %v: got %v, %v and %v, want %v, %v and %v", texts.Data, texts.Spans, units, scales, seen, wantUnits, wantScales, want)
			}
		}
	}
}

func TestLongNumbersAreReadAsParseReadsThem(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 3000 {
		var texts Texts
		for range 10 {
			from := len(texts.Data)
			texts.Data = append(texts.Data, strings.Repeat("0", r.IntN(2)*r.IntN(20))...)
			texts.Data = strconv.AppendInt(texts.Data, r.Int64()>>r.IntN(40), 10)
			for range r.IntN(3) {
				texts.Data[from+r.IntN(2)*r.IntN(len(texts.Data)-from)] = "....--/:e "[r.IntN(10)]
			}
			texts.Spans = append(texts.Spans, Span{From: uint32(from), To: uint32(len(texts.Data))})
		}
		units, scales := make([]int64, 10), slices.Repeat([]int64{notShort}, 10)
		bound := readLong(padded(texts.Data), texts.Spans, units, scales)
		for i, scale := range scales {
			want, err := decimal.Parse(texts.At(i))
			if scale != notShort && (err != nil || decimal.New(units[i], int(scale)).Compare(want) != 0 || magnitude(units[i]) > bound || bound >= maxBound) {
				t.Fatalf("%q is read as %d at a scale of %d, within %d", texts.At(i), units[i], scale, bound)
			}
		}
	}
}
