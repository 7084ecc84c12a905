package follow

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCopiesAreOrderedFromTheOldest(t *testing.T) {
	for _, names := range [][]string{
		{"app.log-20231231.gz", "app.log-2024010123", "app.log-20240102", "app.log.10.zst", "app.log.2.gz", "app.log.1", "app.log.old"},
		{"app-2024-01-01-9.log.gz", "app-2024-01-01-10.log", "app-2024-01-02T10-00-00.000.log"},
	} {
		var files []*file
		for _, i := range rand.Perm(len(names)) {
			parsed := parseName(names[i], nil)
			files = append(files, &file{listedFile: listedFile{path: names[i], pattern: parsed.pattern, serial: parsed.serial, usual: true}})
			if !slices.Contains(usualBases(names[i]), "app.log") {
				t.Errorf("%s is no copy of app.log", names[i])
			}
		}
		for i, f := range oldestFirst(files, true) {
			if f.path != names[i] {
				t.Errorf("%s is in the place of %s", f.path, names[i])
			}
		}
	}
}

func TestOtherLogsAreNoUsualCopies(t *testing.T) {
	for _, name := range []string{"app.log-1", "app.log2", "app.1.log", "app.log.err", "app.log.1.swp", "app.log.12345"} {
		if bases := usualBases(name); bases != nil {
			t.Errorf("%s is taken for a copy of %q", name, bases)
		}
	}
}

func TestAPatternHasOnlyItsOwnLogsCopies(t *testing.T) {
	for _, c := range []struct {
		live, seen   string
		same, others []string
	}{
		{"app.log", "app-1.log", []string{"app-10.log.gz"}, []string{"app-20240101.log", "app-x.log", "app-1.log.1"}},
		{"app.log", "app-2024-01.log", []string{"app-2025-12-3.log"}, []string{"app-2.log", "app-2-20240101.log"}},
		{"web1.log", "web1.1.log", []string{"web1.2.log"}, []string{"web2.1.log", "web11.1.log"}},
		{"1.log", "2024-01-01.1.log", []string{"2024-01-02.1.log"}, []string{"2024-01-02.2.log"}},
		{"sun.log", "sun-Mon.log", []string{"sun-Tue.log"}, []string{"may-Mon.log"}},
		{"current", "w2-20240101", []string{"w2-20240102"}, []string{"w3-20240102"}},
		{"current", "@400000006b378b3a0f1e2d3c.s", []string{"@400000006b378b3bffffffff.s"}, []string{"config", "lock"}},
	} {
		pattern := parseName(c.seen, numbersOf(c.live)).pattern
		for _, name := range slices.Concat(c.same, c.others, []string{c.seen}) {
			if matches := parseName(name, numbersOf(pattern)).pattern == pattern; matches == slices.Contains(c.others, name) {
				t.Errorf("%s became %s, and so %s matches %q: %t", c.live, c.seen, name, pattern, matches)
			}
		}
	}
}

// A base that is shorter than its copy's name keeps the search for an owner from going round in circles.
// A name that matches its own pattern lets a scan that has learned the pattern find the file.
func FuzzNames(f *testing.F) {
	for _, name := range []string{"a.1.gz", ".gz", ".1", "a-20240101.log", "\xff\n.2", "1-2.1-20240101.Jan"} {
		f.Add(name, "a1")
	}
	f.Fuzz(func(t *testing.T, name, live string) {
		if slices.Contains(usualBases(name), "") {
			t.Fatalf("%q has an empty base", name)
		}
		for _, base := range slices.Concat(usualBases(name), possibleBases(name)) {
			if len(base) >= len(name) {
				t.Fatalf("%q has the base %q", name, base)
			}
		}
		if pattern := patternFor(name, live); !slices.Contains([]byte(name), 0) && !hasPattern(name, pattern) {
			t.Fatalf("%q, as a copy of %q, does not have its pattern %q", name, live, pattern)
		}
	})
}
