package task

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/record"
	"mrtools/internal/shell"
)

// locator turns a fault on a line of a stage's input into one that the user can find.
type locator func(line int64, fault *job.Fault) *job.Fault

// tool is the stage that runs another of these tools.
func (a *attempt) tool(locate locator, name string, args ...string) stage {
	return func(ctx context.Context, stdin, stdout *os.File) error {
		path, err := shell.ToolPath(name)
		if err != nil {
			return err
		}
		var messages bytes.Buffer
		cmd := exec.Command(path, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = stdin, stdout, &messages, append(os.Environ(), a.env...)
		group, err := shell.Start(ctx, cmd)
		if err != nil {
			return err
		}
		err = group.Wait()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			if status, _ := exit.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGPIPE || status.ExitStatus() == 141 {
				return nil // the next stage has read all that it wants
			}
		}
		return a.interpret(name, err, messages.String(), locate)
	}
}

// bareMapper is the stage of a mapper that is only mrmap, whose messages can be given their place.
func (a *attempt) bareMapper(locate locator, args ...string) stage {
	return func(ctx context.Context, stdin, stdout *os.File) error {
		var messages bytes.Buffer
		err := shell.Command{Text: "exec " + a.Spec.Map + ` "$@"`, Args: args, Env: a.env, Stdin: stdin, Stdout: stdout, Stderr: &messages}.Run(ctx)
		return a.interpret("mrmap", err, messages.String(), locate)
	}
}

// interpret turns what a tool said about its stdin into the attempt's skipped records, or its fault.
func (a *attempt) interpret(name string, failure error, messages string, locate locator) error {
	if failure == nil && messages == "" {
		return nil
	}
	form := regexp.MustCompile(`(?m)^` + name + `: (?:skipped (\d+) bad record(?:s; the first)?: )?(?:stdin:(\d+): )?(.*)\n(?:hint: (.*))?`)
	for _, match := range form.FindAllStringSubmatch(messages, -1) {
		fault := &job.Fault{Message: match[3], Hint: match[4]}
		if line, err := strconv.ParseInt(match[2], 10, 64); err == nil {
			fault = locate(line, fault)
		}
		if count, err := strconv.ParseInt(match[1], 10, 64); err == nil {
			a.skipped(count, fault)
		} else if failure != nil {
			return fault
		}
	}
	if failure != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace(name+" "+messages), failure)
	}
	return nil
}

func (a *attempt) skipped(count int64, first *job.Fault) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.result.Skipped += count; a.result.FirstSkipped == nil {
		a.result.FirstSkipped = first
	}
}

// located gives a reader's error about a line to locate. Other errors are left alone.
func located(err error, locate locator) error {
	if placed, ok := errors.AsType[*record.Error](err); ok {
		return locate(placed.Line, job.FaultOf(placed.Err))
	}
	return err
}

// inOutputOf locates faults in what a command wrote.
func inOutputOf(option string) locator {
	return func(line int64, fault *job.Fault) *job.Fault {
		fault.Message = fmt.Sprintf("line %d of the output of %s: %s", line, option, fault.Message)
		return fault
	}
}

// inStdin leaves a tool's message as it was.
func inStdin(line int64, fault *job.Fault) *job.Fault {
	fault.Message = fmt.Sprintf("stdin:%d: %s", line, fault.Message)
	return fault
}

// anywhere is for data in an order that the user has not seen.
func anywhere(_ int64, fault *job.Fault) *job.Fault { return fault }

// formatArgs are the options with which a tool splits lines as the job does.
func formatArgs(format record.Format, header bool) []string {
	separator := strings.ReplaceAll(string([]byte{format.Separator}), "\x00", `\0`)
	args := []string{"--field-separator=" + separator}
	if format.Blanks {
		args = []string{"-w"}
	}
	if header {
		args = append(args, "-H")
	}
	return args
}

func (a *attempt) aggregateArgs(more ...string) []string {
	spec := a.Spec
	args := append(formatArgs(spec.Format, spec.Headed()), "-k", spec.Key, "-a", spec.Aggregates, "--list-sep="+spec.ListSeparator)
	return append(args, more...)
}

func (a *attempt) topArgs() []string {
	if a.Spec.Top == 0 {
		return nil
	}
	return []string{"--top", strconv.Itoa(a.Spec.Top)}
}

// sort is the stage that puts lines into key order, then that of the further keys, then line order.
// It reads the header first, if there is one, since that gives meaning to names.
func (a *attempt) sort(key string, further []string, header []byte) stage {
	return func(ctx context.Context, stdin, stdout *os.File) error {
		origin := record.Origin{Name: "the header", Format: a.Spec.Format, Header: header}
		list, err := origin.ParseList(key)
		if err != nil {
			return located(err, anywhere)
		}
		args := append(formatArgs(origin.Format, header != nil), "--raw")
		args = append(args, keyArgs(list, len(origin.Names()), origin.Format)...)
		for _, key := range further {
			args = append(args, "-k", key)
		}
		return a.tool(anywhere, "mrsort", args...)(ctx, stdin, stdout)
	}
}

// keyArgs spells a list of fields as mrsort's keys. width is 0 if it is not known.
func keyArgs(list record.List, width int, format record.Format) (args []string) {
	blanks := ""
	if format.Blanks {
		blanks = "b"
	}
	for _, fields := range list {
		for _, column := range (record.List{fields}).Columns(width) {
			args = append(args, fmt.Sprintf("-k%d%s,%d", column+1, blanks, column+1))
		}
		if fields.End == record.Open {
			args = append(args, fmt.Sprintf("-k%d%s", fields.First+1, blanks))
		}
	}
	return args
}
