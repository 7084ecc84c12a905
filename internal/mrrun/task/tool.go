package task

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"mrtools/internal/caller"
	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

// command runs a user's command.
func (a *attempt) command(ctx context.Context, s step) (err error) {
	command := shell.Command{Text: s.Command, Env: a.env, Dir: a.dir, Stdin: s.stdin, Stdout: s.stdout, Stderr: a.stderr, CPU: &a.cpu}
	switch s.Option {
	case "--each":
		err = a.runLine(ctx, command)
	case "-m":
		err = a.call(s, func(link *caller.Link) error {
			command.Env, command.ExtraFiles = append([]string{link.Env}, a.env...), link.Files
			return command.Run(ctx)
		})
	default:
		err = command.Run(ctx)
	}
	if failed, ok := errors.AsType[*shell.StatusError](err); ok && failed.Status == 127 && hint.Of(err) == "" {
		return hint.With(err, "a program was not found; --file PATH puts one into the task's working directory, as ./NAME")
	}
	return err
}

// runLine runs the command of a task list, and passes on what it has written to the file $MR_SPAWN.
func (a *attempt) runLine(ctx context.Context, command shell.Command) error {
	if bytes.IndexByte(a.Line, 0) >= 0 && a.Spec.Format.Separator != 0 {
		return &job.Fault{Message: "an argument cannot hold a NUL byte", Final: true}
	}
	path, err := a.scratchPath("spawn")
	if err != nil {
		return err
	}
	for _, field := range a.Spec.Format.Split(a.Line) {
		command.Args = append(command.Args, string(field))
	}
	command.Stdin, command.Env = nil, append(command.Env, "MR_SPAWN="+path)
	err = command.Run(ctx)
	if unread := store.ReadFile(path, spool.CopyTo(a.Spawn)); !errors.Is(unread, fs.ErrNotExist) {
		return errors.Join(err, unread, os.Remove(path))
	}
	return err
}

// tool runs another of these tools.
func (a *attempt) tool(ctx context.Context, s step) error {
	path, err := shell.ToolPath(s.Args[0])
	if err != nil {
		return err
	}
	cmd := exec.Command(path, s.Args[1:]...)
	s.stdin = cmp.Or(s.stdin, a.Stdin)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.dir, s.stdin, cmp.Or(s.stdout, a.Stdout), a.stderr
	return a.call(s, func(link *caller.Link) error {
		cmd.Env, cmd.ExtraFiles = append(append(cmd.Environ(), a.env...), link.Env), link.Files
		group, err := shell.Start(ctx, cmd)
		if err != nil {
			return err
		}
		err = group.Wait()
		if cmd.ProcessState == nil {
			return err
		}
		a.cpu.Add(int64(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()))
		if err == nil {
			return nil
		}
		status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		switch {
		case status.Signal() != syscall.SIGPIPE && status.ExitStatus() != 141:
			return fmt.Errorf("%s: %w", s.Args[0], err)
		case s.stdout == nil:
			return store.ErrClosedStdout
		}
		return nil // the next step has read all that it wants
	})
}

// call has run start a process that tells the shapes of stdin to the tools that read it, and takes in their reports.
func (a *attempt) call(s step, run func(*caller.Link) error) error {
	link, err := caller.Open(caller.Call{Shapes: s.shapes, Relay: true, Kinds: a.Shuffled.Kinds}, s.stdin, a.TempDir)
	if err != nil {
		return err
	}
	defer link.Close()
	failure := run(link)
	reports, err := link.Reports()
	afterRead := s.Op == job.Run && a.Spec.Stages[a.Kind][0].Op == job.Read
	for _, report := range reports {
		a.note(report.Findings, report.Skipped, a.placed(report.FirstSkipped.Err(), afterRead))
		if report.Kinds != nil && s.Op == job.Tool {
			a.mu.Lock()
			a.reportedKinds = report.Kinds
			a.mu.Unlock()
		}
		switch fault := job.FaultOf(a.placed(report.Fault.Err(), afterRead)); {
		case fault != nil && failure != nil:
			fault.Final = fault.Final || report.Fault.Final
			if s.Option != "" && strings.Contains(fault.Hint, " -") {
				fault.Hint += " (in " + s.Option + ")"
			}
			return fault.Err()
		case fault != nil: // the command has chosen to go on
			_, _ = fmt.Fprintf(a.stderr, "%s: %v\n", report.Tool, report.Fault.Err())
		case report.TookHeader && afterRead && s.Unasked && a.Pieces[0].From > 0:
			return &job.Fault{Message: report.Tool + " in -m reads a header, which only the first split has", Hint: "give mrrun -H too, or --no-split", Final: true}
		}
	}
	return cmp.Or(failure, err)
}
