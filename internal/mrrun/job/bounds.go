package job

import (
	"bytes"
	"slices"
	"sort"

	"mrtools/internal/key"
)

// Sample stands for some bytes of map output: those near its key, whose fields are joined by LF.
type Sample struct {
	Key    []byte
	Weight int64
}

// CompareKeys orders keys as the reducers' sort does.
func CompareKeys(a, b []byte) int { return key.CompareJoined(a, b, '\n') }

// Bounds returns the first key of each part but the first, so that the parts weigh about the same. A key is never
// divided: a heavy one gets a part nearly to itself, and the other parts share the rest. Parts that no key is left for
// have no bound. It sorts the samples.
func Bounds(samples []Sample, parts int) [][]byte {
	slices.SortFunc(samples, func(a, b Sample) int { return CompareKeys(a.Key, b.Key) })
	var keys []Sample
	var total int64
	for _, sample := range samples {
		total += sample.Weight
		if len(keys) > 0 && bytes.Equal(keys[len(keys)-1].Key, sample.Key) {
			keys[len(keys)-1].Weight += sample.Weight
		} else {
			keys = append(keys, sample)
		}
	}
	fill := func(most int64) (bounds [][]byte) {
		var weight int64
		for _, k := range keys {
			if weight > 0 && weight+k.Weight > most {
				bounds, weight = append(bounds, k.Key), 0
			}
			weight += k.Weight
		}
		return bounds
	}
	// The lightest limit for a part of several keys that needs no more parts than there are.
	return fill(int64(sort.Search(int(total), func(most int) bool { return len(fill(int64(most))) < parts })))
}
