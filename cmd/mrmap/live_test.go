package main

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// converse starts mrmap, and gives it a line at a time. Each must be answered while the input is still open.
func converse(t *testing.T, args []string, turns int, line, want string) (wait func() error, stdin io.Closer) {
	t.Helper()
	cmd := clitest.Command(t, "mrmap", args...)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	deadline := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { deadline.Stop() })
	answers := bufio.NewReader(out)
	for range turns {
		_, writeErr := io.WriteString(in, line+"\n")
		if got, err := answers.ReadString('\n'); got != want+"\n" {
			t.Fatalf("got %q and %v, want %q", got, errors.Join(writeErr, err), want)
		}
	}
	return cmd.Wait, in
}

func TestALineComesOutAtOnce(t *testing.T) {
	for _, c := range []struct{ args, line, want string }{
		{"-f 2", "a\tb", "b"},
		{"--words", "A", "a\t1"},
		{"--from csv", "a,\"b\nc\"", "a\tb␊c"},
		{"--from json --to csv", `{"a":1,"b":2}`, "1,2"},
		{"--match (.)", "a", "a"},
		{"-c cat", "a", "a"},
		{"--to table", "a\tb", "a  b"},
		{"-c cat --to table", "a\tb", "a  b"},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			wait, stdin := converse(t, strings.Fields(c.args), 2, c.line, c.want)
			if err := errors.Join(stdin.Close(), wait()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAFailedCommandDoesNotWaitForMoreInput(t *testing.T) {
	wait, _ := converse(t, []string{"-c", "cat; exit 3"}, 1, "a", "a")
	if err := wait(); err == nil || err.Error() != "exit status 2" {
		t.Errorf("got %v", err)
	}
}
