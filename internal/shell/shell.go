// Package shell runs users' commands: under bash, in a process group of their own.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"mrtools/internal/hint"
	"mrtools/internal/store"
)

// Command is a user's command. Data reaches it by Stdin, Args or Env, never inside Text.
type Command struct {
	Text   string
	Args   []string // $1 and on
	Env    []string // NAME=VALUE, on top of this process's environment
	Dir    string
	Stdin  io.Reader // nil is /dev/null. An *os.File is handed over as it is; so for Stdout and Stderr.
	Stdout io.Writer
	Stderr io.Writer // nil is this process's stderr

	ExtraFiles []*os.File // descriptors 3 and on
}

// StatusError is a command's failure. Status is 128 plus the signal if one ended it.
type StatusError struct {
	Command string
	Status  int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("command %s failed with status %d", Quote(e.Command), e.Status)
}

// Failure returns the error for a command's non-zero status, with its remedy.
func Failure(command string, status int) error {
	return hint.With(&StatusError{command, status}, map[int]string{
		1:   "grep exits with 1 when it finds nothing; if that is fine, write { grep PATTERN || [ $? = 1 ]; }",
		126: "make the program executable, with chmod +x",
		141: "a command such as head stopped reading early; write sed -n 1,10p in place of head -n 10",
	}[status])
}

var findBash = sync.OnceValues(func() (string, error) { return exec.LookPath("bash") })

// searchPath has the directory of these tools in front.
var searchPath = sync.OnceValue(func() string {
	path := os.Getenv("PATH")
	if self, err := os.Executable(); err == nil {
		path = filepath.Dir(self) + ":" + path
	}
	return "PATH=" + path
})

// Run runs the command to its end. If ctx ends, or a signal ends this process, the command is stopped.
// A command may succeed without reading all of its input.
func (c Command) Run(ctx context.Context) error {
	bash, err := findBash()
	if err != nil {
		return hint.With(err, "commands run under bash, which must be on PATH")
	}
	// Without --norc, bash reads ~/.bashrc when it thinks that sshd started it.
	cmd := exec.Command(bash, append([]string{"--norc", "-e", "-o", "pipefail", "-c", c.Text, "bash"}, c.Args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, c.Stdout, c.Stderr
	cmd.Env, cmd.SysProcAttr = append(append(cmd.Environ(), searchPath()), c.Env...), unorphaned()
	cmd.ExtraFiles = c.ExtraFiles
	if c.Stderr == nil {
		cmd.Stderr = os.Stderr
	}
	var stdout *store.WatchedWriter
	if _, isFile := c.Stdout.(*os.File); !isFile && c.Stdout != nil {
		stdout = &store.WatchedWriter{Writer: c.Stdout}
		cmd.Stdout = stdout
	}
	group, err := Start(ctx, cmd)
	if err != nil {
		return fmt.Errorf("starting command %s: %w", Quote(c.Text), err)
	}
	err = group.Wait()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout != nil && stdout.Err != nil: // the cause of the command's SIGPIPE
		return stdout.Err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case failed:
		return Failure(c.Text, statusOf(exit))
	}
	return err
}

func statusOf(exit *exec.ExitError) int {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

// Quote returns text as one word for a POSIX shell.
func Quote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:,./@"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
