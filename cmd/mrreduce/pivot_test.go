package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func TestPivotAgreesWithDuckDB(t *testing.T) {
	clitest.Need(t, "duckdb")
	clitest.ForSeeds(t, 6, func(t *testing.T, rng *rand.Rand) {
		var table strings.Builder
		table.WriteString("k\tp\tv\n")
		keys, values := 1<<rng.IntN(13), 1<<rng.IntN(7)
		for range 1 + rng.IntN(30_000) {
			value := fmt.Sprintf("%.2f", rng.NormFloat64()*100)
			fmt.Fprintf(&table, "%d\tp%d\t%s\n", rng.IntN(keys)*rng.IntN(2), rng.IntN(values), value[:len(value)*min(rng.IntN(8), 1)])
		}
		path := clitest.TempFile(t, table.String())
		want := clitest.DuckDB(t, "PIVOT read_csv('"+path+"', delim='\t', header=true, auto_detect=false, columns={k: 'INTEGER', p: 'VARCHAR', v: 'DECIMAL(9,2)'}) "+
			"ON p USING count(*) AS n, sum(v) AS total, median(v::DOUBLE) AS middle GROUP BY k ORDER BY k")
		for _, budget := range []string{"-S1G", "-S200K"} {
			args := []string{"-H", "-k", "k:n", "--pivot", "p", "-a", "n=count,total=sum:v,middle=median:v", budget, path}
			clitest.ExpectTable(t, clitest.Output(t, "", "mrreduce", args...), want, args)
		}
	})
}
