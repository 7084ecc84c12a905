// Package clitest lets tests run the real binaries.
package clitest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root returns the top of the source tree.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

var findRoot = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(module))), err
})

// Bin returns the directory of the freshly built tools. They follow the test's own -race, and its tags purego and bounds.
func Bin(t testing.TB) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Race reports whether the tools are built with the race detector, which multiplies their memory.
func Race() bool { return buildSetting("-race") == "true" }

// SeesClosedDescriptors reports whether the tools are linked as make links them on Linux.
func SeesClosedDescriptors() bool {
	return !Race() && runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")
}

func buildSetting(name string) string {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == name {
			return setting.Value
		}
	}
	return ""
}

var build = sync.OnceValues(func() (dir string, err error) {
	if dir := os.Getenv("MR_TEST_BIN"); dir != "" { // see scripts/test-arm64.sh
		return dir, nil
	}
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(root, "build", "test")
	flag := "-race=false"
	cgo := "CGO_ENABLED=0"
	if Race() {
		dir, flag, cgo = dir+"-race", "-race", "CGO_ENABLED=1"
	}
	tags := "-tags=urfave_cli_no_docs"
	for _, tag := range []string{"purego", "bounds"} {
		if strings.Contains(buildSetting("-tags"), tag) {
			dir, tags = dir+"-"+tag, tags+","+tag
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock") // packages are tested side by side
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	linking := "-ldflags=-s -w"
	if SeesClosedDescriptors() {
		linking += " -E mrtools_entry"
	}
	cmd := exec.Command("go", "build", flag, "-trimpath", tags, linking, "-o", dir+"/", "./cmd/...")
	cmd.Dir, cmd.Env = root, append(os.Environ(), cgo)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the tools: %w\n%s", err, output)
	}
	return dir, nil
})

// Env returns the variables that put the built tools, and the C locale, in force.
func Env(t testing.TB) []string {
	t.Helper()
	return []string{"PATH=" + Bin(t) + ":" + filepath.Join(Root(t), "scripts", "sources") + ":" + os.Getenv("PATH"), "LC_ALL=C", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
}

// Command prepares one of the tools, or any program on PATH.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	if built, err := exec.LookPath(filepath.Join(Bin(t), name)); err == nil {
		name = built
	}
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), Env(t)...)
	return cmd
}

// Result is how a program ended. Status is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs cmd on stdin to its end.
func Run(t testing.TB, cmd *exec.Cmd, stdin string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Output runs a program that must succeed, and returns its stdout.
func Output(t testing.TB, stdin, name string, args ...string) string {
	t.Helper()
	result := Run(t, Command(t, name, args...), stdin)
	if result.Status != 0 {
		t.Fatalf("%s %q: status %d: %s", name, args, result.Status, result.Stderr)
	}
	return result.Stdout
}

// Need skips a test that lacks a program. In CI, where all is installed, it fails instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program+" is not installed")
		}
	}
}

// Missing skips a test for the given reason, or fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
