//go:build cluster

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
	"mrtools/internal/clustertest"
)

var faults = flag.Int("faults", 60, "how many kills and cable faults TestClusterFollowsThroughFaults makes")

// fleet is three hosts, each with a log that outlives its reboots.
type fleet struct {
	*world // the driver's directory
	*clustertest.Cluster
	logs     map[string]*world
	operands []string
	events   int
}

var hostNames = strings.Split(clustertest.Hosts, ",")

func newFleet(t *testing.T) *fleet {
	t.Helper()
	t.Parallel()
	clitest.Need(t, "logrotate")
	c := clustertest.Up(t)
	seed, _ := strconv.ParseUint(os.Getenv("MRTOOLS_SEED"), 10, 64)
	f := &fleet{world: &world{T: t, dir: c.Work, rng: rand.New(rand.NewPCG(seed, 1))}, Cluster: c, logs: map[string]*world{}}
	for i, host := range hostNames {
		log := &world{T: t, dir: filepath.Join(c.Dir, "logs-"+host), rng: rand.New(rand.NewPCG(seed, uint64(2+i)))}
		f.must(os.Mkdir(log.dir, 0o755))
		log.add("")
		f.logs[host], f.operands = log, append(f.operands, host+":"+log.path("app.log"))
	}
	return f
}

func (f *fleet) mrtail(args ...string) *exec.Cmd {
	return f.Command("mrtail", slices.Concat([]string{"--hosts", clustertest.Hosts, "--ssh", f.SSH()}, args, f.operands)...)
}

// write logs an event a second, and cuts the last one in two.
func (f *fleet) write(host string, events int) {
	var text strings.Builder
	for range events {
		line := fmt.Sprintf("%d\tkey%d\t%s\n", 1_700_000_000+f.events, f.rng.IntN(5), host)
		f.events, f.written = f.events+1, append(f.written, line)
		text.WriteString(line)
	}
	cut := f.rng.IntN(text.Len())
	f.logs[host].add(text.String()[:cut])
	f.logs[host].add(text.String()[cut:])
}

// signalWorkers finds them in the host's own namespace of processes.
func (f *fleet) signalWorkers(host, signal string) {
	f.Do("on", host, "sh", "-c", "for pid in $(pgrep -x mrtail); do kill -"+signal+" $pid; done 2>/dev/null; :")
}

func (f *fleet) finish(args ...string) {
	f.Helper()
	f.await("the lock", func() bool {
		result := clitest.Run(f.T, f.mrtail(args...), "")
		if result.Status != 0 && !strings.Contains(result.Stderr, "busy") {
			f.Fatalf("status %d: %s", result.Status, result.Stderr)
		}
		return result.Status == 0
	})
}

// TestClusterFollowsThroughFaults makes a long run with -faults 1000, and takes a fresh seed from $MRTOOLS_SEED.
func TestClusterFollowsThroughFaults(t *testing.T) {
	f := newFleet(t)
	const windows = "mrreduce --time 1 --window 1m -k2"
	jobs := [][]string{
		{"--state", "lines", "--append", "lines.out", "--max-batch", "300"},
		{"--state", "report", "--append", "report.out", "-m", "mrmap -f1,2", "-c", windows + " --state w"},
	}
	kills := make([]func() bool, len(jobs))
	start := func(i int) { kills[i] = f.start(f.mrtail(append([]string{"-f", "--every", "20ms"}, jobs[i]...)...)) }
	for i, job := range jobs {
		f.finish(job...)
		start(i)
	}
	pulled := ""
	for range *faults {
		for _, host := range hostNames {
			if f.write(host, 1+f.rng.IntN(9)); f.rng.IntN(8) == 0 {
				f.logs[host].rotate()
			}
		}
		time.Sleep(time.Duration(f.rng.Int64N(int64(300 * time.Millisecond))))
		switch host, n := hostNames[f.rng.IntN(len(hostNames))], f.rng.IntN(40); {
		case n < 16:
			kills[n%2]()
			start(n % 2)
		case n < 28:
			f.signalWorkers(host, "KILL")
		case n < 39 && pulled == "":
			pulled = host
			f.Do("cable", host, "down")
		case n < 39:
			f.Do("cable", pulled, "up")
			pulled = ""
		default:
			f.Do("crash", host)
			f.Do("boot", host)
		}
	}
	if pulled != "" {
		f.Do("cable", pulled, "up")
	}
	meanwhile := strings.Count(f.read("lines.out"), "\n")
	for i, job := range jobs {
		kills[i]()
		f.finish(job...)
	}
	f.run("mrtail", "--state", "report", "--append", "report.out", "-c", windows+" --state w --flush", os.DevNull)

	f.Logf("%d of %d lines arrived while the faults went on", meanwhile, len(f.written))
	got := slices.Collect(strings.Lines(f.read("lines.out")))
	for _, host := range hostNames {
		isOthers := func(line string) bool { return !strings.HasSuffix(line, host+"\n") }
		f.expectLines(strings.Join(slices.DeleteFunc(slices.Clone(got), isOthers), ""), strings.Join(slices.DeleteFunc(slices.Clone(f.written), isOthers), ""))
	}
	f.expectLines(f.run("mrreduce", "-k1,2", "-a", "sum:3", "report.out"), f.run("bash", "-c", windows+" lines.out"))
	if meanwhile == 0 {
		f.Error("no line arrived while the faults went on")
	}
}

func TestClusterOutlastsAFrozenHostAndAPulledCable(t *testing.T) {
	f := newFleet(t)
	f.finish() // ships the tools, which may take longer than the patience
	cmd := f.mrtail("-f", "--every", "20ms", "--patience", "6s", "--state", "st", "--append", "out", "-c", "cut -f3; echo caught up: $MR_CAUGHT_UP")
	said, err := os.Create(f.path("said"))
	f.must(err)
	cmd.Stderr = said
	f.must(cmd.Start())
	defer func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), said.Close()
		if t.Failed() {
			t.Log(f.read("said"))
		}
	}()
	awaitText := func(file, text string, count int) {
		t.Helper()
		f.await(text, func() bool {
			data, _ := os.ReadFile(f.path(file))
			return strings.Count(string(data), text) == count
		})
	}
	for _, host := range hostNames {
		f.write(host, 1)
		awaitText("out", host, 1)
	}
	f.signalWorkers("h2", "STOP")
	f.Do("cable", "h3", "down")
	for _, host := range hostNames {
		f.write(host, 1)
	}
	awaitText("out", "h1", 2)
	f.write("h1", 1)
	awaitText("out", "h1", 3)
	if out := f.read("out"); !strings.HasSuffix(out, "h1\ncaught up: 0\n") || strings.Contains(f.read("said"), "silent") {
		t.Errorf("before the others are given up, it has printed %q", out)
	}
	awaitText("said", "is lost: it was silent for 15s", 2)
	awaitText("said", "h3: has not been read for 6s", 1)
	awaitText("out", "h2", 2) // from a new worker
	f.await("a batch that has caught up", func() bool { return strings.HasSuffix(f.read("out"), "caught up: 1\n") })
	f.logs["h3"].rotate()
	f.write("h3", 1)
	f.Do("cable", "h3", "up")
	awaitText("out", "h3", 3)
	f.signalWorkers("h2", "CONT")
}
