package clitest

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// DuckDB returns the result of a query as TSV with a header, in which NULL is empty.
func DuckDB(t testing.TB, query string) string {
	t.Helper()
	return Output(t, "", "duckdb", "-no-stdin", "-c", "SET threads = 1; COPY ("+query+") TO '/dev/stdout' (DELIMITER '\t', HEADER true)")
}

// ExpectTable compares two texts of TSV. Numbers may be spelled in any way, and differ as floats do.
func ExpectTable(t testing.TB, got, want string, args []string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if !slices.EqualFunc(strings.Split(gotLines[i], "\t"), strings.Split(wantLines[i], "\t"), sameValue) {
			t.Fatalf("%q: line %d is\n%s\nwant\n%s", args, i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Fatalf("%q: %d lines, want %d", args, len(gotLines), len(wantLines))
	}
}

func sameValue(a, b string) bool {
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	return a == b || xErr == nil && yErr == nil && math.Abs(x-y) < 1e-11*max(1, math.Abs(y))
}
