//go:build cluster

package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

func TestClusterTaskFailsOnOneHost(t *testing.T) {
	r := newRig(t)
	// ssh gives 255 for a dead host, but this is only a failed task.
	job := []string{"--block=20K", "--retries=1", "--joblog=log", "-m", `[ $MR_HOST != h2 ] || { head -n 3; exit 255; }; cat`, "text"}
	result := r.run(job...)
	if log := r.read("log"); !strings.Contains(log, "\t255\t") || strings.Contains(log, "\tlost\t") || result.Stderr != "" {
		t.Errorf("%s\n%s", result.Stderr, log)
	}
	r.equalsLocal(result, job...)
	r.prefix[4] = "h2"
	r.failed(r.run("--no-split", "-m", "echo last words >&2; exit 3", "text"), "map-0 (text bytes 0-", "failed on h2 after 3 attempts", "status 3", "| last words")
}

func TestClusterMapOutputIsLost(t *testing.T) {
	r := newRig(t)
	// One reducer a host has fetched when the host dies. The others have yet to.
	r.prefix[4] = "1/h1,1/h2,1/h3"
	job := []string{"--block=20K", "--joblog=log", "-m", "mrmap --words | cat", "-r", r.gate() + "uniq -c", "text"}
	_, wait := r.begin("", append(job, "--host-timeout=2s", "--retries=0")...)
	r.awaitAtGate("reduce-*", 3)
	r.Do("crash", "h2")
	r.openGate()
	result := wait()
	if again := r.sh(`grep -Ec '^map-[0-9]+\s1\s' log || :`); again == "0\n" || !strings.Contains(result.Stderr, "lost h2") {
		t.Errorf("no map ran again: %s", result.Stderr)
	}
	r.equalsLocal(result, job...)
}

func TestClusterHostsLoseSightOfEachOther(t *testing.T) {
	r := newRig(t)
	r.prefix[4] = "1/h1,1/h2,1/h3"
	job := []string{"--block=20K", "-m", "mrmap --words", "-r", r.gate() + "uniq -c", "text"}
	_, wait := r.begin("", append(job, "--host-timeout=3s", "--retries=0")...)
	r.awaitAtGate("reduce-*", 3)
	r.Do("isolate", "on")
	r.openGate()
	r.equalsLocal(wait(), job...)
}

func TestClusterInputIsLostWithItsHost(t *testing.T) {
	r := newRig(t)
	r.on("h2", "seq 9 >mine")
	_, wait := r.begin("", "--host-timeout=2s", "-m", r.gate()+"cat", "h2:mine")
	r.awaitAtGate("*", 1)
	r.Do("crash", "h2")
	r.failed(wait(), "lost h2", "h2:mine")
}

func TestClusterTaskListFailover(t *testing.T) {
	t.Parallel()
	for _, failover := range []bool{false, true} {
		t.Run(fmt.Sprint(failover), func(t *testing.T) {
			r := newRig(t)
			r.prefix[4] = "1/h1,1/h2,1/h3"
			if failover {
				r.prefix = append(r.prefix, "--failover")
			}
			_, wait := r.begin("a\nb\nc\n", "--host-timeout=2s", "--retries=2", "--each", r.gate()+"echo $1")
			r.awaitAtGate("*", 3)
			r.Do("crash", "h2")
			r.openGate()
			if !failover {
				r.failed(wait(), "failed on h2: the host was lost", "--failover")
			} else if got := r.succeeded(wait()); got != "a\nb\nc\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestClusterNothingOutlivesTheDriver(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"interrupt", "kill", "cable"} {
		t.Run(end, func(t *testing.T) {
			r := newRig(t)
			cmd, wait := r.begin("", "--block=20K", "--file=hot", "--host-timeout=2s", "-m", "sleep 600 & "+r.gate(), "-k1", "text")
			r.awaitAtGate("*", 6)
			if r.leftovers() == "" {
				t.Fatal("the job's processes cannot be seen")
			}
			switch end {
			case "interrupt":
				_ = cmd.Process.Signal(syscall.SIGTERM)
			case "kill":
				_ = cmd.Process.Kill()
			default:
				for _, host := range hostNames {
					r.Do("cable", host, "down")
				}
			}
			if result := wait(); end == "cable" {
				r.failed(result, "silent", "no host is left")
			} else if end == "interrupt" && result.Stderr+r.leftovers() != "" {
				t.Errorf("after the signal: %s%s", result.Stderr, r.leftovers())
			}
			r.awaitClean()
		})
	}
}

func TestClusterDriverIsSuspended(t *testing.T) {
	r := newRig(t)
	job := []string{"--block=20K", "-m", r.gate() + "mrmap --words", "-r", "uniq -c", "text"}
	suspend := func(signal syscall.Signal, meanwhile func()) clitest.Result {
		r.sh("rm -f ../at-* ../open")
		cmd, wait := r.begin("", append(job, "--host-timeout=2s", "--dispatch=even")...)
		r.awaitAtGate("*", 6)
		_ = cmd.Process.Signal(signal)
		eventually(t, "the driver has stopped", func() bool { return r.sh(fmt.Sprint("ps -o state= ", cmd.Process.Pid)) == "T\n" })
		meanwhile()
		_ = cmd.Process.Signal(syscall.SIGCONT)
		r.openGate()
		return wait()
	}
	r.equalsLocal(suspend(syscall.SIGTSTP, func() { time.Sleep(4 * time.Second) }), job...) // twice what the hosts would bear
	// Of this signal, as of a laptop's sleep, the driver cannot warn them.
	r.failed(suspend(syscall.SIGSTOP, r.awaitClean), "gave up on the driver, which may have been stopped", "no host is left")
}

// Each seed strikes twice, at a random task of the job, and never at h1.
func TestClusterSeededFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, rng := newRig(t), rand.New(rand.NewPCG(seed, 0))
			job := []string{"--block=16K", "-n12", "-m", "sleep 0.1; mrmap --words", "-r", "sleep 0.1; uniq -c", "text"}
			r.succeeded(clitest.Run(t, r.Command("mrrun", append(job, "-P8", "-o", "want")...), ""))
			job = append(job, "--host-timeout=2s", "--retries=5", "--resume", "--joblog=log", "-o", "got")
			cmd, wait := r.begin("", job...)
			for i, host := range []string{"h2", "h3"} {
				rows := 2 + rng.IntN(10) + 12*i
				eventually(t, "the job is under way", func() bool { return strings.Count(r.read("log"), "\n") >= rows || r.read("got/.manifest") != "" })
				switch fault := (int(seed) + i*(1+rng.IntN(3))) % 4; fault {
				case 0:
					r.on(host, `for task in $(pgrep -f '[p]ipefail'); do kill -KILL $task || :; done`)
				case 1:
					r.Do("crash", host)
				case 2:
					r.Do("cable", host, "down")
				case 3:
					_ = cmd.Process.Kill()
					wait()
					r.write(filepath.Join(r.Work, "log"), "")
					r.prefix[2] += " -o ConnectTimeout=2"
					cmd, wait = r.begin("", job...)
				}
			}
			r.succeeded(wait())
			r.sh("diff -r want got; ! test -e .got.mrrun")
		})
	}
}

func TestClusterResumeKeepsMapsOnHosts(t *testing.T) {
	r := newRig(t)
	job := []string{"--block=20K", "--resume", "--joblog=log", "--leave=parts", "-o", "out", "-m", "mrmap --words", "-r", `[ $MR_PART -lt 12 ] || { ` + r.gate() + "}; uniq -c", "text"}
	cmd, wait := r.begin("", job...)
	r.awaitAtGate("*", 4)
	_ = cmd.Process.Kill()
	wait()
	r.openGate()
	r.succeeded(r.run(job...))
	if log := r.read("log"); strings.Contains(log, "map-") || strings.Contains(log, "reduce-0\t") {
		t.Errorf("finished tasks ran again:\n%s", log)
	}
	r.equalsLocal(r.run("-m", "cat", "out"), "-m", "mrmap --words", "-r", "uniq -c", "text")
	r.awaitClean()
}

// checkRace has one host stay in every task that it gets, for good.
func (r *rig) checkRace() {
	r.t.Helper()
	r.succeeded(r.run("--dispatch=even", "-m", "true", "hot")) // ships the tools, so that no host joins late
	const stuck = `if [ $MR_HOST = h3 ]; then sleep 600; fi; `
	job := []string{"--block=20K", "-P2", "-n12", "--ordered", "--joblog=log", "--trace=trace.json", "-m", stuck + "mrmap --words", "-r", stuck + "uniq -c", "text"}
	result := r.run(job...)
	if log, trace := r.read("log"), r.read("trace.json"); !strings.Contains(log, "\tstopped\t") || !strings.Contains(trace, `"stopped"`) {
		r.t.Errorf("no attempt lost a race:\n%s", log)
	} else if lanes := strings.Count(trace, `"thread_name"`); lanes > 6 {
		r.t.Errorf("the trace has %d lanes", lanes)
	}
	r.equalsLocal(result, job...)
	r.awaitClean()
}

func TestClusterSlowHostIsRaced(t *testing.T) { newRig(t).checkRace() }

func TestClusterSlurmSlowNodeIsRaced(t *testing.T) { newSlurmRig(t).checkRace() }
