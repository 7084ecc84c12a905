package encode

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// bounds returns the least and the greatest value as statistics store them, or nil where those would mislead or be long.
func (v *values) bounds() (least, greatest []byte) {
	switch {
	case v.count() == 0:
		return nil, nil
	case v.isBytes():
		return v.textBounds()
	case v.class == floating:
		return v.floatBounds()
	}
	ends := values{Type: v.Type, words: []int64{slices.Min(v.words), slices.Max(v.words)}}
	if v.class == unsigned && ends.words[0] < 0 {
		order := func(a, b int64) int { return cmp.Compare(uint64(a), uint64(b)) }
		ends.words = []int64{slices.MinFunc(v.words, order), slices.MaxFunc(v.words, order)}
	}
	return ends.appendPlain(nil, 0, 1), ends.appendPlain(nil, 1, 2)
}

func (v *values) textBounds() (least, greatest []byte) {
	const longest = 256
	order := bytes.Compare
	if v.class == fixedPoint { // in two's complement
		order = func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) }
	}
	least, greatest = v.texts.At(0), v.texts.At(0)
	for i := range v.texts.Spans {
		if value := v.texts.At(i); order(value, least) < 0 {
			least = value
		} else if order(value, greatest) > 0 {
			greatest = value
		}
	}
	if max(len(least), len(greatest)) > longest {
		return nil, nil
	}
	return bytes.Clone(least), bytes.Clone(greatest)
}

// floatBounds gives none if there is a NaN, which readers order in different ways. A zero is widened to both of its signs.
func (v *values) floatBounds() (least, greatest []byte) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, word := range v.words {
		x := math.Float64frombits(uint64(word))
		if v.size == 32 {
			x = float64(math.Float32frombits(uint32(word)))
		}
		low, high = min(low, x), max(high, x)
	}
	if math.IsNaN(low) {
		return nil, nil
	} else if low == 0 {
		low = math.Copysign(0, -1)
	}
	if high == 0 {
		high = 0
	}
	ends := values{Type: v.Type, words: []int64{int64(math.Float64bits(low)), int64(math.Float64bits(high))}}
	if v.size == 32 {
		ends.words = []int64{int64(math.Float32bits(float32(low))), int64(math.Float32bits(float32(high)))}
	}
	return ends.appendPlain(nil, 0, 1), ends.appendPlain(nil, 1, 2)
}
