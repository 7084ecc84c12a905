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
	"mrtools/internal/pipe"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/internal/terminal"
)

// command runs a user's command.
func (a *attempt) command(ctx context.Context, s step) (err error) {
	command := shell.Command{Text: s.Command, Env: a.env, Dir: a.dir, Stdin: s.stdin, Stdout: s.stdout, Stderr: a.stderr, CPU: &a.cpu}
	switch s.Option {
	case "--each":
		err = a.runLine(ctx, command)
	case job.MapOption:
		err = a.runMapper(ctx, s, command)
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
	if unread := store.ReadFile(path, pipe.CopyTo(a.Spawn)); !errors.Is(unread, fs.ErrNotExist) {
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
	cmd.Dir = a.dir
	cmd.Stdin = s.stdin
	cmd.Stdout = cmp.Or(s.stdout, a.Stdout)
	cmd.Stderr = a.stderr
	link, err := caller.Open(caller.Call{Shapes: s.shapes, Relay: true, Watch: s.followsMapper, Kinds: a.Shuffled.Kinds, PassesKinds: true}, caller.Streams{Stdin: s.stdin}, a.TempDir)
	if err != nil {
		return err
	}
	defer link.Close()
	cmd.Env, cmd.ExtraFiles = append(append(cmd.Environ(), a.env...), link.Env), link.Files
	failure := a.await(ctx, s, cmd)
	reports, err := link.Reports()
	return cmp.Or(a.takeIn(s, reports, failure), err)
}

func (a *attempt) await(ctx context.Context, s step, cmd *exec.Cmd) error {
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
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGPIPE || status.ExitStatus() == brokenPipeStatus {
		return s.lostReader()
	}
	return fmt.Errorf("%s: %w", s.Args[0], err)
}

const brokenPipeStatus = 128 + int(syscall.SIGPIPE)

// lostReader is the outcome for a tool whose stdout was closed. It is no failure that the next step has read all that it wants.
func (s step) lostReader() error {
	if s.stdout == nil {
		return store.ErrClosedStdout
	}
	return nil
}

// takeIn notes what the tools with a step's stdin have found. If the step has failed, it returns their fault in its place.
func (a *attempt) takeIn(s step, reports []caller.Report, failure error) error {
	for _, report := range reports {
		if !report.HasStdin {
			continue
		}
		afterRead := s.Op == job.Run && !report.TookOffer
		a.note(report.Findings, report.Skipped, a.placed(report.FirstSkipped.Err(), afterRead))
		if s.followsMapper {
			a.noteColumns(report.Seen)
		}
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
			if afterRead || report.TookOffer {
				fault.Hint = cmp.Or(a.remedyForCut(report), fault.Hint)
			}
			return fault.Err()
		case fault != nil: // the command has chosen to go on
			_, _ = a.stderr.WriteString(terminal.Message(fmt.Sprintf("%s: %v", report.Tool, report.Fault.Err())))
		}
	}
	return failure
}
