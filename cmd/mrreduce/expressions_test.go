package main

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// computeNaively does what expressionArgs ask for.
func computeNaively(records [][]string) (kept [][]string) {
	for _, record := range records {
		a, b := number(record[4]), number(record[5])
		if record[2] == "k" || b != nil && b.Cmp(big.NewRat(80, 1)) > 0 {
			continue
		}
		record = slices.Clone(record)
		record[0], record[2], record[4] = strconv.FormatInt(seconds(record)+7, 10), record[2]+"!", ""
		if a != nil && b != nil {
			digits, _ := a.Mul(a, b).FloatPrec()
			record[4] = a.FloatString(digits)
		}
		kept = append(kept, record)
	}
	return kept
}

var expressionArgs = []string{
	"--where", "3!=k", "--var", "limit=80", "--if", "not $6>limit+0", "--set", "1=$1+7", "--set", `3=concat($3,"!")`, "--set", "5=$5*$6",
}

func TestExpressionsAgreeWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 24, func(t *testing.T, rng *rand.Rand) {
		q, records := randomQuery(rng), randomRecords(rng, pick(rng, 0, 5, 300, 6000))
		want, args := q.naive(computeNaively(records)), append(q.args(), expressionArgs...)
		clitest.Expect(t, want, lines(records), "mrreduce", slices.Concat(args, q.topArgs(), randomTuning(rng))...)
		expectAlsoMerged(t, rng, want, records, args, q.topArgs())
	})
}

// Numbers that fit an int64 are picked without sorting, unless their scale or their count gets in the way.
func TestPercentilesOfSmallNumbersAgreeWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 12, func(t *testing.T, rng *rand.Rand) {
		keys, spread, rare := pick(rng, 1, 7, 900), pick(rng, 2, 1000, 1<<40), pick(rng, "", "0.125", "1e-9", "1e30")
		records := make([][]string, pick(rng, 3, 3000, 30_000))
		for i := range records {
			records[i] = []string{strconv.Itoa(rng.IntN(keys)), strconv.Itoa(rng.IntN(spread) - spread/2), pick(rng, "", fmt.Sprintf("%.1f", rng.NormFloat64()))}
		}
		records[rng.IntN(len(records))][1] = rare
		q := query{keys: []int{1}, aggregates: []string{"p10:2", "distinct:3", "median:3", "p100:2", "unique:1"}, top: pick(rng, -1, 5)}
		clitest.Expect(t, q.naive(records), "", "mrreduce", slices.Concat(q.args(), q.topArgs(), []string{"-P3", clitest.TempFile(t, lines(records))})...)
	})
}

func naiveDescription(column int, records [][]string) []string {
	var values [][]string
	counts, allNumbers, top := map[string]int{}, true, ""
	for _, record := range records {
		if value := record[column]; strings.Trim(value, " ") != "" {
			values, allNumbers = append(values, []string{value}), allNumbers && number(value) != nil
			if counts[value]++; counts[value] > counts[top] || counts[value] == counts[top] && value < top {
				top = value
			}
		}
	}
	kind, aggregates := "text", []string{"distinct:1", "mintext:1", "maxtext:1"}
	if len(values) == 0 {
		kind = "empty"
	} else if allNumbers {
		kind, aggregates = "number", []string{"distinct:1", "min:1", "max:1", "mean:1"}
	}
	row := query{aggregates: aggregates}.row([]string{strconv.Itoa(column + 1), kind, strconv.Itoa(len(values)), strconv.Itoa(len(records) - len(values))}, values)
	return append(append(row, "")[:8], top)
}

func TestDescribeAgreesWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 10, func(t *testing.T, rng *rand.Rand) {
		records := randomRecords(rng, pick(rng, 2, 300, 8000))
		rows := [][]string{strings.Fields("field type count empty distinct min max mean top")}
		for column := range records[0] {
			rows = append(rows, naiveDescription(column, records))
		}
		clitest.Expect(t, lines(rows), lines(records), "mrreduce", append(randomTuning(rng), "--describe")...)
	})
}
