package aggregate

import (
	"testing"
)

func FuzzParseSpecs(f *testing.F) {
	for _, seed := range []string{"count", "n=count,sum:a=b,p99.9:x:y", "p:1", "p-0:1", "p100.1:1", "=,", "median:", "p0:0:", `r=mean:(if(a,"),",2)),count`, "sum:(a,count"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		specs, _ := ParseSpecs(list)
		for _, spec := range specs {
			again, err := ParseSpecs(spec.String())
			spec.Name = ""
			if err != nil || again[0] != spec {
				t.Fatalf("%+v reads back as %+v, %v", spec, again, err)
			}
		}
	})
}
