package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// follower is a running mrtail -f.
type follower struct {
	*world
	cmd    *exec.Cmd
	stdout *os.File
	lines  *bufio.Reader
}

func (w *world) follow(args ...string) *follower {
	w.Helper()
	read, write, err := os.Pipe()
	w.must(err)
	f := &follower{w, w.command("mrtail", append([]string{"-f"}, args...)...), read, bufio.NewReader(read)}
	f.cmd.Stdout = write
	kill := w.start(f.cmd)
	w.Cleanup(func() { kill() })
	w.must(write.Close())
	return f
}

// after runs a script, and then expects some output.
func (f *follower) after(script, want string) {
	f.Helper()
	f.run("bash", "-e", "-c", script)
	f.must(f.stdout.SetReadDeadline(time.Now().Add(30 * time.Second)))
	got := make([]byte, len(want))
	if n, err := io.ReadFull(f.lines, got); err != nil {
		f.Fatalf("after %s: got %d of %d bytes, ending in %q: %v", script, n, len(want), got[max(0, n-50):n], err)
	}
	f.expectLines(string(got), want)
}

func TestFollowsWhatComesAndGoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.add("1\n2\nprice=")
	f := w.follow("-n", "1", "app.log", "later", "logs/*/*.log", "topic")
	f.after("", "2\n")
	f.after("echo 12 >>app.log", "price=12\n")
	f.after("seq 3 >later", "1\n2\n3\n")
	f.after("mkdir -p logs/a; echo found >logs/a/x.log", "found\n")
	f.after("echo made | mrsplit --append topic -n 2 -k 1", "made\n")
	f.after("yes segments | head -n 2000 | mrsplit --append topic -n 2 -k 1 --retain 64K", strings.Repeat("segments\n", 2000))

	// A file that is held open can be finished wherever it goes.
	stop := fmt.Sprintf("kill -STOP %d; trap 'kill -CONT %[1]d' EXIT; ", f.cmd.Process.Pid)
	f.after(stop+"echo last >>app.log; rm app.log; echo new >app.log", "last\nnew\n")
	f.after("exec 3>>app.log; mv app.log logs/; touch app.log; sleep 0.1; echo late >&3", "late\n")
	f.after("echo end >>app.log", "end\n")
}

func TestEndsWhenNobodyReads(t *testing.T) {
	t.Parallel()
	f := newWorld(t, 1).follow("-n", "+1", "app.log")
	f.after("echo 1 >>app.log", "1\n")
	f.must(f.stdout.Close())
	defer time.AfterFunc(30*time.Second, func() { _ = f.cmd.Process.Kill() }).Stop()
	_ = f.cmd.Wait()
	if status, _ := f.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGPIPE {
		t.Fatalf("it ended with %v, want SIGPIPE", f.cmd.ProcessState)
	}
}

func TestFollowsThroughRapidRotation(t *testing.T) {
	clitest.Need(t, "logrotate")
	t.Parallel()
	w := newWorld(t, 5)
	f := w.follow("-n", "+1", "app.log")
	f.after("echo ready >>app.log", "ready\n")
	for range rounds(40) {
		for range w.rng.IntN(20) {
			w.log(1 + w.rng.IntN(20))
		}
		w.rotate()
	}
	f.after("echo end >>app.log", strings.Join(w.written, "")+"end\n")
}

func TestALiveProducerIsNotHeldUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.run("mrsplit", "--append", "log", "-n", "2", "-k", "1")
	f := w.follow("--state", "st", "--every", "10ms", "-c", "tr a-z A-Z", "log")
	producer := w.command("mrsplit", "--append", "log", "-n", "2", "-k", "1")
	stdin, err := producer.StdinPipe()
	w.must(err)
	defer w.start(producer)()
	for _, line := range []string{"a\n", "b\n"} {
		_, err := io.WriteString(stdin, line)
		w.must(err)
		f.after("", strings.ToUpper(line))
	}
}

func TestASignalStopsTheCommandAndKeepsTheBatch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.add("a\n")
	w.run("bash", "-e", "-c", `mkfifo started
		mrtail --state st -c 'echo $$ >started; exec sleep 600' app.log &
		read -r child <started; kill $!; wait $! || [ $? = 143 ]
		if kill -0 $child 2>/dev/null || ls -d st/work-* 2>/dev/null; then exit 1; fi`)
	w.add("b\n")
	w.expectLines(w.run("mrtail", "--state", "st", "-c", "paste -s -", "app.log"), "a\nb\n")
}
