package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shapes of two public benchmarks: db-benchmark's grouping table, and the One Billion Row Challenge.
func init() {
	generated("groups.tsv", 10_000_000, groupLines)
	generated("weather.txt", 40_000_000, weatherLines)

	duckTable := readTSV("groups.tsv", "id1: 'VARCHAR', id2: 'VARCHAR', id3: 'VARCHAR', id4: 'INTEGER', id5: 'INTEGER', id6: 'INTEGER', v1: 'INTEGER', v2: 'INTEGER', v3: 'DOUBLE'")
	polarsTable := scanTSV("groups.tsv", "id1=pl.String, id2=pl.String, id3=pl.String, id4=pl.Int32, id5=pl.Int32, id6=pl.Int32, v1=pl.Int32, v2=pl.Int32, v3=pl.Float64")
	// The peers may give their rows in any order.
	question := func(name string, keys int, ours, sql, frame string) row {
		return row{
			name: name, data: []string{"groups.tsv"}, atLeast: 2, digest: keepDigits(keys+1) + " | sort", ours: ours,
			peers: []peer{duckdb("", fmt.Sprintf(sql, duckTable)), polarsQuery(polarsTable + frame)},
		}
	}
	add(
		question("mrsort: the two largest values for each of 100,000 keys", 1, "mrsort -k9,9nr --per 6 --limit 2 groups.tsv | mrmap -f6,9",
			"SELECT id6, unnest(max(v3, 2)) FROM %s GROUP BY id6", `.group_by("id6").agg(c("v3").top_k(2)).explode("v3", empty_as_null=False)`),
		question("mrreduce: sum and count by six fields, nearly all distinct", 6, "mrreduce -k1-6 -a sum:9,count groups.tsv",
			"SELECT id1, id2, id3, id4, id5, id6, sum(v3), count(*) FROM %s GROUP BY ALL",
			`.group_by("id1", "id2", "id3", "id4", "id5", "id6").agg(c("v3").sum(), pl.len())`),
		question("mrreduce: median and stddev for 10,000 keys", 2, "mrreduce -k4,5 -a median:9,stddev:9 groups.tsv",
			"SELECT id4, id5, median(v3), stddev(v3) FROM %s GROUP BY ALL", `.group_by("id4", "id5").agg(a=c("v3").median(), b=c("v3").std())`),
		row{
			name: "mrreduce: min, mean and max for 413 names, 40 million short lines", data: []string{"weather.txt"}, atLeast: 4,
			digest: `tr ';' '\t' | ` + keepDigits(2), ours: "mrreduce -t';' -k1 -a min:2,mean:2,max:2 weather.txt",
			peers: []peer{
				duckdb("", "SELECT name, min(t), avg(t), max(t) FROM read_csv('weather.txt', delim=';', header=false, quote='', escape='', auto_detect=false, "+
					"columns={name: 'VARCHAR', t: 'DECIMAL(4,1)'}) GROUP BY 1 ORDER BY 1"),
				polarsQuery(strings.Replace(scanTSV("weather.txt", "name=pl.String, t=pl.Float64"), `\t`, ";", 1) +
					`.group_by("name").agg(a=c("t").min(), b=c("t").mean(), d=c("t").max()).sort("name")`),
			},
		},
	)
}

// groupLines makes three text ids and three numeric ones, of 100, 100 and 100,000 values, and three numbers.
func groupLines(rng *rand.Rand) func([]byte, int) []byte {
	return func(dst []byte, _ int) []byte {
		few, many := func() int { return 1 + rng.IntN(100) }, func() int { return 1 + rng.IntN(100_000) }
		return fmt.Appendf(dst, "id%03d\tid%03d\tid%010d\t%d\t%d\t%d\t%d\t%d\t%d.%06d\n",
			few(), few(), many(), few(), few(), many(), 1+rng.IntN(5), 1+rng.IntN(15), rng.IntN(100), rng.IntN(1_000_000))
	}
}

// weatherLines makes a name and a temperature. Most names are short, and one in twenty has three words.
func weatherLines(rng *rand.Rand) func([]byte, int) []byte {
	names, means := make([]string, 413), make([]float64, 413)
	for i := range names {
		names[i], means[i] = string(appendRandom(nil, rng, lowerCase, 4+rng.IntN(9))), rng.Float64()*35-5
		if i%20 == 0 {
			names[i] += " " + strings.Join(vocabulary(rng, 2), " ")
		}
	}
	return func(dst []byte, _ int) []byte {
		i := rng.IntN(len(names))
		return fmt.Appendf(dst, "%s;%.1f\n", names[i], means[i]+rng.NormFloat64()*10)
	}
}
