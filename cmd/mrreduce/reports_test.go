package main

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// row returns the fields of a key and its aggregates.
func (q query) row(key []string, group [][]string) []string {
	row := slices.Clone(key)
	for _, aggregate := range q.aggregates {
		row = append(row, naiveAggregate(aggregate, group))
	}
	return row
}

// best applies --top to rows whose first aggregate is at a column.
func (q query) best(rows [][]string, column int) [][]string {
	if q.top < 0 {
		return rows
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return compareRanks(b[column], a[column]) })
	return rows[:min(q.top, len(rows))]
}

// groups returns the records of each key, in key order.
func (q query) groups(records [][]string) [][][]string {
	groups := map[string][][]string{}
	for _, record := range records {
		key := strings.Join(q.keyOf(record), "\t")
		groups[key] = append(groups[key], record)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b [][]string) int { return slices.Compare(q.keyOf(a[0]), q.keyOf(b[0])) })
}

func seconds(record []string) int64 {
	t, _ := strconv.ParseInt(record[0], 10, 64)
	return t
}

func bareStamp(t int64) string { return strings.TrimSpace(stamp(t)) }

func (q query) naiveFilled(records [][]string) string {
	var starts []int64
	for _, record := range records {
		starts = append(starts, q.windowsOf(record)...)
	}
	if len(starts) == 0 {
		return ""
	}
	var out strings.Builder
	groups := q.groups(records)
	for start, last := slices.Min(starts), slices.Max(starts); start <= last; start += q.slide {
		var rows [][]string
		for _, group := range groups {
			inside := slices.DeleteFunc(slices.Clone(group), func(r []string) bool { return seconds(r) < start || seconds(r) >= start+q.size })
			rows = append(rows, q.row(append([]string{bareStamp(start)}, q.keyOf(group[0])...), inside))
		}
		out.WriteString(lines(q.best(rows, 1+len(q.keys))))
	}
	return out.String()
}

func (q query) naiveSessions(records [][]string, gap int64) string {
	var rows [][]string
	for _, group := range q.groups(records) {
		var times []int64
		for _, record := range group {
			times = append(times, seconds(record))
		}
		slices.Sort(times)
		for len(times) > 0 {
			n := 1
			for n < len(times) && times[n]-times[n-1] <= gap {
				n++
			}
			first, last := times[0], times[n-1]
			inside := slices.DeleteFunc(slices.Clone(group), func(r []string) bool { return seconds(r) < first || seconds(r) > last })
			rows = append(rows, q.row(append([]string{bareStamp(first), bareStamp(last)}, q.keyOf(group[0])...), inside))
			times = times[n:]
		}
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
	return lines(q.best(rows, 2+len(q.keys)))
}

// scatteredRecords are in no order of time, and leave pauses of many lengths.
func scatteredRecords(rng *rand.Rand, span int) [][]string {
	records := randomRecords(rng, pick(rng, 0, 5, 300, 4000))
	for _, record := range records {
		record[0] = strconv.Itoa(rng.IntN(span) - span/3)
	}
	return records
}

// expectAlsoMerged gives the options in final to the run that prints, and the others to every run.
func expectAlsoMerged(t *testing.T, rng *rand.Rand, want string, records [][]string, args, final []string) {
	t.Helper()
	var partials string
	for _, piece := range randomCuts(rng, records) {
		partials += clitest.Output(t, lines(piece), "mrreduce", append(slices.Clip(args), "--partial")...)
	}
	clitest.Expect(t, want, partials, "mrreduce", slices.Concat(args, final, randomTuning(rng), []string{"--merge"})...)
}

func TestFillAgreesWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 24, func(t *testing.T, rng *rand.Rand) {
		q, records := randomQuery(rng), scatteredRecords(rng, 90)
		q.size = pick[int64](rng, 10, 15)
		q.slide = pick(rng, q.size, 10)
		want, final := q.naiveFilled(records), append(q.topArgs(), "--fill")
		clitest.Expect(t, want, lines(records), "mrreduce", slices.Concat(q.args(), final, randomTuning(rng))...)
		expectAlsoMerged(t, rng, want, records, q.args(), final)
	})
}

func TestSessionsAgreeWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 30, func(t *testing.T, rng *rand.Rand) {
		q, records, gap := randomQuery(rng), scatteredRecords(rng, pick(rng, 50, 1400)), pick[int64](rng, 1, 7, 300)
		q.size = 0
		want, args := q.naiveSessions(records, gap), append(q.args(), "--time=1", "--session", strconv.FormatInt(gap, 10))
		clitest.Expect(t, want, lines(records), "mrreduce", slices.Concat(args, q.topArgs(), randomTuning(rng))...)
		needsOrder := func(a string) bool {
			return strings.HasPrefix(a, "first") || strings.HasPrefix(a, "last") || strings.HasPrefix(a, "collect")
		}
		if !slices.ContainsFunc(q.aggregates, needsOrder) {
			expectAlsoMerged(t, rng, want, records, args, q.topArgs())
		}
	})
}
