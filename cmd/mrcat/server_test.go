package main

import (
	"bufio"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// running is a tool whose stdin stays open.
type running struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr strings.Builder
}

func start(t *testing.T, cmd *exec.Cmd) *running {
	t.Helper()
	r := &running{Cmd: cmd}
	stdout, _ := cmd.StdoutPipe() // a failure shows at the start
	r.stdin, _ = cmd.StdinPipe()
	r.stdout, cmd.Stderr = bufio.NewReader(stdout), &r.stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return r
}

func (r *running) write(t *testing.T, text string) {
	t.Helper()
	if _, err := io.WriteString(r.stdin, text); err != nil {
		t.Fatal(err)
	}
}

// expectFailure ends the input, and wants one message and status 2.
func (r *running) expectFailure(t *testing.T, cause string) {
	t.Helper()
	_ = r.stdin.Close()
	_, _ = io.Copy(io.Discard, r.stdout)
	_ = r.Wait()
	message, _, _ := strings.Cut(r.stderr.String(), "hint: ")
	if r.ProcessState.ExitCode() != 2 || !strings.Contains(message, cause) || strings.Count(message, "\n") != 1 {
		t.Errorf("%v, and the message %q; want %q", r.ProcessState, r.stderr.String(), cause)
	}
}

// server returns the process id of the tool's mrcat.
func (r *running) server(t *testing.T) (pid int) {
	t.Helper()
	clitest.Need(t, "pgrep")
	await(t, "mrcat to start", func() bool {
		children, _ := exec.Command("pgrep", "-x", "-P", strconv.Itoa(r.Process.Pid), "mrcat").Output()
		pid, _ = strconv.Atoi(strings.TrimSpace(string(children)))
		return pid > 0
	})
	return pid
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

func TestAShortLineOfALiveStreamIsNotHeldBack(t *testing.T) {
	for _, test := range []struct{ option, line, want string }{
		{"-P1", "P\n", "P\n"},
		{"-P1", clitest.Output(t, "a\n", "gzip"), "a\n"},
		{"--encoding=latin1", "\xfc\n", "ü\n"},
	} {
		r := start(t, clitest.Command(t, "mrcat", test.option))
		r.write(t, test.line)
		watchdog := time.AfterFunc(time.Minute, func() { _ = r.Process.Kill() })
		if got, err := r.stdout.ReadString('\n'); got != test.want {
			t.Errorf("%q: got %q and %v", test.line, got, err)
		}
		watchdog.Stop()
	}
}

func TestAKilledServerIsNotTheEndOfTheData(t *testing.T) {
	clitest.Need(t, "xz")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		r := start(t, clitest.Command(t, "mrmap", "-f1"))
		r.write(t, clitest.Output(t, strings.Repeat("a\n", 100_000), "xz", "-0"))
		if _, err := r.stdout.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		if err := syscall.Kill(r.server(t), signal); err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, r.stdout)
		r.expectFailure(t, "mrmap: stdin: mrcat ended early")
	}
}
