package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func TestScripts(t *testing.T) { clitest.Scripts(t) }

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// randomRecords have a time, three texts and two numbers.
func randomRecords(rng *rand.Rand, count int) [][]string {
	variety, wide := pick(rng, 1, 10, 300, 100_000), rng.IntN(2) == 0
	text := func(variety int) string {
		piece := pick(rng, "", "", "k", "k", "k\x00", "\x01", "\"", "\xe9", "fourteen bytes", "https://example.com/a/long/way/")
		if rng.IntN(3000) == 0 {
			piece = strings.Repeat("long", 20_000)
		}
		if n := rng.IntN(variety); n > 0 {
			return strings.TrimPrefix(piece+"z"+strconv.Itoa(n), pick(rng, "z", "z", "y"))
		}
		return piece
	}
	value := func() string {
		if wide && rng.IntN(2) == 0 {
			return pick(rng, "9223372036854775807", "-9223372036854775808", "1e25", "-3e-25", fmt.Sprint(rng.NormFloat64()))
		}
		return pick(rng, "", "+1.50", " 1.5", "-0", strconv.Itoa(rng.IntN(1000)-100), fmt.Sprintf("%.2f", rng.Float64()*100))
	}
	records := make([][]string, count)
	for i := range records {
		records[i] = []string{strconv.Itoa(i*100/count - 30 - rng.IntN(pick(rng, 3, 40))), text(variety), text(2), text(5000), value(), value()}
	}
	return records
}

func randomQuery(rng *rand.Rand) query {
	q := query{keys: pick(rng, nil, []int{2}, []int{2}, []int{3, 2}, []int{2, 3}), top: pick(rng, -1, -1, -1, 0, 3, 2000)}
	for range 1 + rng.IntN(5) {
		q.aggregates = append(q.aggregates, pick(rng, "count",
			pick(rng, "sum", "mean", "min", "max", "stddev")+pick(rng, ":5", ":6"),
			pick(rng, "median", "p0", "p100", "p90", "p99.9")+pick(rng, ":5", ":6"),
			pick(rng, "first", "last", "mintext", "maxtext")+pick(rng, ":3", ":4"),
			pick(rng, "distinct", "collect", "unique")+pick(rng, ":3", ":4")))
	}
	if rng.IntN(3) == 0 {
		q.size = pick[int64](rng, 10, 15, 25)
		q.slide = pick(rng, q.size, 10)
	}
	return q
}

func lines(records [][]string) string {
	var text strings.Builder
	for _, record := range records {
		text.WriteString(strings.Join(record, "\t") + "\n")
	}
	return text.String()
}

func randomCuts(rng *rand.Rand, records [][]string) (pieces [][][]string) {
	for range rng.IntN(6) {
		n := rng.IntN(len(records)/2 + 1)
		pieces, records = append(pieces, records[:n]), records[n:]
	}
	return append(pieces, records)
}

func randomTuning(rng *rand.Rand) []string {
	return []string{pick(rng, "-S64K", "-S1M", "-S1G"), pick(rng, "-P1", "-P2", "-P3")}
}

func TestAgreesWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 60, func(t *testing.T, rng *rand.Rand) {
		q, records := randomQuery(rng), randomRecords(rng, pick(rng, 0, 5, 300, 12_000, 12_000))
		args, want := slices.Concat(q.args(), q.topArgs()), q.naive(records)
		clitest.Expect(t, want, lines(records), "mrreduce", append(args, "-S64K")...)
		clitest.Expect(t, want, "", "mrreduce", slices.Concat(args, randomTuning(rng), []string{clitest.TempFile(t, lines(records))})...)

		partial := append(q.args(), "--partial")
		var partials string
		for _, piece := range randomCuts(rng, records) {
			partials += clitest.Output(t, lines(piece), "mrreduce", slices.Concat(partial, randomTuning(rng))...)
		}
		clitest.Expect(t, want, partials, "mrreduce", slices.Concat(args, randomTuning(rng), []string{"--merge"})...)
		whole := clitest.Output(t, lines(records), "mrreduce", partial...)
		clitest.Expect(t, whole, partials, "mrreduce", slices.Concat(partial, randomTuning(rng), []string{"--merge"})...)

		slices.SortStableFunc(records, func(a, b []string) int { return slices.Compare(q.keyOf(a), q.keyOf(b)) })
		clitest.Expect(t, want, lines(records), "mrreduce", slices.Concat(args, randomTuning(rng), []string{"--sorted"})...)
	})
}

// liveModel keeps every record, and says what each tick should print.
type liveModel struct {
	query
	windows        map[int64][][]string
	newest, closed int64
	all            [][]string
}

const modelGrace = 5

func (m *liveModel) closeWindows(records [][]string, caughtUp, flush bool) string {
	for _, record := range records {
		t, _ := strconv.ParseInt(record[0], 10, 64)
		m.newest = max(m.newest, t)
		for _, start := range m.windowsOf(record) {
			m.windows[start] = append(m.windows[start], record)
		}
	}
	before, late := m.closed, m.query
	late.top = -1
	if caughtUp {
		m.closed = m.newest - modelGrace
	}
	var out string
	for _, start := range slices.Sorted(maps.Keys(m.windows)) {
		switch end := start + m.size; {
		case end <= before:
			out += late.table(stamp(start), m.windows[start], "\tlate\n")
		case end <= m.closed || flush:
			out += m.table(stamp(start), m.windows[start], "\tontime\n")
		default:
			continue
		}
		delete(m.windows, start)
	}
	return out
}

func (m *liveModel) runningTotals(records [][]string, clock int64) string {
	changed := map[string]bool{}
	for _, record := range records {
		changed[strings.Join(m.keyOf(record), "\t")] = true
	}
	m.all = append(m.all, records...)
	shown := slices.DeleteFunc(slices.Clone(m.all), func(record []string) bool {
		return m.top < 0 && !changed[strings.Join(m.keyOf(record), "\t")]
	})
	if len(shown) == 0 {
		return ""
	}
	return m.table(stamp(clock), shown, "\n")
}

func TestTicksAgreeWithNaive(t *testing.T) {
	clitest.ForSeeds(t, 40, func(t *testing.T, rng *rand.Rand) {
		m := liveModel{query: randomQuery(rng), windows: map[int64][][]string{}, newest: -1000, closed: -1000}
		args := slices.Concat(m.args(), m.topArgs(), []string{"--state", filepath.Join(t.TempDir(), "state")})
		merges := rng.IntN(3) == 0
		batches := randomCuts(rng, randomRecords(rng, pick(rng, 20, 300, 3000)))
		for i, records := range batches {
			clock, caughtUp, flush := int64(1000+i), rng.IntN(4) > 0, i == len(batches)-1
			command := []string{"MR_CLOCK=" + strings.TrimSpace(stamp(clock)), "MR_CAUGHT_UP=" + strconv.FormatBool(caughtUp), "mrreduce"}
			command, stdin := append(command, args...), lines(records)
			if merges {
				command, stdin = append(command, "--merge"), clitest.Output(t, stdin, "mrreduce", append(m.args(), "--partial")...)
			}
			if flush {
				command = append(command, "--flush")
			}
			if m.size == 0 {
				clitest.Expect(t, m.runningTotals(records, clock), stdin, "env", command...)
			} else {
				clitest.Expect(t, m.closeWindows(records, caughtUp, flush), stdin, "env", append(command, "--grace", strconv.Itoa(modelGrace))...)
			}
		}
	})
}
