package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

// style is a kind of file, with ways to read it.
type style struct {
	header   string
	first    func(*rand.Rand) string // a file's first record, which says what the others are
	record   func(*rand.Rand) string
	readings []reading
}

// reading is a command that treats each record by itself. Its output has no header.
type reading struct{ mrtail, tool, after string }

func oneOf(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

// rarely keeps most inputs free of faults, so that their outputs are compared.
func rarely(rng *rand.Rand, fault, usual string) string {
	if rng.IntN(40) == 0 {
		return fault
	}
	return usual
}

func raggedRecord(rng *rand.Rand) string {
	return rarely(rng, "short", oneOf(rng, "a\t1", "b\t2\textra", "", "", "\t", "\ufeffc\t3", "\x1f\x8b\t4"))
}

func quotedRecord(rng *rand.Rand) string {
	return rarely(rng, "short", oneOf(rng, "a,1", `"b,c",2`, "\"d\ne\",3", "f,\"g\n\n\"\"h\"\"\n\"", ""))
}

func jsonRecord(rng *rand.Rand) string {
	return rarely(rng, `{"a":`, oneOf(rng, `{"a":1,"b":2}`, `{"b":20,"a":10}`, `{"a":"only"}`, `{"b":null}`, ""))
}

func among(choices ...string) func(*rand.Rand) string {
	return func(rng *rand.Rand) string { return oneOf(rng, choices...) }
}

var styles = []style{
	{"", among("x\t0", "x"), raggedRecord, []reading{
		{"", "mrmap -f 1", "cat"}, {"", "mrmap -f 2", "cat"}, {"", "mrmap --skip-bad -f 2", "cat"},
	}},
	{"k\tv\n", among("x\t0"), func(rng *rand.Rand) string { return strings.TrimSuffix(raggedRecord(rng), "\textra") }, []reading{
		{"", "mrmap -H -f v", "sed 1d"}, {"", "mrmap --skip 1 -f 2", "cat"}, {"-H", "mrmap -H -f v,k", "sed 1d"},
	}},
	{"", among("x,0", "\"x\ny\",0"), quotedRecord, []reading{{"", "mrmap --from csv -f 2,1", "cat"}}},
	{"k,v\n", among("x,0", "\"x\ny\",0"), quotedRecord, []reading{
		{"", "mrmap --from csv -H -f v", "sed 1d"}, {"-H", "mrmap --from csv -H -f v", "sed 1d"},
	}},
	{"", among(`{"a":0,"b":0}`, `{"b":1,"a":2}`), jsonRecord, []reading{
		{"", "mrmap --from json", "cat"}, {"", "mrmap --from json -f b,a", "cat"},
	}},
}

// The name in a message is the one that the file had at the time.
var faultPattern = regexp.MustCompile(`(?m)^mrmap: app\.log[-0-9]*(:\d+: .*)$`)

// Files grow by any number of bytes between runs, and rotate.
func TestBatchesEqualOneRun(t *testing.T) {
	t.Parallel()
	clitest.ForSeeds(t, 60, func(t *testing.T, rng *rand.Rand) {
		w := newWorld(t, 0)
		s := styles[rng.IntN(len(styles))]
		r, ending := s.readings[rng.IntN(len(s.readings))], oneOf(rng, "\n", "\r\n")
		args := append(strings.Fields(r.mrtail), "--state", "st", "--max-batch", oneOf(rng, "16", "1M"), "app.log",
			"-c", r.tool+" | "+r.after+" >part; cat part >>out")
		var got clitest.Result
		run := func() {
			if got.Status == 0 {
				got = clitest.Run(t, w.command("mrtail", args...), "")
			}
		}
		w.must(os.WriteFile(w.path("out"), nil, 0o666))
		run()
		var files []string
		for file := range 1 + rng.IntN(3) {
			inner := strings.NewReplacer("\n", oneOf(rng, "\n", ending)) // a spreadsheet's values have no CR
			text := strings.ReplaceAll(s.header, "\n", ending) + inner.Replace(s.first(rng)) + ending
			for range rng.IntN(8) {
				text += inner.Replace(s.record(rng)) + ending
			}
			for text = oneOf(rng, "", "\ufeff") + text; text != ""; {
				cut := min(len(text), 1+rng.IntN(30))
				w.add(text[:cut])
				text = text[cut:]
				if rng.IntN(3) > 0 {
					run()
				}
			}
			files = append(files, fmt.Sprintf("app.log-2024010%d", file+1))
			w.must(os.Rename(w.path("app.log"), w.path(files[file])))
			w.add("")
		}
		run()

		want := clitest.Run(t, w.command("bash", "-o", "pipefail", "-c", r.tool+" "+strings.Join(files, " ")+" | "+r.after), "")
		gotFault, wantFault := faultPattern.FindStringSubmatch(got.Stderr), faultPattern.FindStringSubmatch(want.Stderr)
		if got.Status != want.Status || want.Status == 0 && w.read("out") != want.Stdout ||
			want.Status != 0 && (gotFault == nil || wantFault == nil || gotFault[1] != wantFault[1]) {
			t.Fatalf("%+v on %q:\nbatches: %q, %+v\none run: %+v", r, w.run("head", files...), w.read("out"), got, want)
		}
	})
}
