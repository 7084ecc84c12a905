package main

import (
	"fmt"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func TestParquetKeepsTheBudget(t *testing.T) {
	clitest.Need(t, "time")
	var input strings.Builder
	for i := range 500_000 {
		fmt.Fprintf(&input, "%d\t%d\tx%0100d\n", i*7919%500_000, i%200, i)
	}
	dir := t.TempDir()
	clitest.Output(t, input.String(), "mrmap", "--names", "id,shop,text", "-o", dir+"/in.parquet")
	for _, job := range []string{"mrsort -k id:n -o " + dir + "/out.parquet", "mrsplit --by shop -d " + dir + "/out"} {
		args := append(strings.Fields("-f%M "+job), "-S32M", "-P4", dir+"/in.parquet")
		clitest.ExpectPeak(t, job, clitest.Run(t, clitest.Command(t, "time", args...), "").Stderr, 32+32)
	}
	for _, output := range []string{"/out.parquet", "/out"} {
		clitest.Expect(t, "count\tid_sum\n500000\t124999750000\n", "", "mrreduce", "-H", "-a", "count,sum:id", dir+output)
	}
}
