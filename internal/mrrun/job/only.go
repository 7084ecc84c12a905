package job

import (
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
)

// CommandFor returns a command that runs one task of the job alone.
func (j *Job) CommandFor(task *Task) string {
	if task.Kind == Each {
		args := slices.Concat([]string{"mrrun"}, j.args(optEach, optFile, optHosts, optSSH, optSlurm, optTimeout, optRaw), FormatArgs(j.Spec.Format, false))
		return `printf '%s\n' ` + hint.Quote(string(task.Line)) + " | " + CommandLine(args)
	}
	args := []string{"mrrun", "--only=" + task.Name()}
	for _, given := range j.Given {
		if !slices.Contains([]Option{optOnly, optJobLog, optTrace, optSpark}, given.Name) {
			args = append(args, given.Arg)
		}
	}
	return CommandLine(slices.Concat(args, []string{"--"}, j.Inputs))
}

// narrow makes a job one that runs a single task once, and prints what that writes. A reducer still needs the maps.
func (c *compiler) narrow() error {
	kind, _, _ := strings.Cut(c.Only, "-")
	c.Output = ""
	c.Leave = ""
	c.Resume = false
	c.Retries = 0
	c.WritesParts = false
	c.Spec.Codec = ""
	c.Spec.Stages[Final] = nil
	if kind == Reduce.String() {
		if slices.ContainsFunc(c.Spec.Reducers(), c.Runs) {
			return nil
		}
		return c.NoSuchTask()
	}
	for _, stages := range c.Spec.Stages[:Reduce] {
		if last := len(stages) - 1; last > 0 && stages[last].Op == Scatter {
			stages[last] = Stage{Op: Deliver}
		}
	}
	c.Spec.Parts, c.Spec.Stages[Reduce] = 0, nil
	return nil
}

// Runs reports whether --only leaves a task in the job.
func (j *Job) Runs(task Task) bool {
	return j.Only == "" || j.Only == task.Name() || !j.Spec.IsLast(task.Kind)
}

// NoSuchTask is the error for an --only that matches nothing.
func (j *Job) NoSuchTask() error { return fmt.Errorf("--only: the job has no task %q", j.Only) }
