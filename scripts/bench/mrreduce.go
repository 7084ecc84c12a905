package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	visitsColumns       = "id: 'VARCHAR', region: 'VARCHAR', visitor: 'VARCHAR', url: 'VARCHAR', ms: 'INTEGER', price: 'DECIMAL(9,2)', ratio: 'DOUBLE'"
	visitsPolarsColumns = "id=pl.String, region=pl.String, visitor=pl.String, url=pl.String, ms=pl.Int32, price=pl.Float64, ratio=pl.Float64"
)

func init() {
	generated("visits.tsv", 5_000_000, visitLines)
	generated("prose.txt", 2_400_000, proseLines)
	derived("visits.sorted", `sort -S2G -s -k3,3 visits.tsv >"$1"`, "visits.tsv")
	addGroupingRows()
	addStreamRows()

	const words = `SELECT unnest(regexp_extract_all(lower(line), '[\pL\pM\pN]+')) AS word FROM `
	add(row{
		name: "mrreduce: word count of 200 MB, with mrmap --words", data: []string{"prose.txt"}, atLeast: 3, digest: "sort",
		ours: "mrmap --words prose.txt | mrreduce -k1",
		peers: []peer{
			duckdb("", "SELECT word, count(*) FROM ("+words+readTSV("prose.txt", "line: 'VARCHAR'")+") GROUP BY word ORDER BY word"),
			polarsQuery(scanTSV("prose.txt", "line=pl.String") +
				`.select(word=c("line").str.to_lowercase().str.extract_all(r"[\pL\pM\pN]+")).explode("word", empty_as_null=False).group_by("word").len().sort("word")`),
			{name: "tr and tsv-summarize", command: `tr -cs A-Za-z0-9 '\n' <prose.txt | tr A-Z a-z | tsv-summarize -g 1 --count`},
		},
	})
}

// reduceRounding makes results comparable: the peers print floats, each in its own way, and not all sort.
const reduceRounding = `awk -F '\t' '{ printf "%s", $1; for (i = 2; i <= NF; i++) printf "\t%.2f", $i + 0.0000123; print "" }' | sort`

func addGroupingRows() {
	query := func(settings, file, columns, rest string) peer {
		return duckdb(settings, "SELECT "+columns+" FROM "+readTSV(file, visitsColumns)+" GROUP BY 1 "+rest)
	}
	grouped := func(columns string) peer { return query("", "visits.tsv", columns, "ORDER BY 1") }
	frame := func(key, aggregates string) peer {
		return polarsQuery(scanTSV("visits.tsv", visitsPolarsColumns) + fmt.Sprintf(`.group_by(%q).agg(%s).sort(%[1]q)`, key, aggregates))
	}
	summarize := func(args string) peer {
		return peer{name: "tsv-summarize", command: "tsv-summarize " + args + " visits.tsv"}
	}
	datamash := func(args string) peer { return peer{name: "datamash", command: "datamash " + args} }
	race := func(name string, atLeast float64, args string, peers ...peer) row {
		return row{name: "mrreduce: " + name, data: []string{"visits.tsv"}, atLeast: atLeast, digest: reduceRounding, ours: "mrreduce " + args + " visits.tsv", peers: peers}
	}
	top := race("--top 10 of 200,000 URLs", 2, "-k4 --top 10", query("", "visits.tsv", "url, count(*)", "ORDER BY 2 DESC, 1 LIMIT 10"), summarize("-g 4 --count"),
		polarsQuery(scanTSV("visits.tsv", visitsPolarsColumns)+`.group_by("url").len().sort("len", "url", descending=[True, False]).head(10)`),
		peer{name: "qsv", command: "qsv frequency --no-headers --select 4 --limit 10 visits.tsv", differs: true}) // it adds shares, and a row for the rest
	top.peers[1].command += ` | sort -k2,2nr -k1,1 | sed -n 1,10p`
	// Polars has no bound on its memory.
	tight := race("5 million keys at -S256M", 2.5, "-S256M -k1 -a count,sum:5", query("SET memory_limit = '256MiB';", "visits.tsv", "id, count(*), sum(ms)", "ORDER BY 1"))
	tight.maxMiB = 256 + 32
	add(
		race("count and mean, 6 keys", 3, "-k2 -a count,mean:6",
			grouped("region, count(*), avg(price)"), frame("region", `pl.len(), c("price").mean()`),
			summarize("-g 2 --count --mean 6"), datamash("-s -g 2 count 2 mean 6 <visits.tsv"),
			peer{name: "Miller", command: "mlr --tsv -N stats1 -a count,mean -f 6 -g 2 visits.tsv"}),
		race("count and sum, a million keys", 2.5, "-k3 -a count,sum:5",
			grouped("visitor, count(*), sum(ms)"), frame("visitor", `pl.len(), c("ms").sum()`), summarize("-g 3 --count --sum 5")),
		top,
		race("p99 and distinct per URL", 2, "-k4 -a p99:5,distinct:3",
			grouped("url, quantile_cont(ms, 0.99), count(DISTINCT visitor)"), frame("url", `c("ms").quantile(0.99, "linear"), c("visitor").n_unique()`),
			summarize("-g 4 --quantile 5:0.99 --unique-count 3")),
		tight,
		race("median and distinct, 6 keys", 2, "-k2 -a median:5,distinct:3",
			grouped("region, median(ms), count(DISTINCT visitor)"), frame("region", `c("ms").median(), c("visitor").n_unique()`)),
		race("mean and stddev of 17-digit floats per URL", 2, "-k4 -a mean:7,stddev:7",
			grouped("url, avg(ratio), stddev_samp(ratio)"), frame("url", `a=c("ratio").mean(), b=c("ratio").std()`)),
		row{
			name: "mrreduce: --sorted, a million keys", data: []string{"visits.sorted"}, atLeast: 2, maxMiB: 32,
			ours: "mrreduce --sorted -k3 -a count,sum:5 visits.sorted",
			peers: []peer{
				query("", "visits.sorted", "visitor, count(*), sum(ms)", "ORDER BY 1"), datamash("-g 3 count 3 sum 5 <visits.sorted"),
				polarsQuery(scanTSV("visits.sorted", visitsPolarsColumns) + `.set_sorted("visitor").group_by("visitor", maintain_order=True).agg(pl.len(), c("ms").sum())`),
			},
		},
	)
}

func addStreamRows() {
	const columns = "t: 'TIMESTAMP', visitor: 'VARCHAR', page: 'VARCHAR', agent: 'VARCHAR'"
	add(
		row{
			name: "mrreduce: count per page and minute", data: []string{"backlog.tsv"}, atLeast: 2,
			ours: "mrreduce --time 1 --window 1m -k3 backlog.tsv",
			peers: []peer{
				duckdb("", "SELECT strftime(minute, '%Y-%m-%dT%H:%M:%SZ'), page, n FROM (SELECT date_trunc('minute', t) AS minute, page, count(*) AS n FROM "+
					readTSV("backlog.tsv", columns)+" GROUP BY ALL ORDER BY 1, 2)"),
				polarsQuery(scanTSV("backlog.tsv", "t=pl.String, visitor=pl.String, page=pl.String, agent=pl.String") +
					`.group_by(c("t").str.head(16), "page").len().sort("t", "page").with_columns(c("t") + ":00Z")`),
			},
		},
		row{name: "mrreduce: memory over 50 million new keys, with windows", measure: flatMemory("--time 1 --window 1m")},
		row{name: "mrreduce: memory over 50 million new keys, with --ttl", measure: flatMemory("--ttl 3m")},
	)
}

// flatMemory feeds a live mrreduce bursts of new keys, and compares the peak memory of 5 and of 50 million.
// Each burst is a minute of event time. The clock must keep pace for --ttl, so there each is a run with --state.
func flatMemory(options string) measurement {
	const burstKeys = 250_000
	peak := func(keys int) (int, error) {
		burst := fmt.Sprintf(`seq $((i * %d + 1)) $((i * %[1]d + %[1]d)) | sed "s/^/$((i * 60))\t/"`, burstKeys)
		loop := fmt.Sprintf("for ((i = 0; i < %d; i++)); do", keys/burstKeys)
		command := fmt.Sprintf("%s %s; sleep 0.2; done | mrreduce -k2 --every 10ms %s", loop, burst, options)
		if strings.Contains(options, "--ttl") {
			command = fmt.Sprintf(`rm -f flat.state; %s %s | MR_CLOCK=$(date -u -d @$((i * 60)) +%%FT%%TZ) mrreduce -k2 --state flat.state %s; done; rm flat.state`, loop, burst, options)
		}
		result, err := execute(command, nil)
		return result.peakMiB, err
	}
	return func() (figure string, met bool, err error) {
		early, err := peak(5_000_000)
		if err != nil {
			return "", false, err
		}
		late, err := peak(50_000_000)
		return fmt.Sprintf("%d MiB after 5 million, %d MiB after 50 million", early, late), late <= early*3/2, err
	}
}

// visitLines makes about 110 bytes a row: a distinct id, one of 6 regions, one of a million visitors, one
// of 200,000 URLs, a whole number, a price, and a float as Python prints it.
func visitLines(rng *rand.Rand) func([]byte, int) []byte {
	regions := strings.Fields("Africa America Antarctica Asia Europe Oceania")
	words := vocabulary(rng, 1000)
	urls := make([]string, 200_000)
	for i := range urls {
		urls[i] = fmt.Sprintf("https://www.example.com/%s/%s/%d", words[rng.IntN(20)], words[rng.IntN(len(words))], i)
	}
	return func(dst []byte, i int) []byte {
		const prime = 2_654_435_761 // scatters the ids, and never repeats one
		return fmt.Appendf(dst, "%d\t%s\tv%07d\t%s\t%d\t%d.%02d\t%v\n", 1e9+int64(i)*prime%9e9, regions[rng.IntN(len(regions))], rng.IntN(1_000_000),
			urls[rng.IntN(len(urls))], int(rng.ExpFloat64()*200), rng.IntN(1000), rng.IntN(100), rng.ExpFloat64())
	}
}

// proseLines makes sentences whose words are as unevenly common as a language's. They are ASCII, for tr's sake.
func proseLines(rng *rand.Rand) func([]byte, int) []byte {
	words := vocabulary(rng, 500_000)
	common := rand.NewZipf(rng, 1.15, 3, uint64(len(words)-1))
	return func(dst []byte, _ int) []byte {
		start := len(dst)
		for range 6 + rng.IntN(11) {
			dst = append(dst, words[common.Uint64()]...)
			if rng.IntN(10) == 0 {
				dst = append(dst, ',')
			}
			dst = append(dst, ' ')
		}
		dst[start] -= 'a' - 'A'
		return append(append(dst, words[common.Uint64()]...), ".\n"...)
	}
}
