package main

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var kills = flag.Int("kills", 50, "how often TestKillsOfARelay kills mrtail")

// spread turns each event into many keys, so that a table of their counts soon takes several files.
const spread = `awk '{ for (i = 0; i < 300; i++) print "key" ($1 * 7919 + i * 31) % 30011 }'`

// relaying has all that commits with a batch: a source's cursor and backlog, a large table, a log and an output.
var relaying = []string{"--state", "st", "--append", "out", "--max-batch", "1K", "--source", `
	had=0; [ ! -e "$MR_CURSOR" ] || read -r had <"$MR_CURSOR"
	has=$(wc -l <app.log)
	awk "NR > $had && NR <= $has" app.log
	echo $has >"$MR_CURSOR"`, "-c", `
	cat >"$MR_STATE/lines"
	mrsplit --append log -n 2 -k 1 "$MR_STATE/lines"
	` + spread + ` "$MR_STATE/lines" | mrreduce --state counts -k1`}

// relay is a world in which a second producer writes to the same log.
type relay struct {
	*world
	others int
}

func newRelay(t *testing.T, seed uint64) *relay {
	t.Helper()
	r := &relay{world: newWorld(t, seed)}
	r.log(60)
	r.run("mrtail", relaying...)
	if tables, _ := filepath.Glob(r.path("st/files-*/*/*.immutable")); len(tables) == 0 {
		t.Fatal("the table is too small to have files that are linked")
	}
	return r
}

func (r *relay) intrude() {
	r.others++
	r.run("bash", "-c", "printf '%d\tother\n' 0 1 2 | mrsplit --append log -n 2 -k 1")
}

func (r *relay) expectAllOnce() {
	r.Helper()
	r.run("mrtail", relaying...)
	var want strings.Builder
	for key := range 3 {
		want.WriteString(strings.Repeat(fmt.Sprintf("%d\tother\n", key), r.others))
	}
	r.expectLines(r.run("bash", "-c", "mrtail -n +1 log | mrsort -k1,1n"), want.String()+strings.Join(r.written, ""))
	r.expectLines(r.run("mrreduce", "-k2", "-a", "max:3", "out"), r.run("bash", "-c", spread+" app.log | mrreduce -k1"))
	r.expectLines(r.run("bash", "-c", "mrreduce -k2,3 out | mrreduce -a max:3"), "1\n")
	r.expectLines(r.run("find", "log", "-name", ".receipt-*"), "")
}

func TestKillAtEveryStepOfARelay(t *testing.T) {
	needStrace(t)
	t.Parallel()
	r := newRelay(t, 7)
	for _, call := range []string{"fsync", "/^rename", "pwrite64", "linkat"} {
		if testing.Short() && call != "pwrite64" {
			continue
		}
		for n := 1; ; n++ {
			r.log(4)
			struck := r.sabotage(relaying, call, "signal=KILL", n)
			r.intrude()
			r.run("mrtail", relaying...)
			if !struck && n == 1 {
				t.Fatalf("%s is never called", call)
			} else if !struck {
				break
			}
		}
	}
	r.expectAllOnce()
}

func TestKillsOfARelay(t *testing.T) {
	t.Parallel()
	r := newRelay(t, 8)
	r.log(30)
	start := time.Now()
	r.run("mrtail", relaying...)
	// However fast the machine is, a run lives for up to two batches, and the source stays just ahead.
	batchTime, logged := time.Since(start), time.Now()
	r.killRepeatedly(rounds(*kills), 2*batchTime, relaying, func() {
		if time.Since(logged) > batchTime {
			r.log(1 + r.rng.IntN(40))
			r.intrude()
			logged = time.Now()
		}
	})
	t.Logf("%d lines; the killed runs left %s", len(r.written), r.run("bash", "-c", "echo st/files-*"))
	r.expectAllOnce()
}
