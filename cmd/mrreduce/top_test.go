package main

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/caller"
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

// runCalled runs mrreduce as mrrun does.
func runCalled(t *testing.T, call caller.Call, input string, args ...string) (string, caller.Report) {
	t.Helper()
	stdin, err := os.Open(clitest.TempFile(t, input))
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close() //nolint:errcheck // it is only read
	link, err := caller.Open(call, caller.Streams{Stdin: stdin}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	command := clitest.Command(t, "mrreduce", args...)
	command.Stdin, command.Env, command.ExtraFiles = stdin, append(command.Env, link.Env), link.Files
	output, runErr := command.Output()
	reports, err := link.Reports()
	if runErr != nil || err != nil || len(reports) != 1 {
		t.Fatalf("%q: %v, %v, %+v", args, runErr, err, reports)
	}
	return string(output), reports[0]
}

func TestReducersKeepEnoughForTheTop(t *testing.T) {
	clitest.ForSeeds(t, 16, func(t *testing.T, rng *rand.Rand) {
		q, records := randomQuery(rng), randomRecords(rng, 4000)
		q.top = pick(rng, 1, 3, 40)
		merge := slices.Concat(q.args(), q.topArgs(), []string{"--merge"})
		all := clitest.Output(t, lines(records), "mrreduce", append(q.args(), "--partial")...)
		best, _ := runCalled(t, caller.Call{}, all, append(slices.Clip(merge), "--partial")...)
		clitest.Expect(t, q.naive(records), best, "mrreduce", merge...)
	})
	all := clitest.Output(t, "a\nb\nb\nc\n", "mrreduce", "-k1", "--partial")
	if best, _ := runCalled(t, caller.Call{}, all, "-k1", "--merge", "--partial", "--top=1"); !strings.HasPrefix(best, "b\t") || strings.Count(best, "\n") != 1 {
		t.Errorf("a reducer keeps %q", best)
	}
}

func TestACallerCarriesKindsToTheMerge(t *testing.T) {
	const options, want = "--from json --to json -k zip,n -a first:id ", `{"zip":"123","n":4,"id_first":"5"}` + "\n"
	partial, report := runCalled(t, caller.Call{PassesKinds: true}, `{"zip":"123","n":4,"id":"5"}`+"\n", strings.Fields(options+"--partial")...)
	if got, _ := runCalled(t, caller.Call{Kinds: report.Kinds}, partial, strings.Fields(options+"--merge")...); got != want {
		t.Errorf("got %s", got)
	}
}
