package driver

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"mrtools/internal/hint"
	"mrtools/internal/launch"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/task"
	"mrtools/internal/pipe"
	"mrtools/internal/shell"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// ownSite is where the driver runs stages itself.
func (r *run) ownSite() *task.Site {
	spec := r.Spec
	spec.Codec = ""
	return task.NewSite(&spec, launch.Local, memory.Resources{Budget: r.Budget, Threads: r.LocalSlots, TempDir: r.TempDir})
}

// runWhole is the engine of a job that is the plain pipeline. It has one attempt, since a pipe cannot be read again.
func runWhole(b *board) error {
	stdout, err := store.Stdout() // a tool could not tell that ours was closed
	if err != nil {
		return err
	}
	stdout.Abort()
	if b.Becomes != nil {
		return become(b.Becomes)
	}
	site := b.ownSite()
	ports := task.Ports{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Status: func([]byte) {}}
	for _, path := range b.Files {
		absolute, _ := filepath.Abs(path) // the bundle has done the same
		site.Shipped = append(site.Shipped, absolute)
	}
	inputs, err := source.Resolve(b.Inputs...)
	if err == nil && b.Stdin != "" {
		var file *source.File
		if file, err = inputs[0].Open(); err == nil {
			defer file.Close()
			ports.Stdin, ports.StdinName = file.Handle, file.Name
		}
	}
	if err != nil {
		return err
	}
	w := b.add(job.Task{})
	a := newAttempt(b.run, job.Attempt{Task: w.Task, Share: 1}, launch.Local)
	result := &a.outcome.Result
	*result = site.Run(b.ctx, &a.Attempt, ports)
	for _, in := range inputs {
		size, _ := in.Size()
		result.Read += size
	}
	if err := b.report.log(a); err != nil {
		return err
	}
	if fault := result.Fault; fault != nil && fault.Unread {
		return store.ErrClosedStdout
	} else if fault != nil {
		return hint.With(errors.New(b.plan.Describe(fault)), fault.Hint)
	}
	return errors.Join(b.accept(w, nil, a.outcome), b.agreement.CheckFields())
}

// become replaces this process by a tool, which goes by mrrun's name in its messages.
func become(args []string) error {
	path, err := shell.ToolPath(args[0])
	if err != nil {
		return err
	}
	pipe.UnmarkStdout() // the tool makes a mark of its own
	defer pipe.MarkStdout()
	return store.Named(path, syscall.Exec(path, append([]string{"mrrun"}, args[1:]...), os.Environ()))
}
