package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// stream is a running mrreduce whose input is still open.
type stream struct {
	*testing.T
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func startStream(t *testing.T, args ...string) stream {
	t.Helper()
	cmd := clitest.Command(t, "mrreduce", append(args, "--every", "20ms")...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		defer watchdog.Stop()
		stdin.Close()
		if rest, _ := io.ReadAll(stdout); cmd.Wait() != nil || len(rest) > 0 {
			t.Errorf("the run ended with %v and %.100q", cmd.ProcessState, rest)
		}
	})
	return stream{t, stdin, bufio.NewReader(stdout)}
}

func (s stream) send(text string) {
	s.Helper()
	if _, err := io.WriteString(s.stdin, text); err != nil {
		s.Fatal(err)
	}
}

// expect reads a line for each of the endings.
func (s stream) expect(endings ...string) {
	s.Helper()
	for _, ending := range endings {
		if line, err := s.stdout.ReadString('\n'); err != nil || !strings.HasSuffix(line, ending+"\n") {
			s.Fatalf("got %q, %v; want a line that ends in %q", line, err, ending)
		}
	}
}

func TestEveryClosesWindowsWhileInputIsOpen(t *testing.T) {
	s := startStream(t, "-H", "--time=at", "--window=1m", "-k", "page", "--top=1")
	s.send("at\tpage\n10\ta\n11\tb\n12\tb\n200\tc\n")
	s.expect("window\tpage\tcount\tstatus", "1970-01-01T00:00:00Z\tb\t2\tontime")
	s.send("30\ta\n31\tb\n")
	s.expect("00:00:00Z\ta\t1\tlate", "00:00:00Z\tb\t1\tlate")
	s.stdin.Close()
	s.expect("00:03:00Z\tc\t1\tontime")
}

func TestEveryClosesIdleWindowsByTheClock(t *testing.T) {
	s := startStream(t, "--time=1", "--window=100ms", "--idle=100ms")
	s.send(fmt.Sprintln(time.Now().Add(200 * time.Millisecond).UnixMilli()))
	if line, err := s.stdout.ReadString('\n'); err != nil || !strings.Contains(line, "Z\t1\t") {
		t.Fatalf("got %q, %v", line, err)
	}
}

func TestEveryKeepsTotalsLargerThanItsBuffer(t *testing.T) {
	const keys = 60_000
	s := startStream(t, "-k1", "-a", "count,collect:2")
	var input strings.Builder
	var endings []string
	for i := range keys {
		fmt.Fprintf(&input, "key number %06d\told\n", i)
		endings = append(endings, fmt.Sprintf("Z\tkey number %06d\t1\told", i))
	}
	go io.WriteString(s.stdin, input.String()) //nolint:errcheck // a failure shows as missing rows
	s.expect(endings...)
	s.send("key number 059999\tnew\n")
	s.expect("Z\tkey number 059999\t2\told,new")
}

func TestEveryWaitsForABacklog(t *testing.T) {
	var partition strings.Builder
	for i := range 600_000 {
		fmt.Fprintln(&partition, i/1000)
	}
	path := clitest.TempFile(t, clitest.Output(t, partition.String(), "gzip", "-1"))
	got := clitest.Output(t, "", "mrreduce", "--every=1ms", "--time=1", "--window=1m", path, path)
	if strings.Count(got, "\t120000\tontime\n") != 10 || strings.Count(got, "\n") != 10 {
		t.Fatalf("got\n%s", got)
	}
}

func TestEveryRevisesOverlappingWindows(t *testing.T) {
	s := startStream(t, "--time=1", "--window=2m", "--slide=1m", "--revise=1h", "-a", "sum:1")
	s.send("10\n70\n200\n")
	s.expect("23:59:00Z\t10\tontime", "00:00:00Z\t80\tontime", "00:01:00Z\t70\tontime")
	s.send("20\n")
	s.expect("23:59:00Z\t30\trevised", "00:00:00Z\t100\trevised")
	s.stdin.Close()
	s.expect("00:02:00Z\t200\tontime", "00:03:00Z\t200\tontime")
}

func TestEveryPrintsATableWhileInputIsOpen(t *testing.T) {
	s := startStream(t, "-H", "--time=at", "--window=1m", "-k", "status", "--to=table")
	s.send("at\tstatus\n10\t404\n200\t200\n")
	s.expect("status  count  window_status", "404      1  ontime")
	s.stdin.Close()
	s.expect("200      1  ontime")
}
