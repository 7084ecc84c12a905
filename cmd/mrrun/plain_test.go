package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/hint"
)

// dialect is a kind of input, and the arguments with which mrmap may read it.
type dialect struct {
	head    string
	lines   []string
	bad     string
	mappers []string
}

var dialects = []dialect{
	{
		lines: []string{"a\t1", "b\t2", "a\t3\tx", "", " ", "\xff\xfe\t4", "\xef\xbb\xbfa\t5"}, bad: "c",
		mappers: []string{"", "-f2,1", "-f1", "--skip 2 -f1", "--where '2>1'", "--words", "--skip-bad -f2"},
	},
	{
		head: "k\tv\n", lines: []string{"a\t1", "b\t", "c\t3", ""}, bad: "d\tx\ty",
		mappers: []string{"-H", "-H -f v,k", "-H --where 'v>1'"},
	},
	{
		head: "k,v\n", lines: []string{"a,1", "\"b,\n\nc\",2", `"d ""e""",3`, "f\"g,4", "\"\nh,5\n\",6", ""}, bad: `"i"j,7`,
		mappers: []string{"--from csv", "--from csv --skip 1", "--from csv -H -f v,k", "--from csv -H"},
	},
	{
		lines: []string{`{"a":1,"b":2}`, `{"b":3,"a":4}`, `{"b":5}`, `{"a":"x","b":null}`, ""}, bad: `{"a":`,
		mappers: []string{"--from json", "--from json -f a", "--from json -f b,a -H", "--from json --skip-bad -f a,b"},
	},
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// file returns random lines, as any system may have saved them.
func (d dialect) file(rng *rand.Rand) string {
	text := d.head
	for range rng.IntN(8) {
		line := pick(rng, d.lines...)
		if rng.IntN(40) == 0 {
			line = d.bad
		}
		text += line + "\n"
	}
	if rng.IntN(4) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	if rng.IntN(3) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return pick(rng, "", "", "\xef\xbb\xbf") + text
}

// Spellings of a mapper. In those that are hidden, no parser finds the tool; it has the stdin of -m all the same.
// In those that are indirect it has not, and may be refused.
var (
	plainSpellings  = []string{"mrmap %s", "mrmap %s -", "exec mrmap %s", "( \"mrmap\" %s )", "LC_ALL=C mrmap %s", "mrmap %s | cat"}
	hiddenSpellings = []string{
		"nice mrmap %s", `sh -c 'mrmap "$@"' sh %s`, `f() { mrmap "$@"; }; f %s`, `$(echo pamrm | rev) %s`, "true; timeout 60 mrmap %s | cat",
		`"mr"map %s`,
	}
	indirectSpellings = []string{"cat | mrmap %s", "sed '' | nice mrmap %s | cat", "mrmap %s < <(cat)"}
)

// randomJob returns a job, and the plain pipeline that it must equal.
func randomJob(rng *rand.Rand, d dialect, spelling, inputs string) (job, plain string) {
	args := pick(rng, d.mappers...)
	header := ""
	if strings.Contains(args, "-H") {
		header = " -H"
	}
	job = "mrrun" + header + " -m " + hint.Quote(fmt.Sprintf(spelling, args))
	job += pick(rng, "", fmt.Sprintf(" --block %d", 1+rng.IntN(40)), fmt.Sprintf(" --block %d", 1+rng.IntN(9)))
	// A file between the tools keeps a failure from being reported twice.
	plain = "mrmap " + args + inputs + " >mapped; "
	reread := " --raw" + header
	switch rng.IntN(4) {
	case 0:
		return job + inputs, plain + "cat mapped"
	case 1:
		if header == "" { // a tool would count the columns of each part anew
			return job + " -o out" + inputs + "; cat out/part-*", plain + "cat mapped"
		}
		return job + " -o out" + inputs + "; mrmap" + reread + " out", plain + "mrmap" + reread + " mapped"
	case 2:
		job += pick(rng, "", " -n 1", " -n 3")
		return job + " -a count,last:1" + inputs, plain + "mrreduce -k 1 -a count,last:1" + reread + " mapped"
	}
	return job + " -n 3 -a count -o out" + inputs + "; mrsort" + reread + " out", plain + "mrreduce -k 1" + reread + " mapped | mrsort" + reread
}

const skipBadHint = "hint: correct the line, or leave such lines out with --skip-bad\n"

var skippedPlace = regexp.MustCompile(`(skipped \d+ bad record[^:]*: )[^:]*:\d+`)

var seeds = flag.Int("seeds", 0, "how many random jobs to run")

func TestAJobEqualsThePlainPipeline(t *testing.T) {
	for seed := range uint64(cmp.Or(*seeds, 180)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng, dir := rand.New(rand.NewPCG(seed, 11)), t.TempDir()
			d, inputs := pick(rng, dialects...), ""
			spellings := [][]string{plainSpellings, hiddenSpellings, indirectSpellings}[seed%3]
			spelling, isPlain, isIndirect := pick(rng, spellings...), seed%3 == 0, seed%3 == 2
			if isIndirect && d.mappers[0] == "" { // what such a tool pads to depends on its first line
				d.mappers = append(slices.Clone(d.mappers), "--pad", "--pad -f1,3")
			}
			var files []string
			for i := range 1 + rng.IntN(3) {
				files, inputs = append(files, d.file(rng)), fmt.Sprintf("%s in%d", inputs, i)
				if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("in", i)), []byte(files[i]), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if len(files) == 1 {
				inputs = pick(rng, inputs, " <in0", " < <(cat in0)")
			}
			job, plain := randomJob(rng, d, spelling, inputs)
			got, want := outcomeOf(t, dir, job), outcomeOf(t, dir, plain)
			failed := strings.HasPrefix(got, "status 2: ")
			refused := failed && (isIndirect || !isPlain && strings.Contains(got, "cut its input within quotes"))
			unrun := got == "" && strings.Join(files, "") == "" && strings.HasPrefix(job, "mrrun -H") // with no header to give to -m
			if failed && strings.Contains(got, "blank lines from -m") && mixesBlanksAndColumns(t, filepath.Join(dir, "mapped")) {
				refused = true
			}
			if isIndirect { // such a tool knows only its stdin
				got, want = skippedPlace.ReplaceAllString(got, "$1"), skippedPlace.ReplaceAllString(want, "$1")
			}
			// Whether to offer --skip-bad depends on the good records that the tool has seen.
			want = strings.Replace(want, skipBadHint, "", 1)
			if got = strings.Replace(got, skipBadHint, "", 1); got != want && !refused && !unrun {
				t.Errorf("on %q\n%s\ngave %q\n%s\ngave %q", files, job, got, plain, want)
			}
		})
	}
}

func mixesBlanksAndColumns(t *testing.T, path string) bool {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	isBlank := func(line string) bool { return strings.Trim(line, " \n") == "" }
	return strings.Contains(string(text), "\t") && slices.ContainsFunc(slices.Collect(strings.Lines(string(text))), isBlank)
}

// outcomeOf returns what a script says, without the names of the tools, and its output if it succeeds.
func outcomeOf(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := clitest.Command(t, "bash", "-ec", script)
	cmd.Dir = dir
	result := clitest.Run(t, cmd, "")
	said := slices.DeleteFunc(strings.Split(result.Stderr, "\n"), func(line string) bool { return strings.HasPrefix(line, "the finished tasks are kept") })
	text := strings.NewReplacer("mrrun: ", "", "mrmap: ", "", " (in -m)", "").Replace(strings.Join(said, "\n"))
	if result.Status != 0 {
		return fmt.Sprintf("status %d: %s", result.Status, text)
	}
	return result.Stdout + text
}
