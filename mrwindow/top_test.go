package mrwindow

import (
	"cmp"
	"strings"
	"testing"

	"mrtools/internal/expr/spec"
	"mrtools/internal/record"
)

func TestFindsTheFiltersThatAllowASieve(t *testing.T) {
	for steps, want := range map[string]int{
		"if rank()<=3":                               3,
		"if (row() < 2)":                             2,
		"set r=dense_rank(); if r==1":                1,
		"set s=v/group_sum(v); if rank()<=3; if s>0": 3,
		"if v>0; if rank()<=3; set n=lead(v)":        3,
		"if rank()>=3":                               0,
		"if 0+rank()<=3":                             0,
		"if 3<=rank()":                               0,
		"if rank()<=3 or v>0":                        0,
		"if rank()<=v":                               0,
		"if running_count()<=3":                      0,
		"set r=rank(); set r=r-5; if r<=3":           0,
		"set n=lead(v); if rank()<=3":                0,
		"set n=group_distinct(v); if rank()<=3":      0,
		"set r=rank(); set n=group_sum(r); if r<=3":  0,
		"set r=rank(); if v>0; if r<=3":              0,
		"set r=rank(); check v>0; if r<=3":           0,
	} {
		c := Config{Order: "v"}
		for step := range strings.SplitSeq(steps, "; ") {
			option, text, _ := strings.Cut(step, " ")
			c.Expressions.Steps = append(c.Expressions.Steps, spec.Step{IsFilter: option == "if", IsCheck: option == "check", Text: text})
		}
		_, calls, err := c.compile(&record.Origin{Format: record.TSV})
		if got := cmp.Or(calls.top, new(topPlan)).count; err != nil || got != want {
			t.Errorf("%s: the sieve keeps %d, want %d: %v", steps, got, want, err)
		}
	}
}
