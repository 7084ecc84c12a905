package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
}

func isRunning(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.HasPrefix(string(state), "Z")
}

func TestSignalLeavesNoProcessOrTemporaryFile(t *testing.T) {
	clitest.Need(t, "ps")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			work, temp, pidFile := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "pid")
			cmd := clitest.Command(t, "mrrun", "-T", temp, "-o", "out", "--each", `echo x >$MR_SPAWN; sleep 600 & echo $! >"$1"; wait`)
			cmd.Dir, cmd.Stdin = work, strings.NewReader(pidFile)
			start(t, cmd)
			var pid int
			eventually(t, "the task runs", func() bool {
				text, _ := os.ReadFile(pidFile)
				pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
				return pid > 0
			})
			_ = cmd.Process.Signal(signal)
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != -1 {
				t.Errorf("mrrun did not die of the signal: %v", err)
			}
			if litter, _ := os.ReadDir(work); signal != syscall.SIGKILL && (len(litter) > 0 || isRunning(pid)) {
				t.Errorf("mrrun left files (%v), or its task, behind", litter)
			}
			eventually(t, "all is gone", func() bool {
				litter, _ := os.ReadDir(temp)
				return !isRunning(pid) && len(litter) == 0
			})
		})
	}
}
