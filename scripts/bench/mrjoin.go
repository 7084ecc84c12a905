package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const joinCustomers = 1_000_000

// joinSide is one input of a join, described for each peer.
type joinSide struct {
	file   string
	fields []string // the first is the key, and all are text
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

	purchases := joinSide{"purchases.tsv", []string{"k", "a", "b", "c"}}
	customers := joinSide{"customers.tsv", []string{"k", "d", "e"}}
	few := joinSide{"few-customers.tsv", customers.fields}
	// tsv-join keeps one row a key and has no memory limit, so it can do only the first job.
	main := joinRow("5 million rows to a million", 3, purchases, customers, "4G")
	main.peers = append(main.peers, peer{name: "tsv-join", command: "tsv-join -f customers.tsv -k 1 -a 2-3 purchases.tsv"})
	small := joinRow("-S32M", 2, purchases, customers, "32M")
	small.maxMiB = 64
	smallSwapped := joinRow("-S32M, sides swapped", 2, customers, purchases, "32M")
	smallSwapped.maxMiB = 64
	add(main, joinRow("sides swapped", 2.5, customers, purchases, "4G"), small, smallSwapped,
		joinRow("1,000 rows to 5 million", 2, few, purchases, "4G"),
		row{
			name: "mrjoin: --sorted", data: []string{"purchases.sorted", "customers.sorted"}, atLeast: 2,
			ours: "mrjoin --sorted purchases.sorted customers.sorted",
			peers: []peer{
				{name: "GNU join", command: `join -t $'\t' --check-order purchases.sorted customers.sorted`},
				polarsSink(joinSide{"purchases.sorted", purchases.fields}.scan() + `.set_sorted("k").join(` +
					joinSide{"customers.sorted", customers.fields}.scan() + `.set_sorted("k"), on="k", maintain_order="left")`),
			},
		})
}

func joinRow(name string, atLeast float64, left, right joinSide, budget string) row {
	sorted := func(side joinSide) string { return fmt.Sprintf(`<(sort -t $'\t' -S%s -k1,1 %s)`, budget, side.file) }
	// DuckDB is spared the row order. It cannot read these files in 32 MB, so there it gets 100.
	limit := map[string]string{"4G": "4GB", "32M": "100MB"}[budget]
	query := fmt.Sprintf("FROM %s l JOIN %s r USING (k)", left.read(), right.read())
	r := row{
		name: "mrjoin: " + name, data: []string{left.file, right.file}, atLeast: atLeast, digest: "mrsort",
		ours: fmt.Sprintf("mrjoin -S%s %s %s", budget, left.file, right.file),
		peers: []peer{
			duckdb(anyOrder+" SET memory_limit = '"+limit+"';", query),
			{name: "GNU sort and join", command: fmt.Sprintf(`join -t $'\t' %s %s`, sorted(left), sorted(right))},
		},
	}
	if budget == "4G" { // these two have no memory limit
		r.peers = append(r.peers, polarsSink(left.scan()+".join("+right.scan()+`, on="k")`), qsvJoin(left.file, right.file))
	}
	return r
}

func (s joinSide) read() string {
	return readTSV(s.file, strings.Join(s.fields, ": 'VARCHAR', ")+": 'VARCHAR'")
}

func (s joinSide) scan() string {
	return scanTSV(s.file, strings.Join(s.fields, "=pl.String, ")+"=pl.String")
}
