package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// Enough keys and values for long sums, and for counting values and their repeats by hashing.
func TestManyKeysAgreeWithNaive(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	records := make([][]string, 150_000)
	for i := range records {
		key := strconv.Itoa(rng.IntN(24_000))
		if i%50_000 > 40_000 && i%2 == 0 {
			key = "a long and common key"
		}
		number := []string{strconv.Itoa(rng.IntN(50) - 9), fmt.Sprintf("%.2f", rng.NormFloat64()), fmt.Sprint(rng.NormFloat64())}[i/7000%3]
		if i/3000%2 == 0 && rng.IntN(20) == 0 {
			number = ""
		}
		value := strings.Repeat("x", rng.IntN(2)*rng.IntN(9)) + strconv.Itoa(rng.IntN(60_000))
		records[i] = []string{key, number, value, strconv.Itoa(rng.IntN(3) * rng.IntN(3)), strconv.Itoa(rng.IntN(90) - 30)}
	}
	path := clitest.TempFile(t, lines(records))
	for _, q := range []query{
		{keys: []int{1}, aggregates: []string{"sum:2", "first:3", "distinct:3", "collect:4"}},
		{keys: []int{4}, aggregates: []string{"distinct:3", "p90:5", "distinct:1", "mean:2", "unique:4"}},
	} {
		q.top = -1
		want := q.naive(records)
		for _, tuning := range [][]string{{"-P1"}, {"-P32", "-S1G"}} {
			if args := slices.Concat(q.args(), tuning, []string{path}); clitest.Output(t, "", "mrreduce", args...) != want {
				t.Errorf("%v: the output is wrong", args)
			}
		}
	}
}

// Keys are all new at first, and then come again.
func TestKeysThatRepeatLateAreMerged(t *testing.T) {
	const keys = 600_000
	var once, want strings.Builder
	for i := range keys {
		fmt.Fprintf(&once, "%06d\t%d\n", i, i-9)
		fmt.Fprintf(&want, "%06d\t3\t%d\n", i, 3*(i-9))
	}
	path := clitest.TempFile(t, strings.Repeat(once.String(), 3))
	if clitest.Output(t, "", "mrreduce", "-P4", "-k1", "-a", "count,sum:2", path) != want.String() {
		t.Error("the output is wrong")
	}
}

// Enough values for the short lists, the spills within one key, and the table that stays small.
func TestLargeInputsKeepTheirBytesAndTheBudget(t *testing.T) {
	clitest.Need(t, "time")
	const rows = 400_000
	rng := rand.New(rand.NewPCG(1, 1))
	var input strings.Builder
	for _, id := range rng.Perm(rows) {
		fmt.Fprintf(&input, "%d\tk%d\t%d.5\t%080d\n", id, id%3000, id-rows/2, id/2)
	}
	path := clitest.TempFile(t, input.String())
	for args, wantStart := range map[string]string{
		"-a distinct:1,distinct:4,p25:1,min:3,p0:3,p100:3": "400000\t200000\t99999.75\t-200000.5\t-200000.5\t199999.5\n",
		"-k2 -a distinct:1,median:1,collect:4":             "k0\t134\t199500\t0000",
		"-k1 -a count,last:4":                              "0\t1\t0000",
		"-k4 -a sum:1 --top 150000":                        fmt.Sprintf("%080d\t799997\n", rows/2-1),
		"-a collect:4 --top 1":                             "0000",
		"--describe":                                       "field\ttype\tcount\tempty\tdistinct\tmin\tmax\tmean\ttop\n1\tnumber\t400000\t0\t400000\t0\t399999\t199999.5\t0\n",
		"--time 1 --session 1s -a median:1,distinct:4":     "1970-01-01T00:00:00Z\t1970-01-05T15:06:39Z\t199999.5\t200000\n",
		"--time 1 --window 3d --fill -k4":                  fmt.Sprintf("1970-01-01T00:00:00Z\t%080d\t2\n", 0),
		"--time 1 --window 3h --slide 1h -k2 -a median:1":  "1969-12-31T22:00:00Z\tk0\t1500\n",
	} {
		t.Run(args, func(t *testing.T) {
			if testing.Short() && !strings.HasPrefix(args, "-k2") {
				t.Skip("slow")
			}
			args := append(strings.Fields(args), path)
			want := clitest.Output(t, "", "mrreduce", append(slices.Clip(args), "-S1G", "-P1")...)
			if !strings.HasPrefix(want, wantStart) {
				t.Fatalf("the output starts with %.100q, want %q", want, wantStart)
			}
			small := clitest.Run(t, clitest.Command(t, "time", append([]string{"-f%M", "mrreduce", "-S8M", "-P3"}, args...)...), "")
			clitest.ExpectPeak(t, strings.Join(args, " "), small.Stderr, 8+32)
			if small.Stdout != want {
				t.Error("at -S8M the output differs")
			}
		})
	}
}

// A thread whose table has failed to spill must not use it again.
func TestAFailedSpillIsReported(t *testing.T) {
	path := clitest.TempFile(t, strings.Repeat("1234567\n", 300_000))
	for range 10 {
		result := clitest.Run(t, clitest.Command(t, "mrreduce", "-a", "collect:1", "-S1M", "-P2", "-T", path+".none", path), "")
		if result.Status != 2 || !strings.HasPrefix(result.Stderr, "mrreduce: temporary file") {
			t.Fatalf("exit status %d: %.200s", result.Status, result.Stderr)
		}
	}
}
