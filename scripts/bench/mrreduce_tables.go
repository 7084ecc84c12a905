package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shapes of two public benchmarks: db-benchmark's grouping table, and the One Billion Row Challenge.
func init() {
	generated("groups.tsv", 10_000_000, groupLines)
	derived("groups.csv", `{ echo id1,id2,id3,id4,id5,id6,v1,v2,v3; tr '\t' , <groups.tsv; } >"$1"`, "groups.tsv")
	generated("weather.txt", 40_000_000, weatherLines)

	addGroupsQuestions()
	add(
		row{
			name: "mrsort: the two largest values for each of 100,000 keys", data: []string{"groups.tsv"}, atLeast: 2, digest: keepDigits(2) + " | sort",
			ours: "mrsort -k9,9nr --per 6 --limit 2 groups.tsv | mrmap -f6,9",
			peers: []peer{
				duckdb("", "SELECT id6, unnest(max(v3, 2)) FROM "+readTSV("groups.tsv", groupsColumns)+" GROUP BY id6"),
				polarsQuery(scanTSV("groups.tsv", groupsPolarsColumns) + `.group_by("id6").agg(c("v3").top_k(2)).explode("v3", empty_as_null=False)`),
			},
		},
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

const (
	groupsColumns       = "id1: 'VARCHAR', id2: 'VARCHAR', id3: 'VARCHAR', id4: 'INTEGER', id5: 'INTEGER', id6: 'INTEGER', v1: 'INTEGER', v2: 'INTEGER', v3: 'DOUBLE'"
	groupsPolarsColumns = "id1=pl.String, id2=pl.String, id3=pl.String, id4=pl.Int32, id5=pl.Int32, id6=pl.Int32, v1=pl.Int32, v2=pl.Int32, v3=pl.Float64"
)

// addGroupsQuestions adds the nine questions that are mrreduce's. The peers may give their rows in any order.
func addGroupsQuestions() {
	question := func(name, keys, options, sql, frame string) row {
		query := "SELECT " + keys + ", " + sql + " FROM %s GROUP BY " + keys
		return row{
			name: "mrreduce: db-benchmark, " + name, data: []string{"groups.csv"}, atLeast: 2,
			digest: `tr , '\t' | grep -v '^id[1-6]\>' | ` + keepDigits(strings.Count(keys, ",")+2) + " | sort",
			ours:   "mrreduce --csv groups.csv -k " + keys + " " + options,
			peers: []peer{
				duckdb("", fmt.Sprintf(query, "read_csv('groups.csv', header=true, auto_detect=false, columns={"+groupsColumns+"})")),
				polarsQuery(`pl.scan_csv("groups.csv", schema=dict(` + groupsPolarsColumns + `)).group_by("` + strings.ReplaceAll(keys, ",", `", "`) + `").agg(` + frame + ")"),
				{name: "qsv", command: "qsv sqlp --quiet groups.csv '" + fmt.Sprintf(query, "groups") + "'"},
			},
		}
	}
	add(
		question("sum for 100 keys", "id1", "-a sum:v1", "sum(v1)", `c("v1").sum()`),
		question("sum for 10,000 pairs", "id1,id2", "-a sum:v1", "sum(v1)", `c("v1").sum()`),
		question("sum and mean for 100,000 keys", "id3", "-a sum:v1,mean:v3", "sum(v1), avg(v3)", `c("v1").sum(), c("v3").mean()`),
		question("three means for 100 keys", "id4", "-a mean:v1,mean:v2,mean:v3", "avg(v1), avg(v2), avg(v3)", `c("v1", "v2", "v3").mean()`),
		question("three sums for 100,000 keys", "id6", "-a sum:v1,sum:v2,sum:v3", "sum(v1), sum(v2), sum(v3)", `c("v1", "v2", "v3").sum()`),
		question("median and stddev for 10,000 keys", "id4,id5", "-a median:v3,stddev:v3", "median(v3) AS a, stddev(v3) AS b", `a=c("v3").median(), b=c("v3").std()`),
		question("max less min for 100,000 keys", "id3", "-a high=max:v1,low=min:v2 | mrmap --csv --set range=high-low -f id3,range",
			"max(v1) - min(v2)", `c("v1").max() - c("v2").min()`),
		question("squared correlation for 10,000 keys", "id2,id4",
			"--set 'xy=v1*v2' --set 'xx=v1*v1' --set 'yy=v2*v2' -a n=count,x=sum:v1,y=sum:v2,xy=sum:xy,xx=sum:xx,yy=sum:yy | "+
				"mrmap --csv --set 'r2=(n*xy-x*y)*(n*xy-x*y)/((n*xx-x*x)*(n*yy-y*y))' -f id2,id4,r2",
			"pow(corr(v1, v2), 2)", `pl.corr("v1", "v2") ** 2`),
		question("sum and count by six fields, nearly all distinct", "id1,id2,id3,id4,id5,id6", "-a sum:v3,count", "sum(v3), count(*)", `c("v3").sum(), pl.len()`),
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
