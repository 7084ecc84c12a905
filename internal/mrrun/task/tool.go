package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"mrtools/internal/caller"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/shell"
	"mrtools/internal/store"
)

// command is the stage that runs a user's command.
func (a *attempt) command(s job.Stage, shapes []input.Shape) stage {
	return func(ctx context.Context, stdin, stdout *os.File) error {
		command := shell.Command{Text: s.Command, Env: a.env, Dir: a.dir, Stdout: stdout, Stderr: a.stderr, CPU: &a.cpu}
		run := func() error {
			err := command.Run(ctx)
			if failed, ok := errors.AsType[*shell.StatusError](err); ok && failed.Status == 127 && hint.Of(err) == "" {
				return hint.With(err, "a program was not found; --file PATH puts one into the task's working directory, as ./NAME")
			}
			return err
		}
		if a.Kind == job.Each {
			for _, field := range a.Spec.Format.Split(a.Line) {
				command.Args = append(command.Args, string(field))
			}
			return run()
		}
		if command.Stdin = stdin; s.Option != "-m" {
			return run()
		}
		return a.call(stdin, shapes, s, func(link *caller.Link) error {
			command.Env, command.ExtraFiles = append([]string{link.Env}, a.env...), link.Files
			return run()
		})
	}
}

// tool is the stage that runs another of these tools.
func (a *attempt) tool(s job.Stage, shapes []input.Shape) stage {
	args := s.Args
	return func(ctx context.Context, stdin, stdout *os.File) error {
		path, err := shell.ToolPath(args[0])
		if err != nil {
			return err
		}
		cmd := exec.Command(path, args[1:]...)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.dir, cmp.Or(stdin, a.Stdin), cmp.Or(stdout, a.Stdout), a.stderr
		return a.call(cmp.Or(stdin, a.Stdin), shapes, s, func(link *caller.Link) error {
			cmd.Env, cmd.ExtraFiles = append(append(cmd.Environ(), a.env...), link.Env), link.Files
			group, err := shell.Start(ctx, cmd)
			if err != nil {
				return err
			}
			if err = group.Wait(); cmd.ProcessState == nil {
				return err
			}
			if a.cpu.Add(int64(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime())); err == nil {
				return nil
			}
			status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
			switch {
			case status.Signal() != syscall.SIGPIPE && status.ExitStatus() != 141:
				return fmt.Errorf("%s: %w", args[0], err)
			case stdout == nil:
				return store.ErrClosedStdout
			}
			return nil // the next stage has read all that it wants
		})
	}
}

// call has run start a process that tells the shapes of stdin to the tools that read it, and takes in their reports.
func (a *attempt) call(stdin *os.File, shapes []input.Shape, s job.Stage, run func(*caller.Link) error) error {
	link, err := caller.Open(caller.Call{Shapes: shapes, Relay: true, Kinds: a.Shuffled.Kinds}, stdin, a.TempDir)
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
			a.result.Kinds = report.Kinds
		}
		switch fault := job.FaultOf(a.placed(report.Fault.Err(), afterRead)); {
		case fault != nil && failure != nil:
			if fault.Final = fault.Final || report.Fault.Usage; s.Option != "" && strings.Contains(fault.Hint, " -") {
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
