package follow

import (
	"slices"
	"testing"
)

func TestCopiesAreOrderedFromTheOldest(t *testing.T) {
	for _, names := range [][]string{
		{"app.log-20231231.gz", "app.log-2024010123", "app.log-20240102", "app.log.10.zst", "app.log.2.gz", "app.log.1", "app.log.old"},
		{"app-2024-01-01-9.log.gz", "app-2024-01-01-10.log", "app-2024-01-02T10-00-00.000.log"},
	} {
		for i, name := range names {
			if r := parseName(name); r.base != "app.log" || i > 0 && olderFirst(parseName(names[i-1]), r) >= 0 {
				t.Errorf("%s, read as %+v, is not the next copy of app.log", name, r)
			}
		}
	}
}

func TestOtherLogsAreNoCopies(t *testing.T) {
	for _, name := range []string{"app.log-1", "app.log2", "app.1.log", "app.log.err", "app.log.1.swp", "app.log.12345"} {
		if bases := parseName(name).bases(); bases != nil {
			t.Errorf("%s is taken for a copy of %q", name, bases)
		}
	}
}

// A base that is shorter than its copy's name keeps the search for a family from going round in circles.
func FuzzBasesAreShorter(f *testing.F) {
	for _, name := range []string{"a.1.gz", ".gz", ".1", "a-20240101.log", "\xff\n.2"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if bases := parseName(name).bases(); slices.ContainsFunc(bases, func(base string) bool { return base == "" || len(base) >= len(name) }) {
			t.Fatalf("%q has the bases %q", name, bases)
		}
	})
}
