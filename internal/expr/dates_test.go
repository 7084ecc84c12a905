package expr

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestWhereComparesInstants(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	random := func() (time.Time, string) {
		offset := r.Int64N(1 << (1 + r.IntN(30)))
		at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(offset*int64(1-2*r.IntN(2))) * 500 * time.Millisecond)
		layout := []string{time.RFC3339Nano, "2006-01-02 15:04:05.000 -0700", "2006-01-02T15:04:05.9Z07"}[r.IntN(3)]
		return at, at.In(time.FixedZone("", 3600*[]int{0, 2, -11, 14}[r.IntN(4)])).Format(layout)
	}
	for range 60 {
		limit, value := random()
		operator := []string{"<", "<=", "==", ">=", ">"}[r.IntN(5)]
		times, lines := make([]time.Time, 200), make([]string, 200)
		for i := range times {
			times[i], lines[i] = random()
		}
		got, err := evaluate(blockOf("x\n"+strings.Join(lines, "\n")+"\n"), options("--where", "x"+operator+value))
		for i, at := range times {
			if _, kept := got[i]; err != nil || kept != strings.Contains(operator, "<=>"[1+at.Compare(limit):][:1]) {
				t.Fatalf("%s%s%s is %v, %v", lines[i], operator, value, kept, err)
			}
		}
	}
}
