// Package shell runs users' commands: under bash, in a process group of their own.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"mrtools/internal/hint"
)

// Command is a user's command. Data reaches it by Stdin, Args or Env, never inside Text.
type Command struct {
	Text       string
	Args       []string // $1 and on
	Env        []string // NAME=VALUE, on top of this process's environment
	Dir        string
	Stdin      io.Reader // nil is /dev/null. An *os.File is handed over as it is; so for Stdout and Stderr.
	Stdout     io.Writer
	Stderr     io.Writer     // nil is this process's stderr
	ExtraFiles []*os.File    // descriptors 3 and on
	CPU        *atomic.Int64 // if set, the nanoseconds that the command has used are added to it
}

// StatusError is a command's failure. Status is 128 plus the signal if one ended it.
type StatusError struct {
	Command string
	Status  int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("command %s failed with status %d", hint.Quote(e.Command), e.Status)
}

var findBash = sync.OnceValues(func() (string, error) { return exec.LookPath("bash") })

// SearchPath is the variable PATH of a command, which has the directory of these tools in front.
var SearchPath = sync.OnceValue(func() string {
	path := os.Getenv("PATH")
	if self, err := os.Executable(); err == nil {
		path = filepath.Dir(self) + ":" + path
	}
	return "PATH=" + path
})

// Run runs the command to its end, and leaves nothing of its process group. If ctx ends, or a signal ends this process,
// the command is stopped. So it is if Stdin or Stdout fails, and then that is the error, not what the command made of it.
// A command may succeed without reading all of its input.
func (c Command) Run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &streams{fail: fail}
	if err := c.run(ctx, s); err != nil {
		fail(err)
	}
	s.wait()
	return context.Cause(ctx)
}

func (c Command) run(ctx context.Context, s *streams) error {
	bash, err := findBash()
	if err != nil {
		return hint.With(err, "commands run under bash, which must be on PATH")
	}
	// Without --norc, bash reads ~/.bashrc when it thinks that sshd started it.
	cmd := exec.Command(bash, append([]string{"--norc", "-e", "-o", "pipefail", "-c", c.Text, "bash"}, c.Args...)...)
	cmd.Dir = c.Dir
	cmd.ExtraFiles = c.ExtraFiles
	cmd.SysProcAttr = unorphaned()
	cmd.Env = append(append(cmd.Environ(), SearchPath()), c.Env...)
	cmd.Stdin = s.input(c.Stdin)
	cmd.Stdout = s.output(c.Stdout)
	cmd.Stderr = s.output(cmp.Or[io.Writer](c.Stderr, os.Stderr))
	group, err := Start(ctx, cmd)
	if err != nil {
		return fmt.Errorf("starting command %s: %w", hint.Quote(c.Text), err)
	}
	err = group.wait(func() {
		// bash does not wait for a >(...), but that ends by itself, and its work is part of the command's.
		awaited := strings.Contains(c.Text, ">(")
		if !group.drain(func() bool { return awaited || s.blocked() }) && ctx.Err() == nil {
			_, _ = fmt.Fprintf(cmd.Stderr, "%s: stopped the idle processes that command %s left in the background\n"+
				"hint: to let them finish, end the command with wait\n", filepath.Base(os.Args[0]), hint.Quote(c.Text))
		}
	})
	if state := cmd.ProcessState; c.CPU != nil && state != nil {
		c.CPU.Add(int64(state.UserTime() + state.SystemTime()))
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		status := statusOf(exit)
		return hint.With(&StatusError{c.Text, status}, c.remedy(status))
	}
	return err
}

func statusOf(exit *exec.ExitError) int {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}
