package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"mrtools/internal/hint"
)

func TestDataStaysText(t *testing.T) {
	for _, text := range []string{"", "a b", "it's", "$(exit 3)`exit 4`", "-n", "a=b", "~", "*", "\n\\"} {
		var out strings.Builder
		command := Command{Text: `printf '[%s]' "$1" "$V" ` + hint.Quote(text), Args: []string{text}, Env: []string{"V=" + text}, Stdout: &out}
		if err := command.Run(t.Context()); err != nil || out.String() != strings.Repeat("["+text+"]", 3) {
			t.Errorf("%q gave %q, %v", text, out.String(), err)
		}
	}
}

func TestProgramsAreLeftAsTheyAre(t *testing.T) {
	if err := (Command{Text: `[ -x "$(command -v grep)" ] && [ -z "$(declare -F)" ]`}).Run(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestFailuresHaveTheirStatusAndNoFalseRemedy(t *testing.T) {
	for text, status := range map[string]int{
		"false | cat": 1, "echo grep; exit 1": 1, "{ grep x || [ $? = 1 ]; } | false": 1, "if grep x; then :; fi; false": 1,
		"grep x /absent": 2, "/": 126, "absent": 127, "kill -PIPE $$": 141, "(exit 255); true": 255, "kill -9 $$": 137,
	} {
		err := Command{Text: text, Stderr: io.Discard}.Run(t.Context())
		if failure, ok := errors.AsType[*StatusError](err); !ok || failure.Status != status || hint.Of(err) != "" {
			t.Errorf("%s gave %v, hint %q", text, err, hint.Of(err))
		}
	}
}

func TestRemediesWork(t *testing.T) {
	const script = `printf '#!/bin/sh\necho 1\n' >m; `
	for _, row := range []struct{ setup, text, remedy, followed string }{
		{"", "echo 1; grep x | cat", "{ grep PATTERN || [ $? = 1 ]; }", "echo 1; { grep x || [ $? = 1 ]; } | cat"},
		{"", "echo 1; LC_ALL=C zgrep x", "{ grep PATTERN || [ $? = 1 ]; }", "echo 1; { LC_ALL=C zgrep x || [ $? = 1 ]; }"},
		{"", "seq 999999 | head -n 1", "sed -n 1,10p", "seq 999999 | sed -n 1,1p"},
		{"", "seq 999999 | grep -m1 1", "{ COMMAND; cat >/dev/null; }", "seq 999999 | { grep -m1 1; cat >/dev/null; }"},
		{script, "true | A=b ./m", "chmod +x ./m", "chmod +x ./m; ./m"},
		{script + "chmod +x m", "m", "write ./m", "./m"},
		{`printf '#!/bin/sh\r\necho 1\r\n' >m; chmod +x m`, "./m", `perl -pi -e 's/\r$//' ./m`, `perl -pi -e 's/\r$//' ./m; ./m`},
	} {
		dir := t.TempDir()
		run := func(text string) (string, error) {
			var out strings.Builder
			err := Command{Text: text, Dir: dir, Stdout: &out, Stderr: io.Discard}.Run(t.Context())
			return out.String(), err
		}
		if _, err := run(row.setup); err != nil {
			t.Fatal(err)
		}
		if _, err := run(row.text); !strings.Contains(hint.Of(err), row.remedy) {
			t.Errorf("%s gave %v, hint %q", row.text, err, hint.Of(err))
		}
		if out, err := run(row.followed); out != "1\n" || err != nil {
			t.Errorf("%s gave %q, %v", row.followed, out, err)
		}
	}
}

func TestFailedStreamIsNotBlamedOnTheCommand(t *testing.T) {
	errDisk := errors.New("the disk has failed")
	r, w := io.Pipe()
	_ = r.CloseWithError(errDisk)
	if err := (Command{Text: "yes", Stdout: w}).Run(t.Context()); !errors.Is(err, errDisk) {
		t.Errorf("a failed output gave %v", err)
	}
	var out strings.Builder
	cut := io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(errDisk))
	if err := (Command{Text: "wc -l; false", Stdin: cut, Stdout: &out}).Run(t.Context()); !errors.Is(err, errDisk) || out.Len() > 0 {
		t.Errorf("a failed input gave %q, %v", out.String(), err)
	}
}

// lateWriter takes nothing until longer than an idle process is kept.
type lateWriter struct{ written int }

func (w *lateWriter) Write(p []byte) (int, error) {
	if w.written == 0 {
		time.Sleep(4 * time.Second)
	}
	w.written += len(p)
	return len(p), nil
}

func TestBackgroundProcesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only /proc tells what a process is doing")
	}
	var running sync.WaitGroup
	for text, stopped := range map[string]bool{
		"sleep 600 & echo 1":                                    true,
		"while sleep 0.5; do :; done >/dev/null & echo 1":       true,
		"echo 1 > >(sleep 4; cat)":                              false,
		"{ while [ $SECONDS -lt 4 ]; do :; done; echo 1; } & :": false,
	} {
		running.Go(func() {
			var out, stderr strings.Builder // Run returns only once nothing holds their pipes
			err := Command{Text: text, Stdout: &out, Stderr: &stderr}.Run(t.Context())
			if err != nil || out.String() != "1\n" || strings.Contains(stderr.String(), "end the command with wait") != stopped {
				t.Errorf("%s gave %q, %v: %s", text, out.String(), err, stderr.String())
			}
		})
	}
	var late lateWriter
	if err := (Command{Text: "head -c 1000000 /dev/zero &", Stdout: &late}).Run(t.Context()); err != nil || late.written != 1000000 {
		t.Errorf("of a process that had to wait for its reader, %d bytes came: %v", late.written, err)
	}
	running.Wait()
}

func TestStoppingEndsTheWholeGroup(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = bufio.NewReader(reader).ReadString('\n')
		cancel()
	}()
	if err := (Command{Text: "sleep 600 & sleep 600 & echo started; wait", Stdout: writer}).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("it ended with %v", err)
	}
	// The pipe ends only once no child holds it.
	if err := errors.Join(writer.Close(), reader.SetReadDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("a child is left: %v", err)
	}
}
