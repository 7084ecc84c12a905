package format

import (
	"math/rand/v2"
	"strings"
	"testing"

	"mrtools/internal/record"
)

func TestOnlyAWholeFieldOfTwoQuotesIsMarked(t *testing.T) {
	fields := []string{`""`, ``, `a`, `a""b`, `""""`, `"a,"",b"`, "\"a\n\"\"\nb\"", `"a""b"`, `"long enough to move the next pair over a chunk's edge"`}
	rng := rand.New(rand.NewPCG(1, 2))
	origin := &record.Origin{Dialect: record.Dialect{Delimiter: ','}}
	var scanner csvScanner
	for range 5000 {
		var text, want strings.Builder
		for range 1 + rng.IntN(8) {
			for _, end := range []string{",", ",", []string{"\n", "\r\n"}[rng.IntN(2)]} {
				field := fields[rng.IntN(len(fields))]
				text.WriteString(field + end)
				if field == `""` {
					field = record.QuotedEmpty
				}
				want.WriteString(field + end)
			}
		}
		data := []byte(text.String())
		scanner.markQuotedEmpty(data, origin)
		if string(data) != want.String() {
			t.Fatalf("%q:\n got %q\nwant %q", text.String(), data, want.String())
		}
	}
}
