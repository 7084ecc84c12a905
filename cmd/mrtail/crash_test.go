package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// numbering shows in its output whether offsets, state and output were committed together.
var numbering = []string{"--state", "st", "--append", "out", "app.log", "-c", `
	n=0; [ ! -e "$MR_STATE/n" ] || read -r n <"$MR_STATE/n"
	while IFS= read -r line; do echo "$((++n)) $line"; done
	echo $n >"$MR_STATE/n"`}

func (w *world) expectNumbered(got string) {
	w.Helper()
	var want strings.Builder
	for i, line := range w.written {
		fmt.Fprintf(&want, "%d %s", i+1, line)
	}
	w.expectLines(got, want.String())
}

func needStrace(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("strace is for Linux")
	}
	clitest.Need(t, "strace", "logrotate")
}

// sabotage runs mrtail with a fault in place of the nth system call of a kind, and reports whether it got that far.
func (w *world) sabotage(args []string, call, fault string, n int) bool {
	w.Helper()
	tracing := []string{"-o", "trace", "-e", "trace=" + call, "-e", fmt.Sprintf("inject=%s:%s:when=%d", call, fault, n), "mrtail"}
	result := clitest.Run(w.T, w.command("strace", append(tracing, args...)...), "")
	trace := w.read("trace")
	struck := strings.Contains(trace, "(INJECTED)") || strings.Contains(trace, "killed by SIGKILL")
	if result.Status != 0 && !struck || strings.Contains(result.Stderr, "panic") {
		w.Fatalf("%s %d: status %d: %s", call, n, result.Status, result.Stderr)
	}
	return struck
}

// Every call that changes the disk is a step of the commit.
var steps = []string{"openat", "write", "fsync", "/^rename", "unlinkat", "mkdirat"}

func TestFaultAtEveryStep(t *testing.T) {
	needStrace(t)
	t.Parallel()
	for _, fault := range []string{"signal=KILL", "error=ENOSPC"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1)
			w.run("mrtail", numbering...)
			faults := 0
			for _, call := range steps {
				// Go's runtime writes too, and dies if that fails. TestFullDisk has the failing writes.
				if testing.Short() && call != "fsync" || call == "write" && fault != "signal=KILL" {
					continue
				}
				w.rotate()
				for n := 1; ; n++ {
					w.log(3)
					struck := w.sabotage(numbering, call, fault, n)
					w.run("mrtail", numbering...)
					w.expectNumbered(w.read("out"))
					if !struck {
						break
					}
					faults++
				}
			}
			t.Logf("%d faults", faults)
			if faults < 8 {
				t.Fatalf("only %d steps were found", faults)
			}
		})
	}
}

// Here the recovery is killed too, and the log and the output are rotated while a batch is half done.
func TestKillsDuringRecovery(t *testing.T) {
	needStrace(t)
	t.Parallel()
	w := newWorld(t, 2)
	w.run("mrtail", numbering...)
	outputs := []string{"out"}
	for round := range rounds(56) {
		w.log(3)
		w.sabotage(numbering, []string{"write", "fsync", "/^rename"}[w.rng.IntN(3)], "signal=KILL", 1+w.rng.IntN(3+round%8))
		switch w.rng.IntN(8) {
		case 0:
			w.rotate()
		case 1:
			name := fmt.Sprintf("out-%d", 20240101+round)
			w.run("bash", "-c", "[ ! -e out ] || mv out "+name+"; touch -a "+name)
			outputs = slices.Insert(outputs, len(outputs)-1, name)
		}
	}
	w.run("mrtail", numbering...)
	w.expectNumbered(w.run("cat", outputs...))
}

func rounds(full int) int {
	if testing.Short() {
		return full / 8
	}
	return full
}

const shortLife = 60 * time.Millisecond

// killRepeatedly restarts a command, and kills it at a random moment of its life, while work goes on.
func (w *world) killRepeatedly(kills int, life time.Duration, args []string, work func()) {
	w.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		rng := rand.New(rand.NewPCG(3, 3))
		for range kills {
			kill := w.start(w.command("mrtail", append([]string{"-f", "--every", "1ms"}, args...)...))
			time.Sleep(time.Duration(rng.Int64N(int64(life))))
			kill()
		}
	}()
	defer func() { <-done }()
	for {
		select {
		case <-done:
			return
		case <-time.After(3 * time.Millisecond):
			work()
		}
	}
}

// killDuringRotation returns the output, once a last run has caught up.
func killDuringRotation(w *world, args []string) string {
	clitest.Need(w.T, "logrotate")
	w.run("mrtail", args...)
	rotations := 0
	w.killRepeatedly(rounds(120), shortLife, args, func() {
		w.log(1 + w.rng.IntN(5))
		if w.rng.IntN(25) == 0 && rotations < 50 {
			rotations++
			w.rotate()
		}
	})
	w.Logf("%d lines, %d rotations", len(w.written), rotations)
	w.run("mrtail", args...)
	return w.read("out")
}

func TestKillsAtRandomLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3)
	w.expectNumbered(killDuringRotation(w, numbering))
}

func TestKillsAtRandomLeaveTheBatchAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 6)
	const windows = "mrreduce --time 1 --window 1m --slide 20s -k2 -a count,sum:1,median:1"
	args := []string{"--state", "st", "--append", "out", "app.log", "-c", windows + " --state w"}
	killDuringRotation(w, args)
	w.add("1750000000\tcloses every window\n")
	w.run("mrtail", args...)
	want := clitest.Output(t, strings.Join(w.written, ""), "sh", "-c", windows)
	w.expectLines(w.read("out"), strings.ReplaceAll(want, "\n", "\tontime\n"))
}

// production is what one producer is given: numbered lines, long enough for a kill to tear one.
func production(producer, line int) string {
	return fmt.Sprintf("%d\t%d\t%d\t%s\n", line%7, producer, line, strings.Repeat("x", 100*(line%11)))
}

const productionLines = 700

func TestKilledProducers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 4)
	producing := []string{"--append", "log", "-n", "3", "-k", "1", "--retain", "50M"}
	consuming := []string{"--state", "st", "--append", "out", "log"}
	const atOnce = 3
	var succeeded []bool
	w.killRepeatedly(rounds(60), shortLife, consuming, func() {
		if len(succeeded) >= 90 { // all must fit in what is retained
			return
		}
		first := len(succeeded)
		succeeded = append(succeeded, make([]bool, atOnce)...)
		var producers sync.WaitGroup
		for producer := first; producer < first+atOnce; producer++ {
			var lines strings.Builder
			for line := range productionLines {
				lines.WriteString(production(producer, line))
			}
			cmd := w.command("mrsplit", producing...)
			cmd.Stdin = strings.NewReader(lines.String())
			kill, life := w.start(cmd), time.Duration(w.rng.ExpFloat64()*float64(25*time.Millisecond))
			producers.Go(func() {
				time.Sleep(life)
				succeeded[producer] = kill()
			})
		}
		producers.Wait()
	})
	w.run("mrsplit", producing...)
	w.run("mrtail", consuming...)
	w.expectLines(w.run("mrsort", "-s", "-k1,1", "out"), w.run("bash", "-c", "mrtail -n +1 log | mrsort -s -k1,1"))

	// Of each producer's lines with one key, a first few have arrived, in order; all, if it succeeded.
	arrived := make([][7]int, len(succeeded))
	for line := range strings.Lines(w.read("out")) {
		var key, producer int
		if _, err := fmt.Sscanf(line, "%d\t%d", &key, &producer); err != nil || line != production(producer, key+7*arrived[producer][key]) {
			t.Fatalf("torn or out of order: %q", line)
		}
		arrived[producer][key]++
	}
	for producer, counts := range arrived {
		if succeeded[producer] && slices.Min(counts[:]) != productionLines/7 {
			t.Errorf("producer %d succeeded, but only %v of its lines arrived", producer, counts)
		}
	}
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	if runtime.GOOS != "linux" {
		t.Skip("mount namespaces are for Linux")
	} else if err := exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", w.dir).Run(); err != nil {
		clitest.Missing(t, "cannot mount in a namespace: "+err.Error())
	}
	w.run("unshare", "-Urm", "bash", filepath.Join(clitest.Root(t), "cmd/mrtail/testdata/fulldisk.sh"))
}
