package main

import "fmt"

func init() {
	derived("orders.csv", `mrmap --names id,country,price,url,version,ratio -H --set 'shop=id%10000' --to csv orders.tsv >"$1"`, "orders.tsv")
	derived("orders.tree", `mrsplit --csv --by country -d "$1" orders.csv`, "orders.csv")
	const readTree = "read_csv('orders.tree/*/*.csv', hive_partitioning=true, types={price: 'DECIMAL(9,2)'})"
	add(
		splitByRow("country", "a few hundred values"), splitByRow("shop", "10,000 values"),
		row{
			name: "mrreduce: a directory of CSV, by its partition column", data: []string{"orders.tree"}, atLeast: 3, digest: "sed /^country/d",
			ours:  "mrreduce -k country -a count orders.tree",
			peers: []peer{duckdb("", "SELECT country, count(*) FROM "+readTree+" GROUP BY 1 ORDER BY 1")},
		},
	)
}

// Each side is followed by a count of what it has written, so that the outputs can be compared.
func splitByRow(field, values string) row {
	const count = "; find tree.out -name '*.csv' -exec cat {} + | grep -vc ^id,"
	return row{
		name: "mrsplit: --by, " + values, data: []string{"orders.csv"}, atLeast: 3, before: "rm -rf tree.out",
		ours: "mrsplit --csv --by " + field + " -d tree.out orders.csv" + count,
		peers: []peer{
			{name: "DuckDB", command: fmt.Sprintf(`duckdb -c "COPY (FROM read_csv('orders.csv', all_varchar=true)) TO 'tree.out' (FORMAT csv, PARTITION_BY %s)"`, field) + count},
			{name: "Polars", command: polars(fmt.Sprintf(`pl.scan_csv("orders.csv", infer_schema=False).sink_csv(pl.PartitionBy("tree.out", key=%q, include_key=False), mkdir=True)`, field)).command + count},
		},
	}
}
