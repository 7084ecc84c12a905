package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

// world is a directory with a log that grows and rotates.
type world struct {
	*testing.T
	dir     string
	rng     *rand.Rand
	written []string
}

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	w := &world{T: t, dir: t.TempDir(), rng: rand.New(rand.NewPCG(seed, 1))}
	w.add("")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) add(text string) {
	w.Helper()
	w.addTo("app.log", text)
}

func (w *world) addTo(name, text string) {
	w.Helper()
	file, err := os.OpenFile(w.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	w.must(err)
	_, err = file.WriteString(text)
	w.must(err)
	w.must(file.Close())
}

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

// log writes events, a second apart, in two pieces that need not end with a line.
func (w *world) log(events int) {
	w.Helper()
	var text strings.Builder
	for range events {
		line := fmt.Sprintf("%d\tkey%d\n", 1_700_000_000+len(w.written), w.rng.IntN(5))
		w.written = append(w.written, line)
		text.WriteString(line)
	}
	cut := w.rng.IntN(text.Len())
	w.add(text.String()[:cut])
	w.add(text.String()[cut:])
}

func (w *world) await(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond / 2) {
		if time.Now().After(deadline) {
			w.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitTick lets the file system's clock tick, as it does between any two events in the life of a real log.
func (w *world) awaitTick(probe string) {
	start := time.Now()
	w.await("the clock", func() bool {
		w.must(os.WriteFile(probe, []byte("."), 0o666))
		info, err := os.Stat(probe)
		return err == nil && info.ModTime().After(start)
	})
}

// rotate runs logrotate in one of its ways.
func (w *world) rotate() {
	w.Helper()
	w.awaitTick(w.path("tick"))
	ways := []string{"create", "nocreate", "copytruncate"}
	way := ways[w.rng.IntN(len(ways))]
	config := fmt.Sprintf("%s {\nmissingok\nrotate 999\ncompress\ndelaycompress\n%s\n}\n", w.path("app.log"), way)
	w.must(os.WriteFile(w.path("rotate.conf"), []byte(config), 0o644))
	w.run("logrotate", "-f", "-s", "rotate.status", "rotate.conf")
}

func (w *world) command(name string, args ...string) *exec.Cmd {
	w.Helper()
	cmd := clitest.Command(w.T, name, args...)
	cmd.Dir = w.dir
	return cmd
}

// run runs a program that must succeed, and say nothing on stderr.
func (w *world) run(name string, args ...string) string {
	w.Helper()
	result := clitest.Run(w.T, w.command(name, args...), "")
	if result.Status != 0 || result.Stderr != "" {
		w.Fatalf("%s %q: status %d: %s", name, args, result.Status, result.Stderr)
	}
	return result.Stdout
}

// start returns the function that ends the program with kill -9, and reports whether it had succeeded by then.
func (w *world) start(cmd *exec.Cmd) (kill func() (succeeded bool)) {
	w.Helper()
	stderr, err := os.CreateTemp(w.dir, "stderr") // with a pipe, Wait would wait for orphans too
	w.must(err)
	cmd.Stderr = stderr
	w.must(cmd.Start())
	w.must(stderr.Close())
	w.Cleanup(func() { _ = cmd.Process.Kill() })
	return func() bool {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		said, _ := os.ReadFile(stderr.Name())
		_ = os.Remove(stderr.Name())
		status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		// A child that is between fork and exec still holds its killed parent's lock.
		if !status.Signaled() && status.ExitStatus() != 0 && !bytes.Contains(said, []byte("busy")) {
			w.Errorf("%v: %v: %s", cmd.Args, cmd.ProcessState, said)
		}
		return cmd.ProcessState.Success()
	}
}

func (w *world) expectLines(got, want string) {
	w.Helper()
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			w.Fatalf("line %d is %q, want %q", i+1, gotLines[i], wantLines[i])
		}
	}
}
