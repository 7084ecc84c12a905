package main

import (
	"fmt"
	"strings"
)

func init() {
	derived("orders-own.tsv.gz", `mrmap -o "$1.gz" orders.tsv; mv "$1.gz" "$1"`, "orders.tsv")
	derived("orders-own.tsv.zst", `mrmap -o "$1.zst" orders.tsv; mv "$1.zst" "$1"`, "orders.tsv")
	derived("orders-bgzf.tsv.gz", `bgzip -@2 <orders.tsv >"$1"`, "orders.tsv")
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
		grouping("a zstd file that we wrote", 1, "orders-own.tsv.zst", "orders-own.tsv.zst", "zstd"))
}
