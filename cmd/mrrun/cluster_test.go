//go:build cluster

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
	"mrtools/internal/clustertest"
)

var hostNames = strings.Split(clustertest.Hosts, ",")

// rig is a cluster with sample inputs in the driver's directory.
type rig struct {
	*clustertest.Cluster
	t *testing.T

	prefix []string // runs mrrun where the test wants it
}

// newRig lets its test run beside others, since most wait more than they compute.
func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return newLoneRig(t)
}

// newLoneRig is for a test that takes all cores, or looks at all processes of the machine.
func newLoneRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Cluster: clustertest.Up(t), t: t}
	r.prefix = []string{"mrrun", "--ssh", r.SSH(), "--hosts", clustertest.Hosts}
	rng := rand.New(rand.NewPCG(5, 6))
	var text, events, users, binary []byte
	for i := range 20_000 {
		text = fmt.Appendf(text, "w%d W%d é%d\n", rng.IntN(50), rng.IntN(5000), rng.IntN(500))
		events = fmt.Appendf(events, "u%d\t%d\n", rng.IntN(2)*rng.IntN(3000), i)
		users = fmt.Appendf(users, "u%d\tcity%d\n", 2*i, rng.IntN(9))
		binary = append(binary, 'k', byte(rng.IntN(256)), '\r', byte(i), 0xff, '\r', '\n')
	}
	for name, data := range map[string][]byte{"text": text, "events": events, "users": users, "binary": binary, "hot": []byte("u0\n")} {
		r.write(filepath.Join(r.Work, name), string(data))
	}
	return r
}

func (r *rig) write(path, text string) {
	r.t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.Work, name))
	return string(text)
}

// sh runs a command as the driver, and returns its output.
func (r *rig) sh(script string) string {
	r.t.Helper()
	return r.succeeded(clitest.Run(r.t, r.Command("bash", "-e", "-o", "pipefail", "-c", script), ""))
}

// on runs a command inside a host.
func (r *rig) on(host, script string) string {
	r.t.Helper()
	return r.Do("on", host, "bash", "-ec", script)
}

func (r *rig) succeeded(result clitest.Result) string {
	r.t.Helper()
	if result.Status != 0 {
		r.t.Fatalf("status %d: %s", result.Status, result.Stderr)
	}
	return result.Stdout
}

func (r *rig) failed(result clitest.Result, words ...string) {
	r.t.Helper()
	for _, word := range words {
		if result.Status != 2 || !strings.Contains(result.Stderr, word) {
			r.t.Errorf("want status 2 and %q, got %d: %s", word, result.Status, result.Stderr)
		}
	}
}

func (r *rig) mrrun(args ...string) *exec.Cmd {
	return r.Command(r.prefix[0], slices.Concat(r.prefix[1:], args)...)
}

func (r *rig) run(args ...string) clitest.Result {
	r.t.Helper()
	return clitest.Run(r.t, r.mrrun(args...), "")
}

// begin starts a job. wait returns how it ended.
func (r *rig) begin(stdin string, args ...string) (cmd *exec.Cmd, wait func() clitest.Result) {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd = r.mrrun(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	start(r.t, cmd)
	return cmd, func() clitest.Result {
		_ = cmd.Wait()
		return clitest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
	}
}

// equalsLocal demands the output that the same job gives on this machine.
func (r *rig) equalsLocal(result clitest.Result, args ...string) {
	r.t.Helper()
	got, want := r.succeeded(result), r.succeeded(clitest.Run(r.t, r.Command("mrrun", args...), ""))
	if got != want || want == "" {
		r.t.Errorf("%q: %d bytes differ from the local run's %d", args, len(got), len(want))
	}
}

// checkJobs runs a job of each kind.
func (r *rig) checkJobs() {
	r.t.Helper()
	clitest.Need(r.t, "python3")
	streaming := filepath.Join(clitest.Root(r.t), "cmd", "mrrun", "testdata", "streaming")
	for name, job := range map[string][]string{
		"words":    {"-n3", "-m", "mrmap --words", "-a", "count", "text"},
		"join":     {"-n3", "-H", "--with", "users", "--hot", "hot", "-r", `mrjoin -H --sorted - "$MR_WITH"`, "events"},
		"python":   {"-n3", "--file", streaming + "/map.py", "--file", streaming + "/reduce.py", "-m", "./map.py", "-r", "./reduce.py", "text"},
		"raw":      {"-n3", "--raw", "-m", "cat", "-r", "cat", "binary"},
		"ordered":  {"-n3", "--ordered", "-H", "-k2", "-r", "awk 'NR == 1; END { print }'", "events"},
		"map-only": {"-m", "cat", "binary"},
	} {
		r.t.Run(name, func(t *testing.T) {
			r := &rig{r.Cluster, t, r.prefix}
			job = append(job, "--block=100K")
			result := r.run(job...)
			r.equalsLocal(result, job...)
			if result.Stderr != "" {
				t.Errorf("it was not silent: %s", result.Stderr)
			}
		})
	}
}

// Tasks stop at a gate until the test opens it, so that a fault comes at a known point of the job.
// gate returns the command for that, which goes before another.
func (r *rig) gate() string {
	return fmt.Sprintf(`touch %[1]s/at-$MR_TASK-$MR_HOST; until [ -e %[1]s/open ]; do sleep 0.05; done; `, r.Dir)
}

func (r *rig) awaitAtGate(pattern string, count int) {
	r.t.Helper()
	eventually(r.t, pattern+" is at the gate", func() bool {
		waiting, _ := filepath.Glob(filepath.Join(r.Dir, "at-"+pattern))
		return len(waiting) >= count
	})
}

func (r *rig) openGate() { r.write(filepath.Join(r.Dir, "open"), "") }

// leftovers lists a job's processes and temporary files on the hosts.
func (r *rig) leftovers() (found string) {
	for _, host := range hostNames {
		found += r.on(host, `ps -eo stat=,args= | grep -E '^[^Z].*([m]rrun|[p]ipefail|[s]leep)' || :; ls | grep 'mr[r]un' || :`)
	}
	return found
}

func (r *rig) awaitClean() {
	r.t.Helper()
	eventually(r.t, "the hosts are clean", func() bool { return r.leftovers() == "" })
}

func (r *rig) traffic() int {
	r.t.Helper()
	bytes, err := strconv.Atoi(strings.TrimSpace(r.Do("traffic")))
	if err != nil {
		r.t.Fatal(err)
	}
	return bytes
}
