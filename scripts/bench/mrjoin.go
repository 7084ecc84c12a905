package main

import (
	"fmt"
	"math/rand/v2"
)

const joinCustomers = 1_000_000

// joinSide is one input of a join, described for each peer.
type joinSide struct {
	file, columns string
	others        string // the fields besides the key, for tsv-join
}

func init() {
	customer := func(dst []byte, n int) []byte { return fmt.Appendf(dst, "c%07d\t", n*7_654_321%9_999_991) }
	generated("purchases.tsv", sortRows, func(rng *rand.Rand) func([]byte, int) []byte {
		return func(dst []byte, i int) []byte {
			dst = fmt.Appendf(customer(dst, rng.IntN(joinCustomers)), "%d\t%d.%02d\t", i, rng.IntN(1000), rng.IntN(100))
			return append(appendRandom(dst, rng, lowerCase, 40+rng.IntN(50)), '\n')
		}
	})
	generated("customers.tsv", joinCustomers, func(rng *rand.Rand) func([]byte, int) []byte {
		return func(dst []byte, i int) []byte {
			return fmt.Appendf(appendRandom(customer(dst, i), rng, lowerCase, 10+rng.IntN(20)), "\t%d\n", 1940+rng.IntN(70))
		}
	})
	derived("few-customers.tsv", `head -n 1000 customers.tsv >"$1"`, "customers.tsv")
	derived("purchases.sorted", `sort -S2G -k1,1 purchases.tsv >"$1"`, "purchases.tsv")
	derived("customers.sorted", `sort -S2G -k1,1 customers.tsv >"$1"`, "customers.tsv")

	purchases := joinSide{"purchases.tsv", "k: 'VARCHAR', a: 'VARCHAR', b: 'VARCHAR', c: 'VARCHAR'", "2-4"}
	customers := joinSide{"customers.tsv", "k: 'VARCHAR', d: 'VARCHAR', e: 'VARCHAR'", "2-3"}
	few := joinSide{"few-customers.tsv", customers.columns, customers.others}
	// tsv-join keeps one row a key and has no memory limit, so it can do only the first job.
	main := joinRow("5 million rows to a million", 3, purchases, customers, "4G")
	main.peers = append(main.peers, peer{name: "tsv-join", command: "tsv-join -f customers.tsv -k 1 -a " + customers.others + " purchases.tsv"})
	small := joinRow("-S32M", 1.5, purchases, customers, "32M")
	small.maxMiB = 64
	smallSwapped := joinRow("-S32M, sides swapped", 1.5, customers, purchases, "32M")
	smallSwapped.maxMiB = 64
	add(main, joinRow("sides swapped", 1.5, customers, purchases, "4G"), small, smallSwapped,
		joinRow("1,000 rows to 5 million", 2, few, purchases, "4G"),
		row{
			name: "mrjoin: --sorted", data: []string{"purchases.sorted", "customers.sorted"}, atLeast: 2,
			ours:  "mrjoin --sorted purchases.sorted customers.sorted",
			peers: []peer{{name: "GNU join", command: `join -t $'\t' --check-order purchases.sorted customers.sorted`}},
		})
}

func joinRow(name string, atLeast float64, left, right joinSide, budget string) row {
	sorted := func(side joinSide) string { return fmt.Sprintf(`<(sort -t $'\t' -S%s -k1,1 %s)`, budget, side.file) }
	// DuckDB is spared the row order. It cannot read these files in 32 MB, so there it gets 100.
	limit := map[string]string{"4G": "4GB", "32M": "100MB"}[budget]
	query := fmt.Sprintf("FROM %s l JOIN %s r USING (k)", readTSV(left.file, left.columns), readTSV(right.file, right.columns))
	return row{
		name: "mrjoin: " + name, data: []string{left.file, right.file}, atLeast: atLeast, digest: "mrsort",
		ours: fmt.Sprintf("mrjoin -S%s %s %s", budget, left.file, right.file),
		peers: []peer{
			duckdb("SET preserve_insertion_order = false; SET memory_limit = '"+limit+"';", query),
			{name: "GNU sort and join", command: fmt.Sprintf(`join -t $'\t' %s %s`, sorted(left), sorted(right))},
		},
	}
}
