package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	sortRows     = 5_000_000
	alphanumeric = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

	// ordersColumns describes orders.tsv to DuckDB.
	ordersColumns = "id: 'BIGINT', country: 'VARCHAR', price: 'DECIMAL(9,2)', url: 'VARCHAR', version: 'VARCHAR', ratio: 'VARCHAR'"
	// ordersSchema describes it to Polars.
	ordersSchema = "id=pl.Int64, country=pl.String, price=pl.String, url=pl.String, version=pl.String, ratio=pl.String"
)

func init() {
	addSortData()
	gnu := func(args string) peer { return peer{name: "GNU sort", command: "sort -t $'\\t' " + args} }
	lines := func(file, query string) peer { return duckdb("", fmt.Sprintf(query, readTSV(file, "line: 'VARCHAR'"))) }
	orders := func(file, by string) peer { return duckdb("", "FROM "+readTSV(file, ordersColumns)+" ORDER BY "+by) }
	polarsLines := func(file, steps string) peer { return polarsSink(scanTSV(file, "line=pl.String") + steps) }
	polarsOrders := func(steps string) peer { return polarsSink(scanTSV("orders.tsv", ordersSchema) + steps) }
	qsv := func(args string) peer { return qsvTSV("sort -n --faster " + args) }
	race := func(name string, atLeast float64, file, args string, others ...peer) row {
		return row{
			name: "mrsort: " + name, data: []string{file}, atLeast: atLeast,
			ours: "mrsort -S4G " + args + " " + file, peers: append(others, gnu("-S4G "+args+" "+file)),
		}
	}
	wholeLines := func(name string, atLeast float64, file string) row {
		return race(name, atLeast, file, "", lines(file, "FROM %s ORDER BY line"), polarsLines(file, `.sort("line")`), qsv(file))
	}
	const twoKeys, feed = "-S4G -k2,2 -k3,3nr", "cat orders.tsv"
	polarsPiped := polarsSink(strings.Replace(scanTSV("-", ordersSchema), `"-"`, "sys.stdin.buffer.read()", 1) +
		`.sort("country", c("price").cast(pl.Float64), "id", descending=[False, True, False])`)
	// Polars has no memory limit.
	small := race("-S64M", 3, "lines.txt", "")
	small.ours, small.maxMiB = "mrsort -S64M lines.txt", 96
	small.peers = []peer{gnu("-S64M lines.txt"), qsvTSV(`extsort -n --memory-limit 64 --tmp-dir "${TMPDIR:-/tmp}" lines.txt`)}
	smallKeyed := small
	smallKeyed.name, smallKeyed.data = "mrsort: -S64M, by URL", []string{"orders.tsv"}
	smallKeyed.ours = "mrsort -S64M -k4,4 orders.tsv"
	smallKeyed.peers = []peer{gnu("-S64M -k4,4 orders.tsv")}

	// Each id has ten digits, so for DuckDB and Polars it breaks ties as the whole line does.
	add(wholeLines("100-byte lines", 4, "lines.txt"),
		race("URL key", 4, "orders.tsv", "-k4,4", orders("orders.tsv", "url, id"), polarsOrders(`.sort("url", "id")`), qsv("-s 4 orders.tsv")),
		race("integer key", 4, "orders.tsv", "-k1,1n", orders("orders.tsv", "id"), polarsOrders(`.sort("id")`), qsv("-N -s 1 orders.tsv")),
		row{
			name: "mrsort: two keys, from a pipe", data: []string{"orders.tsv"}, atLeast: 4, ours: feed + " | mrsort " + twoKeys,
			peers: []peer{orders("/dev/stdin", "country, price DESC, id").fedBy(feed), polarsPiped.fedBy(feed), gnu(twoKeys).fedBy(feed)},
		},
		small, smallKeyed,
		wholeLines("sorted lines", 2, "sorted.txt"),
		wholeLines("reversed lines", 2, "reversed.txt"),
		wholeLines("equal lines", 2, "equal.txt"),
		wholeLines("100 KB lines", 2, "long.txt"),
		race("-u", 2, "repeats.txt", "-u", lines("repeats.txt", "SELECT DISTINCT line FROM %s ORDER BY line"),
			polarsLines("repeats.txt", `.unique().sort("line")`), qsv("-u repeats.txt")),
		race("-f", 2, "lines.txt", "-f", lines("lines.txt", "FROM %s ORDER BY upper(line), line"),
			polarsLines("lines.txt", `.sort(c("line").str.to_uppercase(), "line")`), qsv("-i lines.txt")),
		race("-g", 2, "orders.tsv", "-k6,6g", orders("orders.tsv", "ratio::DOUBLE, id"),
			polarsOrders(`.sort(c("ratio").cast(pl.Float64), "id")`), qsv("-N -s 6 orders.tsv")),
		race("-V", 2, "orders.tsv", "-k5,5V", orders("orders.tsv", "string_split(version, '.')::INT[], id"),
			polarsOrders(`.sort(c("version").str.split(".").cast(pl.List(pl.Int32)), "id")`)),
		row{
			name: "mrsort: -m of 8 files", data: []string{"runs"}, atLeast: 2, ours: "mrsort -m runs/*",
			peers: []peer{gnu("-S4G -m runs/*"), polarsSink(`pl.merge_sorted([` + strings.Replace(scanTSV("-", "line=pl.String"), `"-"`, `"runs/a" + x`, 1) + ` for x in "abcdefgh"], key="line")`)},
		},
		row{
			name: "mrsort: --limit 10", data: []string{"orders.tsv"}, atLeast: 2, ours: "mrsort -k3,3nr --limit 10 orders.tsv",
			peers: []peer{orders("orders.tsv", "price DESC, id LIMIT 10"), polarsOrders(`.sort(c("price").cast(pl.Float64), "id", descending=[True, False]).head(10)`)},
		},
		row{
			name: "mrsort: --limit 1 --per URL", data: []string{"orders.tsv"}, atLeast: 2, ours: "mrsort -k1,1nr --limit 1 --per 4 orders.tsv",
			peers: []peer{
				duckdb("", "SELECT DISTINCT ON (url) * FROM "+readTSV("orders.tsv", ordersColumns)+" ORDER BY id DESC"),
				polarsOrders(`.filter(c("id") == c("id").max().over("url")).sort("id", descending=True)`),
			},
		},
		row{
			name: "mrsort: ten lines", data: []string{"ten.txt"}, atLeast: 1.0 / 3, repeat: 300,
			ours: "mrsort ten.txt", peers: []peer{gnu("ten.txt")},
		},
	)
}

func addSortData() {
	randomLines := func(length int) func(*rand.Rand) func([]byte, int) []byte {
		return func(rng *rand.Rand) func([]byte, int) []byte {
			return func(dst []byte, _ int) []byte { return append(appendRandom(dst, rng, alphanumeric, length-1), '\n') }
		}
	}
	generated("lines.txt", sortRows, randomLines(100))
	generated("long.txt", 5000, randomLines(100_000))
	generated("ten.txt", 10, randomLines(100))
	generated("orders.tsv", sortRows, orderLines)
	generated("equal.txt", sortRows, func(*rand.Rand) func([]byte, int) []byte {
		line := strings.Repeat("abc", 33) + "\n"
		return func(dst []byte, _ int) []byte { return append(dst, line...) }
	})
	derived("sorted.txt", `sort -S2G lines.txt >"$1"`, "lines.txt")
	derived("reversed.txt", `tac sorted.txt >"$1"`, "sorted.txt")
	derived("repeats.txt", `for i in 1 2 3 4 5; do head -n 1000000 lines.txt; done | shuf --random-source=lines.txt >"$1"`, "lines.txt")
	derived("runs", `mkdir "$1"; split -n l/8 --filter='sort -S1G >$FILE' lines.txt "$1/"`, "lines.txt")
}

// orderLines makes about 100 bytes a row: a distinct id, one of 12 countries, a price, one of a million
// URLs with long shared prefixes, a version, and a number with an exponent.
func orderLines(rng *rand.Rand) func([]byte, int) []byte {
	countries := strings.Fields("Argentina Australia Austria Brazil Canada France Germany India Indonesia Japan Kenya Mexico")
	words := vocabulary(rng, 1000)
	urls := make([]string, 1_000_000)
	for i := range urls {
		urls[i] = fmt.Sprintf("https://www.example.com/catalog/%s/%s/%d", words[rng.IntN(20)], words[rng.IntN(len(words))], rng.IntN(100_000))
	}
	return func(dst []byte, i int) []byte {
		const prime = 2_654_435_761 // scatters the ids, and never repeats one
		return fmt.Appendf(dst, "%d\t%s\t%d.%02d\t%s\t%d.%d.%d\t%.4e\n", 1e9+int64(i)*prime%9e9, countries[rng.IntN(len(countries))],
			rng.IntN(10_000), rng.IntN(100), urls[rng.IntN(len(urls))], rng.IntN(20), rng.IntN(40), rng.IntN(200), rng.NormFloat64()*1000)
	}
}
