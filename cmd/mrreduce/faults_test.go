package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"mrtools/internal/clitest"
)

func needStrace(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("strace is for Linux")
	}
	clitest.Need(t, "strace")
}

// countOnce runs a tick that counts each line of input, perhaps under strace, and returns the trace too.
func countOnce(t *testing.T, state, input string, tracing ...string) (result clitest.Result, trace string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "trace")
	args := append(append([]string{"-f", "-y", "-o", log}, tracing...), "mrreduce", "-P1", "-k1", "--state", state)
	result = clitest.Run(t, clitest.Command(t, "strace", args...), input)
	text, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	return result, string(text)
}

func numberedKeys(n int) string {
	var keys strings.Builder
	for i := range n {
		fmt.Fprintf(&keys, "%07d %s\n", i, strings.Repeat("x", 100))
	}
	return keys.String()
}

// After a kill or a failure at any step of a tick that writes and merges runs, the state is the old one or
// the new one, and the next tick clears up.
func TestFaultAtEveryStepOfATick(t *testing.T) {
	needStrace(t)
	const keys = 700
	input := numberedKeys(keys)
	for _, fault := range []string{"signal=KILL", "error=EIO"} {
		state, count, faults := filepath.Join(t.TempDir(), "state"), 0, 0
		// Go's runtime writes too, and dies if that fails. The scripts have the failing writes.
		for _, call := range []string{"mkdirat", "openat", "pread64", "fsync", "/^rename", "unlinkat", "write"} {
			if testing.Short() && call != "fsync" || call == "write" && fault != "signal=KILL" {
				continue
			}
			for n, struck := 1, true; struck; n++ {
				result, trace := countOnce(t, state, input, "-e", "trace="+call, "-e", fmt.Sprintf("inject=%s:%s:when=%d", call, fault, n))
				struck = strings.Contains(trace, "(INJECTED)") || strings.Contains(trace, "killed by SIGKILL")
				if result.Status != 0 {
					faults++
				}
				rows := clitest.Output(t, input, "mrreduce", "-k1", "--state", state)
				now, _ := strconv.Atoi(strings.Fields(rows)[3])
				committed := now == count+2
				if strings.Count(rows, fmt.Sprintf("\t%d\n", now)) != keys || !committed && (now != count+1 || result.Status == 0) ||
					committed && strings.Count(result.Stdout, "\n") != keys || strings.Contains(result.Stderr, "panic") {
					t.Fatalf("%s at %s %d: the count went from %d to %d, after status %d: %s", fault, call, n, count, now, result.Status, result.Stderr)
				}
				if runs, _ := filepath.Glob(state + ".runs/[^.]*"); len(runs) != 1 {
					t.Fatalf("%s at %s %d: %d runs are left", fault, call, n, len(runs))
				}
				count = now
			}
		}
		if faults == 0 {
			t.Errorf("%s had no effect", fault)
		}
	}
}

// NFS refuses an exclusive lock on a file that is open only for reading.
func TestTheLockIsOpenForWriting(t *testing.T) {
	needStrace(t)
	_, trace := countOnce(t, filepath.Join(t.TempDir(), "state"), "", "-e", "trace=openat")
	if !strings.Contains(trace, `state.lock", O_RDWR`) {
		t.Fatal(trace)
	}
}

func TestASmallTickTouchesLittleOfALargeState(t *testing.T) {
	needStrace(t)
	state := filepath.Join(t.TempDir(), "state")
	clitest.Output(t, numberedKeys(50_000), "mrreduce", "-k1", "--state", state, "--top=3")
	for _, top := range []string{"-P1", "--top=3"} {
		clitest.Output(t, "", "mrreduce", "-k1", "--state", state, top)
		log := filepath.Join(t.TempDir(), "trace")
		clitest.Output(t, "0025000\nnew\n", "strace", "-f", "-o", log, "-e", "trace=read,pread64,write", "mrreduce", "-k1", "--state", state, top)
		trace, _ := os.ReadFile(log)
		moved := 0
		for line := range strings.Lines(string(trace)) {
			n, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, '=')+1:]))
			moved += max(n, 0)
		}
		if moved == 0 || moved > 200<<10 {
			t.Errorf("%s: the tick read and wrote %d bytes of a state of 5 MB", top, moved)
		}
	}
}
