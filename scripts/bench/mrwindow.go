package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

func init() {
	generated("ledger.tsv", 5_000_000, ledgerLines)
	for _, keys := range []struct{ field, name string }{{"visitor", "200,000 keys"}, {"region", "6 keys"}} {
		for _, job := range windowJobs(keys.field) {
			add(job.row(keys.name, ""), job.row(keys.name, "64M"))
		}
	}
	add(row{
		name: "mrreduce: --pivot, 200,000 rows of 6 columns", data: []string{"ledger.tsv"}, atLeast: 2, digest: "grep -v ^visitor | " + keepDigits(2),
		ours: "mrreduce -H -k visitor --pivot region -a sum:amount ledger.tsv",
		peers: []peer{
			duckdb("", "PIVOT "+readLedger+" ON region IN ('"+strings.Join(ledgerRegions, "', '")+"') USING sum(amount) GROUP BY visitor ORDER BY visitor"),
			polarsQuery(scanLedger + `.pivot("region", ["` + strings.Join(ledgerRegions, `", "`) + `"], index="visitor", values="amount", aggregate_function="sum").sort("visitor")`),
		},
	})
}

const (
	readLedger = "read_csv('ledger.tsv', delim='\\t', header=true, quote='', escape='', auto_detect=false, " +
		"columns={t: 'TIMESTAMP', visitor: 'VARCHAR', region: 'VARCHAR', amount: 'DECIMAL(9,2)'})"
	scanLedger = `pl.scan_csv("ledger.tsv", separator="\t", quote_char=None, schema=dict(t=pl.Datetime("ms"), visitor=pl.String, region=pl.String, amount=pl.Float64))`
)

// sumsOfSquares stands for rows in any order. Millions of floats cannot be rounded alike one by one.
const sumsOfSquares = `awk -F '\t' '$1 != "visitor" { rows++; for (i = 2; i <= NF; i++) sums[i] += $i * $i } ` +
	`END { printf "%d %.8g %.8g %.8g\n", rows, sums[2], sums[3], sums[4] }'`

var ledgerRegions = strings.Fields("central east islands north south west")

// windowJob is one question, as each program spells it. Each prints the visitor and the amount, and then its results.
type windowJob struct{ name, ours, sql, frame string }

// windowJobs lets the peers print their rows in any order, which spares Polars a sort.
func windowJobs(key string) []windowJob {
	spell := strings.NewReplacer("KEY", key).Replace
	jobs := []windowJob{{
		name:  "a difference and a running total",
		ours:  "-k KEY --order t --set 'change=amount-lag(amount)' --set 'total=running_sum(amount)' -f visitor,amount,change,total",
		sql:   "SELECT visitor, amount, amount - lag(amount) OVER w, sum(amount) OVER w FROM %s WINDOW w AS (PARTITION BY KEY ORDER BY t ROWS UNBOUNDED PRECEDING)",
		frame: `.sort("t").select("visitor", "amount", change=c("amount").diff().over("KEY"), total=c("amount").cum_sum().over("KEY"))`,
	}, {
		name:  "a 7-day moving mean",
		ours:  "-k KEY --order t --set 'week=moving_mean(amount,7d)' -f visitor,amount,week",
		sql:   "SELECT visitor, amount, avg(amount) OVER (PARTITION BY KEY ORDER BY t RANGE INTERVAL 604799 SECONDS PRECEDING) FROM %s",
		frame: `.sort("t").select("visitor", "amount", week=c("amount").rolling_mean_by("t", "7d").over("KEY"))`,
	}, {
		name: "the top three with ties, and their shares",
		ours: "-k KEY --order amount:nr --set 'share=amount/group_sum(amount)' --if 'rank()<=3' -f visitor,amount,share",
		sql:  "SELECT visitor, amount, amount / sum(amount) OVER (PARTITION BY KEY) FROM %s QUALIFY rank() OVER (PARTITION BY KEY ORDER BY amount DESC) <= 3",
		frame: `.with_columns(share=c("amount") / c("amount").sum().over("KEY")).filter(c("amount").rank("min", descending=True).over("KEY") <= 3)` +
			`.select("visitor", "amount", "share")`,
	}}
	for i, job := range jobs {
		jobs[i] = windowJob{job.name, spell(job.ours), spell(job.sql), spell(job.frame)}
	}
	return jobs
}

// row gives a budget to our side only, since Polars has no bound on its memory.
func (j windowJob) row(keys, budget string) row {
	r := row{
		name: "mrwindow: " + j.name + ", " + keys, data: []string{"ledger.tsv"}, atLeast: 3, digest: sumsOfSquares,
		ours:  "mrwindow -H " + j.ours + " ledger.tsv",
		peers: []peer{duckdb("", fmt.Sprintf(j.sql, readLedger)), polarsQuery(scanLedger + j.frame)},
	}
	if budget != "" {
		r.name += ", at -S" + budget
		r.ours += " -S" + budget
		r.atLeast = 2
		r.maxMiB = 64 + 32
	}
	return r
}

// ledgerLines makes two months of payments, with a header and in no order. No two have the same time.
func ledgerLines(rng *rand.Rand) func([]byte, int) []byte {
	seconds, start := rng.Perm(5_000_000), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	return func(dst []byte, i int) []byte {
		if i == 0 {
			return append(dst, "t\tvisitor\tregion\tamount\n"...)
		}
		dst = start.Add(time.Duration(seconds[i])*time.Second).AppendFormat(dst, "2006-01-02T15:04:05")
		return fmt.Appendf(dst, "\tu%d\t%s\t%d.%02d\n", rng.IntN(200_000), ledgerRegions[rng.IntN(len(ledgerRegions))], 1+int(rng.ExpFloat64()*40), rng.IntN(100))
	}
}
