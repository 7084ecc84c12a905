package launch

import (
	"bufio"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
)

//go:embed bootstrap.sh
var bootstrapScript string

var errNoAnswer = errors.New("no answer")

// bootstrap talks to the shell at the other end of p until that has become a worker.
func (s *Starter) bootstrap(p *Process) error {
	timeout := s.stepTimeout()
	tools, err := Tools()
	if err != nil {
		return err
	}
	var sizes []string
	for _, tool := range tools.Files {
		if tool.Name != Mrcat || s.Mrcat {
			sizes = append(sizes, fmt.Sprintf("%s:%d", tool.Name, tool.Size))
		}
	}
	// A transfer may be slow, but not stop.
	extend := pipe.Tap(func([]byte) { _ = p.to.SetDeadline(time.Now().Add(timeout)) })
	system := strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:] // as uname spells it
	marker, out := rand.Text(), &store.WatchedWriter{Writer: io.MultiWriter(extend, p.to)}
	_, _ = fmt.Fprintf(out, "marker=%s worker=%s system='%s %s' hash=%s tools='%s'\n%s", // a failure shows as no answer
		marker, s.Tool, system, runtime.GOARCH, tools.Hash()[:32], strings.Join(sizes, " "), bootstrapScript)
	for {
		_ = p.from.SetDeadline(time.Now().Add(timeout))
		verb, object, err := awaitMarker(p.Reader, marker)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return fmt.Errorf("%w in %v", errNoAnswer, timeout)
		case err != nil:
			p.awaitLastWords(5 * time.Second) // they tell whether to try again, and on a busy machine they come late
			return errNoAnswer
		case verb == "start":
			return errors.Join(p.from.SetDeadline(time.Time{}), p.to.SetDeadline(time.Time{}))
		case verb == "foreign":
			return hint.Errorf("install mrtools there, in the release that this machine has, on PATH or in ~/.local/bin",
				"it runs %s, which these tools, built for %s %s, do not", object, runtime.GOOS, runtime.GOARCH)
		case verb == "unfit":
			return hint.Errorf("make room there, or set XDG_CACHE_HOME on that host to a directory that has it",
				"none of these has room for the tools and lets them run: %s", object)
		case verb != "send":
			return errors.New(object)
		}
		if err := CopyTool(object, out); err != nil && out.Err == nil {
			return err
		}
	}
}

// awaitMarker skips what a host's start-up files print.
func awaitMarker(lines *bufio.Reader, marker string) (verb, object string, err error) {
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", "", err
		}
		if words, ok := strings.CutPrefix(string(line), marker+" "); ok {
			verb, object, _ = strings.Cut(strings.TrimSpace(words), " ")
			return verb, object, nil
		}
	}
}
