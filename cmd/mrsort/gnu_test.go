package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// awkward are the pieces of random fields. NaNs are left out: sort compares their padding bytes.
var awkward = []string{
	"", "", " ", "  ", "0", "1", "2", "9", "10", "007", "-", "-1", "-0", "+3", ".", ".5", "1.50", "-.25", "0.0",
	"1e3", "E-2", "1e4940", "1e-4945", "0x1F", "0x.8p1", "inf", "-Infinity", "123456789012345678901", "1.0000000000000000001",
	"9223372036854775807", "K", "k", "M", "G", "m", "Y", "jan", "FEB", "Dec", "a", "A", "b", "Z", "z", "ab", "~", "~rc1", ".tar", ".gz",
	"..", "_", ",", ":", "\x00", "\x01", "\x02", "\x7f", "\xe9", "\xff", "\v", "\r", "é", "aaaaaaaaaaaaaaaa", "https://example.com/",
}

type sortCase struct {
	ours, theirs []string
	terminator   string
	lines        []string
}

func randomFlags(rng *rand.Rand) string {
	flags := []string{"", "", "", "n", "n", "g", "h", "M", "V", "V", "d", "i", "di", "Vd"}[rng.IntN(14)]
	for _, flag := range "rfb" {
		if rng.IntN(4) == 0 {
			flags += string(flag)
		}
	}
	return flags
}

func randomKey(rng *rand.Rand) string {
	position := func(leastChar int) string {
		text := fmt.Sprint(1 + rng.IntN(4))
		if rng.IntN(4) == 0 {
			text += fmt.Sprint(".", leastChar+rng.IntN(4))
		}
		if rng.IntN(8) == 0 {
			text += "b"
		}
		return text
	}
	key := "-k" + position(1)
	if rng.IntN(4) > 0 {
		key += "," + position(0)
	}
	return key + randomFlags(rng)
}

func randomCase(rng *rand.Rand, lineCount int) sortCase {
	c := sortCase{terminator: "\n"}
	var shared []string
	if flags := randomFlags(rng); flags != "" {
		shared = append(shared, "-"+flags)
	}
	for range rng.IntN(4) {
		shared = append(shared, randomKey(rng))
	}
	shared = append(shared, [][]string{nil, nil, {"-s"}, {"-u"}}[rng.IntN(4)]...)
	pieces := slices.Clone(awkward)
	if rng.IntN(8) == 0 {
		shared, c.terminator = append(shared, "-z"), "\x00"
		pieces[slices.Index(pieces, "\x00")] = "\n"
	}
	separator := []string{"\t", "\t", ",", " "}[rng.IntN(4)]
	c.ours, c.theirs = append(slices.Clone(shared), "--raw", "-t"+separator), append(slices.Clone(shared), "-t"+separator)
	if rng.IntN(4) == 0 {
		c.ours, c.theirs = append(slices.Clone(shared), "--raw", "-w"), shared
	}
	// Few pieces make many ties.
	rng.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	pieces = pieces[:2+rng.IntN(len(pieces)-1)]
	for range lineCount {
		fields := make([]string, 1+rng.IntN(5))
		for i := range fields {
			for range 1 + rng.IntN(3) {
				fields[i] += pieces[rng.IntN(len(pieces))]
			}
		}
		c.lines = append(c.lines, strings.Join(fields, separator)+c.terminator)
	}
	return c
}

func needGNUSort(t *testing.T) {
	t.Helper()
	if version := clitest.Run(t, clitest.Command(t, "sort", "--version"), "").Stdout; !strings.Contains(version, "GNU coreutils) 9") {
		clitest.Missing(t, "GNU sort 9 is not installed")
	}
	if runtime.GOARCH != "amd64" { // -g follows x86's long double
		t.Skip("GNU sort rounds differently on this processor")
	}
}

func forSeeds(t *testing.T, count int, property func(*testing.T, *rand.Rand)) {
	t.Helper()
	needGNUSort(t)
	clitest.ForSeeds(t, count, property)
}

func TestSortsAsGNUSort(t *testing.T) {
	forSeeds(t, 500, func(t *testing.T, rng *rand.Rand) {
		c := randomCase(rng, rng.IntN(300))
		text := strings.Join(c.lines, "")
		clitest.Expect(t, clitest.Output(t, text, "sort", c.theirs...), text, "mrsort", c.ours...)
	})
}

func TestBudgetThreadsAndPipesChangeNothing(t *testing.T) {
	forSeeds(t, 10, func(t *testing.T, rng *rand.Rand) {
		c := randomCase(rng, 70_000)
		text, file := strings.Join(c.lines, ""), clitest.TempFile(t, strings.Join(c.lines, ""))
		want := clitest.Output(t, "", "sort", append(c.theirs, file)...)
		for _, tuning := range [][]string{{"-P1", file}, {"-P3", file}, {"-P8", "-"}, {"-S64K", "-P2", file}, {"-S1M", "-P1", "-"}} {
			args := slices.Concat(c.ours, tuning)
			clitest.Expect(t, want, text, "mrsort", args...)
		}
	})
}

func TestMergesAndChecksAsGNUSort(t *testing.T) {
	forSeeds(t, 30, func(t *testing.T, rng *rand.Rand) {
		c := randomCase(rng, []int{5, 200, 200, 40_000}[rng.IntN(4)])
		// Under -u the inputs may still hold repeats.
		sorting := slices.Clone(c.theirs)
		if i := slices.Index(sorting, "-u"); i >= 0 {
			sorting[i] = "-s"
		}
		var files []string
		for lines := range slices.Chunk(c.lines, 1+len(c.lines)/(1+rng.IntN(9))) {
			files = append(files, clitest.TempFile(t, clitest.Output(t, strings.Join(lines, ""), "sort", sorting...)))
		}
		args := slices.Concat(c.ours, []string{"-m", []string{"-S1G", "-S64K"}[rng.IntN(2)]}, files)
		merged := clitest.Output(t, "", "sort", slices.Concat(c.theirs, []string{"-m"}, files)...)
		clitest.Expect(t, merged, "", "mrsort", args...)

		for _, text := range []string{merged, merged + c.lines[0], strings.Join(c.lines, "")} {
			ours := clitest.Run(t, clitest.Command(t, "mrsort", append(c.ours, "-c")...), text)
			theirs := clitest.Run(t, clitest.Command(t, "sort", append(c.theirs, "-c")...), text)
			if ours.Status != theirs.Status || ours.Status == 1 && strings.Split(ours.Stderr, ":")[2] != strings.Split(theirs.Stderr, ":")[2] {
				t.Fatalf("mrsort -c %q: %d %q, want %d %q", c.ours, ours.Status, ours.Stderr, theirs.Status, theirs.Stderr)
			}
		}
	})
}

func TestLimitIsTheStartOfEachGroup(t *testing.T) {
	forSeeds(t, 24, func(t *testing.T, rng *rand.Rand) {
		c := randomCase(rng, []int{50, 2000, 50_000}[rng.IntN(3)])
		text, limit := strings.Join(c.lines, ""), []int{0, 1, 3, 1000}[rng.IntN(4)]
		args := slices.Concat(c.ours, []string{"--limit", fmt.Sprint(limit), []string{"-S1G", "-S256K"}[rng.IntN(2)]})
		group := func(string) string { return "" }
		if separator, given := strings.CutPrefix(c.ours[len(c.ours)-1], "-t"); given && rng.IntN(3) > 0 {
			args = append(args, "--per", "1")
			group = func(line string) string { return strings.Split(strings.TrimSuffix(line, c.terminator), separator)[0] }
		}
		var want strings.Builder
		seen := map[string]int{}
		for line := range strings.SplitAfterSeq(clitest.Output(t, text, "sort", c.theirs...), c.terminator) {
			if seen[group(line)]++; seen[group(line)] <= limit {
				want.WriteString(line)
			}
		}
		clitest.Expect(t, want.String(), text, "mrsort", args...)
	})
}
