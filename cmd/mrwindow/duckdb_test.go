package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// A call is a use of a window function, as mrwindow and SQL spell it. In the latter, @ stands for the key and the
// order, ties broken by the input's, and N for a random number of records.
type call struct{ ours, sql string }

const (
	upToHere = "OVER (@ ROWS UNBOUNDED PRECEDING)"
	lastN    = "OVER (@ ROWS N - 1 PRECEDING)"
	wholeKey = "OVER (#)"
	// A range in SQL takes in the later ties too, so it goes by a number that has the record's id below its time.
	lastSeconds = "OVER (# ORDER BY epoch(t)::BIGINT * 1000000 + id RANGE (N - 1)::BIGINT * 1000000 + id PRECEDING)"
)

var calls = []call{
	{"lag(s)", "lag(s) OVER (@)"}, {"lag(s,N)", "lag(s, N) OVER (@)"}, {"v-lag(v,N)", "v - lag(v, N) OVER (@)"},
	{"lead(v)", "lead(v) OVER (@)"}, {"lead(s,N)", "lead(s, N) OVER (@)"},
	{"row()", "row_number() OVER (@)"}, {"rank()", "rank() OVER (# ORDER BY ORDERED)"}, {"dense_rank()", "dense_rank() OVER (# ORDER BY ORDERED)"},
	{"fill(s)", "last_value(s IGNORE NULLS) " + upToHere},
	{"running_count()", "count(*) " + upToHere}, {"running_count(s)", "count(s) " + upToHere}, {"running_sum(v)", "sum(v) " + upToHere},
	{"running_mean(v)", "avg(v) " + upToHere}, {"running_min(v)", "min(v) " + upToHere}, {"running_max(t)", "max(t) " + upToHere},
	{"moving_count(N)", "count(*) " + lastN}, {"moving_count(v,N)", "count(v) " + lastN}, {"moving_sum(v,N)", "sum(v) " + lastN},
	{"moving_mean(v,N)", "avg(v) " + lastN}, {"moving_min(v,N)", "min(v) " + lastN}, {"moving_max(-id,N)", "max(-id) " + lastN},
	{"moving_min(t,N)", "min(t) " + lastN},
	{"group_count()", "count(*) " + wholeKey}, {"group_count(s)", "count(s) " + wholeKey}, {"group_sum(v)", "sum(v) " + wholeKey},
	{"group_mean(v)", "avg(v) " + wholeKey}, {"group_max(v)", "max(v) " + wholeKey}, {"group_min(t)", "min(t) " + wholeKey},
	{"group_p90(v)", "quantile_cont(v::DOUBLE, 0.9) " + wholeKey}, {"group_stddev(v)", "stddev_samp(v) " + wholeKey},
	{"group_distinct(s)", "count(DISTINCT s) " + wholeKey}, {"group_mintext(s)", "min(s) " + wholeKey},
	{"group_last(s)", "last_value(s IGNORE NULLS) OVER (@ ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"},
}

var timedCalls = []call{
	{"moving_count(Ns)", "count(*) " + lastSeconds}, {"moving_mean(v,Ns)", "avg(v) " + lastSeconds}, {"moving_max(v,Ns)", "max(v) " + lastSeconds},
}

var filters = []call{
	{"rank()<=N", "rank() OVER (# ORDER BY ORDERED) <= N"}, {"dense_rank()<3", "dense_rank() OVER (# ORDER BY ORDERED) < 3"}, {"row()>N", "row_number() OVER (@) > N"},
	{"v>group_mean(v)", "v * count(v) " + wholeKey + " > sum(v) " + wholeKey}, {"id%7>4", "row_number() OVER () > 0 AND id % 7 > 4"},
}

var orders = []call{{"t", "t"}, {"t", "t"}, {"v:n", "v NULLS FIRST"}, {"s:r,t:t", "s DESC NULLS LAST, t"}}

// randomTable has ties, empty values and, for most seeds, one key with half of the records.
func randomTable(rng *rand.Rand) string {
	var table strings.Builder
	table.WriteString("id\tk\tt\tv\ts\tpad\n")
	rows, keys, seconds := []int{40, 4000, 20_000}[rng.IntN(3)], 1<<rng.IntN(12), 1<<rng.IntN(16)
	hasHugeKey, gaps := rng.IntN(4) > 0, 2+rng.IntN(20)
	sometimes := func(text string) string {
		if rng.IntN(gaps) == 0 {
			return ""
		}
		return text
	}
	for id := range rows {
		key := rng.IntN(keys)
		if hasHugeKey && rng.IntN(2) == 0 {
			key = 5
		}
		fmt.Fprintf(&table, "%d\tk%d\t%s\t%s\t%s\t%0100d\n", id, key, time.Unix(1772355600+int64(rng.IntN(seconds)), 0).UTC().Format(time.DateTime),
			sometimes(fmt.Sprintf("%.*f", rng.IntN(3), rng.NormFloat64()*50)), sometimes(fmt.Sprint("s", rng.IntN(300))), 0)
	}
	return table.String()
}

// randomQuery returns the options, and the same in SQL: some calls, a filter, and more calls on the rows that are left.
func randomQuery(rng *rand.Rand, path string) (args []string, sql string) {
	order, partition := orders[rng.IntN(len(orders))], "PARTITION BY k"
	args, sorting := []string{"-H", "--order", order.ours, "--drop", "k,t,v,s,pad"}, order.sql+", id"
	if rng.IntN(5) > 0 {
		args, sorting = append(args, "-k", "k"), "k, "+sorting
	} else {
		partition = ""
	}
	choices := calls
	if order.ours == "t" {
		choices = slices.Concat(calls, timedCalls, timedCalls)
	}
	pick := func(from []call) call {
		c, n := from[rng.IntN(len(from))], strconv.Itoa(1+rng.IntN(1<<rng.IntN(15)))
		spell := strings.NewReplacer("@", partition+" ORDER BY "+order.sql+", id", "#", partition, "ORDERED", order.sql)
		return call{strings.ReplaceAll(c.ours, "N", n), spell.Replace(regexp.MustCompile(`\bN\b`).ReplaceAllString(c.sql, n))}
	}
	sql = "read_csv('" + path + "', delim='\t', header=true, auto_detect=false, " +
		"columns={id: 'BIGINT', k: 'VARCHAR', t: 'TIMESTAMP', v: 'DECIMAL(9,2)', s: 'VARCHAR', pad: 'VARCHAR'})"
	for stage := range 2 {
		columns := "*"
		for i := range 8 {
			c, name := pick(choices), fmt.Sprintf("c%d%d", stage, i)
			args, columns = append(args, "--set", name+"="+c.ours), columns+", "+c.sql+" AS "+name
		}
		sql = "SELECT " + columns + " FROM " + sql
		if stage == 0 {
			filter := pick(filters)
			args, sql = append(args, "--if", filter.ours), sql+" QUALIFY "+filter.sql
		}
		sql = "(" + sql + ")"
	}
	args = append(args, "--set", "nested=lead(running_sum(v))")
	sql = fmt.Sprintf("SELECT * EXCLUDE (k, t, v, s, pad, total), lead(total) OVER w AS nested FROM (SELECT *, sum(v) OVER (%[1]s ROWS UNBOUNDED PRECEDING) AS total FROM %[2]s) "+
		"WINDOW w AS (%[1]s) ORDER BY %[3]s", partition+" ORDER BY "+order.sql+", id", sql, sorting)
	return args, sql
}

// The addition hides the filter from the sieve.
func TestTheSieveChangesNothing(t *testing.T) {
	clitest.ForSeeds(t, 12, func(t *testing.T, rng *rand.Rand) {
		path := clitest.TempFile(t, randomTable(rng))
		args := []string{"-H", "-k", []string{"k", "s,k", "pad"}[rng.IntN(3)], "--order", []string{"t", "v:nr", "s:r,t:t"}[rng.IntN(3)], "--drop", "pad", path,
			"--set", "a=v/group_sum(abs(v)+1)", "--set", "b=group_median(v)", "--set", "c=group_max(t)", "--set", "d=concat(lag(s),running_sum(v))"}
		rank := []string{"row()", "rank()", "dense_rank()"}[rng.IntN(3)]
		test := []string{"<=", "<", "=="}[rng.IntN(3)] + strconv.Itoa(1+rng.IntN(6))
		after := []string{"--set", "e=group_count()", []string{"-S1G", "-S300K"}[rng.IntN(2)]}
		want := clitest.Output(t, "", "mrwindow", slices.Concat(args, []string{"--if", "0+" + rank + test}, after)...)
		clitest.Expect(t, want, "", "mrwindow", slices.Concat(args, []string{"--if", rank + test}, after)...)
	})
}

func TestAgreesWithDuckDB(t *testing.T) {
	clitest.Need(t, "duckdb")
	clitest.ForSeeds(t, 24, func(t *testing.T, rng *rand.Rand) {
		table := randomTable(rng)
		path := clitest.TempFile(t, table)
		args, sql := randomQuery(rng, path)
		got := clitest.Output(t, "", "mrwindow", append(slices.Clip(args), path)...)
		clitest.ExpectTable(t, got, clitest.DuckDB(t, sql), args)

		clitest.Expect(t, got, table, "mrwindow", append(slices.Clip(args), "-S200K", "-P3")...)
		keys := args[2]
		if slices.Contains(args, "-k") {
			keys = "k," + keys
		}
		sorted := clitest.Output(t, table, "mrsort", "-H", "-s", "-k", keys)
		clitest.Expect(t, got, sorted, "mrwindow", append(args, "--sorted", "-S1M", "-P2")...)
	})
}
