package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// stamped is a row of key, value and payload. Its value is missing if at is nil.
type stamped struct {
	fields []string
	at     *int
}

// naiveAsof tries every pair. keys is 1 or 0.
func naiveAsof(left, right []stamped, keys int, kind string) (rows [][]string) {
	matched, fill := map[int]bool{}, slices.Repeat([]string{"NA"}, 3-keys)
	for _, l := range left {
		best := -1
		for i, r := range right {
			sameKey := keys == 0 || l.fields[0] == r.fields[0] && l.fields[0] != ""
			if sameKey && l.at != nil && r.at != nil && *r.at <= *l.at && (best < 0 || *r.at >= *right[best].at) {
				best = i
			}
		}
		matched[best] = true
		switch {
		case kind == "semi" || kind == "anti":
			if (best >= 0) == (kind == "semi") {
				rows = append(rows, l.fields)
			}
		case best >= 0:
			rows = append(rows, slices.Concat(l.fields, right[best].fields[keys:]))
		case kind == "left" || kind == "full":
			rows = append(rows, slices.Concat(l.fields, fill))
		}
	}
	for i, r := range right {
		if !matched[i] && (kind == "right" || kind == "full") {
			rows = append(rows, slices.Concat(r.fields[:keys], fill, r.fields[keys:]))
		}
	}
	return rows
}

func TestAsofAgreesWithTheNaiveJoin(t *testing.T) {
	clitest.ForSeeds(t, 48, func(t *testing.T, rng *rand.Rand) {
		spell := []func(n int) string{
			func(n int) string { return fmt.Sprintf([]string{"%d", "%d.0", "%de0"}[rng.IntN(3)], n-20) },
			func(n int) string { return fmt.Sprintf("42540766411282592856903984951653%07d", n) }, // they differ only far in
			func(n int) string {
				zone := time.FixedZone("", 3600*(rng.IntN(5)-2))
				return time.Unix(1_700_000_000, 0).Add(time.Duration(n%7) + time.Duration(n/7)*time.Hour).In(zone).Format(time.RFC3339Nano)
			},
		}[rng.IntN(3)]
		keyCount, values := 1<<rng.IntN(8), 2<<rng.IntN(10)
		side := func() (rows []stamped, path string) {
			var lines [][]string
			for i := range 1 + rng.IntN(2<<rng.IntN(11)) {
				row := stamped{fields: []string{strings.TrimPrefix(fmt.Sprint(rng.IntN(keyCount+1)), "0"), "", fmt.Sprintf("%040d", i)}}
				if rng.IntN(10) > 0 {
					row.at = new(rng.IntN(values))
					row.fields[1] = spell(*row.at)
				}
				rows, lines = append(rows, row), append(lines, row.fields)
			}
			return rows, clitest.TempFile(t, text(lines))
		}
		left, leftPath := side()
		right, rightPath := side()
		keys, kind := rng.IntN(2), []string{"", "left", "right", "full", "semi", "anti"}[rng.IntN(6)]
		args := strings.Fields("--asof 2 -e NA " + strings.Repeat("-k1 ", keys) + strings.Repeat("--"+kind, min(1, len(kind))))
		for _, budget := range []string{"-S1G", "-S64K"} {
			clitest.Expect(t, text(naiveAsof(left, right, keys, kind)), "", "mrjoin", append(args, budget, leftPath, rightPath)...)
		}
	})
}

func TestManyEqualNamesAndKeyFieldsAreQuick(t *testing.T) {
	const columns = 100_000 // in quadratic time this would outlast the test's limit
	line := strings.Repeat("x\t", columns-1) + "x\n"
	path := clitest.TempFile(t, line+line)
	header, _, _ := strings.Cut(clitest.Output(t, "", "mrjoin", "-H", "-k", fmt.Sprint("1-", columns/2), path, path), "\n")
	if want := fmt.Sprint("\tx_", columns*3/2); !strings.HasSuffix(header, want) {
		t.Errorf("the header ends in %q, want %q", header[len(header)-20:], want)
	}
}
