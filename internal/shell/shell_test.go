package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"mrtools/internal/hint"
)

func TestDataStaysText(t *testing.T) {
	for _, text := range []string{"", "a b", "it's", "$(exit 3)`exit 4`", "-n", "a=b", "~", "*", "\n\\"} {
		var out strings.Builder
		command := Command{Text: `printf '[%s]' "$1" "$V" ` + Quote(text), Args: []string{text}, Env: []string{"V=" + text}, Stdout: &out}
		if err := command.Run(t.Context()); err != nil || out.String() != strings.Repeat("["+text+"]", 3) {
			t.Errorf("%q gave %q, %v", text, out.String(), err)
		}
	}
}

func TestFailuresHaveTheirStatusAndRemedy(t *testing.T) {
	for text, want := range map[string]struct {
		status int
		remedy string
	}{"grep x /dev/null | cat": {1, "grep"}, "yes | head -n 1": {141, "sed"}, "(exit 255); true": {255, ""}, "kill -9 $$": {137, ""}} {
		err := Command{Text: text}.Run(t.Context())
		if failure, ok := errors.AsType[*StatusError](err); !ok || failure.Status != want.status || !strings.Contains(hint.Of(err), want.remedy) {
			t.Errorf("%s gave %v, hint %q", text, err, hint.Of(err))
		}
	}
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
