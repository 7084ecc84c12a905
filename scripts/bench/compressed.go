package main

import (
	"fmt"
	"strings"
)

func init() {
	derived("orders-own.tsv.gz", `mrmap -o "$1.gz" orders.tsv; mv "$1.gz" "$1"`, "orders.tsv")
	derived("orders-own.tsv.zst", `mrmap -o "$1.zst" orders.tsv; mv "$1.zst" "$1"`, "orders.tsv")
	derived("orders-bgzf.tsv.gz", `bgzip -@2 <orders.tsv >"$1"`, "orders.tsv")
	derived("orders-100M.tsv.bz2", `head -n 1000000 orders.tsv | bzip2 >"$1"`, "orders.tsv")
	derived("orders-100M.tsv.xz", `head -n 1000000 orders.tsv | xz -T2 >"$1"`, "orders.tsv")
	derived("orders-latin1.tsv", `sed 's/Mexico/M\xe9xico/; s/Austria/\xd6sterreich/; s/catalog/cat\xe1logo/' orders.tsv >"$1"`, "orders.tsv")
	derived("orders-cp1251.tsv", `tr a-df-z '\340-\370' <orders.tsv >"$1"`, "orders.tsv")
	// Neither DuckDB nor Polars reads bzip2 or xz.
	piped := func(name string, atLeast float64, file, options string, unpackers ...string) row {
		r := row{
			name: "mrreduce: count and sum, " + name, data: []string{file}, atLeast: atLeast, digest: reduceRounding,
			ours: "mrreduce -k2 -a count,sum:3 " + options + " " + file,
		}
		for _, unpacker := range unpackers {
			r.peers = append(r.peers, peer{name: unpacker + " into tsv-summarize", command: "tsv-summarize -g 2 --count --sum 3 -p 15"}.fedBy(unpacker+" "+file))
		}
		return r
	}
	latin1 := piped("--encoding latin1", 3, "orders-latin1.tsv", "--encoding latin1", "iconv -f latin1 -t utf-8")
	latin1.peers = append(latin1.peers, duckdb("", "SELECT country, count(*), sum(price) FROM "+
		strings.Replace(readTSV("orders-latin1.tsv", ordersColumns), "header=", "encoding='latin-1', header=", 1)+" GROUP BY 1"))
	add(piped("a bzip2 file", 1.7, "orders-100M.tsv.bz2", "", "bzip2 -dc"),
		piped("an xz file of several blocks", 1, "orders-100M.tsv.xz", "", "xz -T1 -dc", "xz -T2 -dc"),
		latin1, piped("--encoding windows-1251", 3, "orders-cp1251.tsv", "--encoding windows-1251", "iconv -f cp1251 -t utf-8"))
	grouping := func(name string, atLeast float64, data, files, decompressor string) row {
		r := row{
			name: "mrreduce: count and sum, " + name, data: []string{data}, atLeast: atLeast, digest: reduceRounding,
			ours: "mrreduce -k2 -a count,sum:3 " + files,
			peers: []peer{
				duckdb("", "SELECT country, count(*), sum(price) FROM "+readTSV(files, ordersColumns)+" GROUP BY 1"),
				polarsQuery(scanTSV(files, strings.Replace(ordersAsText, "price=pl.String", "price=pl.Float64", 1)) +
					`.group_by("country").agg(pl.len(), c("price").sum())`),
				{name: decompressor + " into tsv-summarize", command: fmt.Sprintf("%s -dc %s | tsv-summarize -g 2 --count --sum 3 -p 15", decompressor, files)},
			},
		}
		if files == data { // qsv reads one file
			r.peers = append(r.peers, qsvSQL(files, ordersNames, "SELECT country, count(*), sum(price) FROM t GROUP BY country"))
		}
		return r
	}
	add(grouping("one gzip file", 1.2, "orders.tsv.gz", "orders.tsv.gz", "pigz"),
		grouping("64 gzip files", 2, "orders.gz", "orders.gz/*", "pigz"),
		grouping("a gzip file that we wrote", 2, "orders-own.tsv.gz", "orders-own.tsv.gz", "pigz"),
		grouping("a BGZF file", 2, "orders-bgzf.tsv.gz", "orders-bgzf.tsv.gz", "bgzip -@2"),
		grouping("one zstd file", 2, "orders.tsv.zst", "orders.tsv.zst", "zstd"),
		grouping("a zstd file that we wrote", 1, "orders-own.tsv.zst", "orders-own.tsv.zst", "zstd"))
}
