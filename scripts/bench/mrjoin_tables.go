package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shape of db-benchmark's joins: a table of 10 million rows, with ids of 10, 10,000 and 10 million values, and a
// table for each of those. Nine keys in ten are on both sides.
func init() {
	const factRows = 10_000_000
	sizes := []int{10, 10_000, factRows}
	generated("join-x.csv", factRows+1, joinTableLines("id1,id2,id3,id4,id5,id6,v1", sizes, false))
	generated("join-small.csv", sizes[0]+1, joinTableLines("id1,id4,v2", sizes[:1], true))
	generated("join-medium.csv", sizes[1]+1, joinTableLines("id1,id2,id4,id5,v2", sizes[:2], true))
	generated("join-big.csv", sizes[2]+1, joinTableLines("id1,id2,id3,id4,id5,id6,v2", sizes, true))
	add(
		joinQuestion("small, inner, on a number", "join-small.csv", "id1", "inner"),
		joinQuestion("medium, inner, on a number", "join-medium.csv", "id2", "inner"),
		joinQuestion("medium, outer, on a number", "join-medium.csv", "id2", "left"),
		joinQuestion("medium, inner, on text", "join-medium.csv", "id5", "inner"),
		joinQuestion("big, inner, on a number", "join-big.csv", "id3", "inner"),
	)
}

// joinQuestion lets the peers give their rows in any order, and pass all but the key on as text, which is their fastest way.
func joinQuestion(name, right, key, kind string) row {
	duckType, polarsType, flag := "INTEGER", "pl.Int32", ""
	if key == "id5" {
		duckType, polarsType = "VARCHAR", "pl.String"
	}
	if kind == "left" {
		flag = "--left "
	}
	read := func(file string) string {
		return fmt.Sprintf("read_csv('%s', header=true, all_varchar=true, types={%s: '%s'})", file, key, duckType)
	}
	return row{
		name: "mrjoin: 10 million rows, " + name, data: []string{"join-x.csv", right}, atLeast: 2, digest: "tail -n +2 | mrsort",
		ours: fmt.Sprintf("mrjoin --csv %s-k %s join-x.csv %s", flag, key, right),
		peers: []peer{
			duckdbCSV(anyOrder, fmt.Sprintf("SELECT x.%s, x.* EXCLUDE (%[1]s), y.* EXCLUDE (%[1]s) FROM %s x %s JOIN %s y USING (%[1]s)",
				key, read("join-x.csv"), strings.ToUpper(kind), read(right))),
			polars(fmt.Sprintf(`scan = lambda name: pl.scan_csv(name, infer_schema=False, schema_overrides={%q: %s})
scan("join-x.csv").join(scan(%q), on=%[1]q, how=%[4]q).select(%[1]q, pl.exclude(%[1]q)).sink_csv(sys.stdout.buffer)`, key, polarsType, right, kind)),
			{name: "qsv", command: fmt.Sprintf("qsv joinp --quiet --streaming %s%s join-x.csv %[2]s %s", flag, key, right), differs: true}, // the key keeps its place
		},
	}
}

// joinTableLines makes ids with the given numbers of values, the same again as text, and a number.
// The last id has each of its values once, in no order, if the table has as many rows.
func joinTableLines(header string, sizes []int, isRight bool) func(*rand.Rand) func([]byte, int) []byte {
	return func(rng *rand.Rand) func([]byte, int) []byte {
		distinct, ids := rng.Perm(sizes[len(sizes)-1]), make([]int, len(sizes))
		return func(dst []byte, i int) []byte {
			if i == 0 {
				return append(append(dst, header...), '\n')
			}
			for column, size := range sizes {
				id := distinct[i-1]
				if size != len(distinct) {
					id = rng.IntN(size)
				}
				if isRight && id%10 == 0 {
					id = size + id/10
				}
				ids[column] = id + 1
				dst = fmt.Appendf(dst, "%d,", ids[column])
			}
			for _, id := range ids {
				dst = fmt.Appendf(dst, "id%d,", id)
			}
			return fmt.Appendf(dst, "%d.%06d\n", rng.IntN(100), rng.IntN(1_000_000))
		}
	}
}
