package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// Rows too long to hold are ranked by their starts, so these lists start alike and differ late, or never.
func TestTopRanksLongRowsExactly(t *testing.T) {
	clitest.ForSeeds(t, 12, func(t *testing.T, rng *rand.Rand) {
		var records [][]string
		for key := range 120 {
			for range pick(rng, 0, 1, 2, 5) {
				records = append(records, []string{strconv.Itoa(key % 2 * 10), strconv.Itoa(key), strings.Repeat("x", 8191)})
			}
			records = append(records, []string{strconv.Itoa(key % 2 * 10), strconv.Itoa(key), pick(rng, "", "7", "a", "b", "y")})
		}
		q := query{keys: []int{2}, aggregates: pick(rng, []string{"collect:3"}, []string{"collect:3", "count"}, []string{"count", "collect:3"})}
		q.top, q.size, q.slide = pick(rng, 1, 10, 25, 50, 200), pick[int64](rng, 0, 10), 10
		clitest.Expect(t, q.naive(records), lines(records), "mrreduce", slices.Concat(q.args(), q.topArgs(), randomTuning(rng))...)
	})
}
