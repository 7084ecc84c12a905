// Package task makes one attempt at a task. The same code serves this machine, ssh, Slurm and Spark.
package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/caller"
	"mrtools/internal/cleanup"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/schema"
	"mrtools/internal/temp"
)

const inputHostVariable = "MR_INPUT_HOST"

// Site is what all attempts on one host have in common.
type Site struct {
	Spec *job.Spec
	Host string
	memory.Resources
	Shipped []string // files and directories for the working directory

	// Scratch returns a directory that goes when the process ends.
	Scratch func() (string, error)
}

// NewSite returns a site with no shipped files. A budget of 0 stands for the default.
func NewSite(spec *job.Spec, host string, resources memory.Resources) *Site {
	if resources.Budget == 0 {
		resources.Budget = memory.DefaultBudget()
	}
	// The expressions that this process evaluates itself are to see what those of the tasks do.
	_ = errors.Join(os.Setenv(batch.ClockVariable, spec.Clock), os.Setenv(inputHostVariable, spec.NameOf(host)))
	if absolute, err := filepath.Abs(resources.TempDir); err == nil && resources.TempDir != "" {
		resources.TempDir = absolute // tasks may run in another directory
	}
	return &Site{Spec: spec, Host: host, Resources: resources, Scratch: sync.OnceValues(func() (string, error) { return TempDir(resources.TempDir) })}
}

// TempDir makes a private directory in parent, which goes when the process ends.
func TempDir(parent string) (dir string, err error) {
	_, err = cleanup.Make(func() (func(), error) {
		if dir, err = os.MkdirTemp(cmp.Or(parent, temp.DefaultDir()), "mrrun-"); err == nil {
			dir, err = filepath.Abs(dir)
		}
		return func() { _ = os.RemoveAll(dir) }, err
	})
	return dir, temp.Error(parent, err)
}

// Ports connect an attempt to the rest of the job.
type Ports struct {
	// Input passes the stored bytes of a piece to use.
	Input func(ctx context.Context, piece job.Piece, use func(io.Reader) error) error
	// Scatter takes some lines of a part of a map's output.
	Scatter func(part int, lines []byte) error
	// Gather copies a reducer's part of one side's map output to w, in input order.
	Gather func(ctx context.Context, side job.Kind, w io.Writer) error

	Output, Stderr, Spawn io.Writer
	Status                func(text []byte)

	// For a task that is the whole job:
	Stdin, Stdout *os.File
	StdinName     string // "" for the driver's own
}

type attempt struct {
	*Site
	*job.Attempt
	Ports

	dir     string // the working directory; "" for this process's own
	env     []string
	stderr  *os.File
	cpu     atomic.Int64
	feeds   chan *caller.Feed // from the step that reads to the one that runs -m
	witness input.Witness     // of the former
	fedMark atomic.Bool       // the lines that -m got hold the bytes of a byte order mark

	mu           sync.Mutex // for what the stages share:
	result       job.Result
	headerDue    bool   // the task's output must have one
	skippedLines int64  // before the input's first record
	givenHeader  []byte // to -m

	// These settle the result's kinds once all stages have ended, since they end in any order.
	reportedKinds []schema.Type
	scatteredNone bool
}

// Run makes the attempt. What it wrote to the ports counts only if the result has no fault.
func (s *Site) Run(ctx context.Context, order *job.Attempt, ports Ports) job.Result {
	a := &attempt{Site: s, Attempt: order, Ports: ports}
	if s.Spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.Spec.Timeout, &job.Fault{Message: fmt.Sprintf("timed out after %v", s.Spec.Timeout), Status: job.StatusTimeout})
		defer cancel()
	}
	a.result.Fault = job.FaultOf(a.run(ctx))
	if fault := a.result.Fault; fault != nil && !fault.Final && len(a.Pieces) == 1 && a.Pieces[0].From > 0 {
		fault.Start = a.Pieces[0].Place(a.Pieces[0].Line + 1)
	}
	if fault := a.result.Fault; fault != nil && a.Kind == job.With && strings.Contains(fault.Hint, "--from") {
		fault.Hint = "all inputs must have one format: convert this one first, as with --with <(mrmap -H FILE)"
	}
	if a.scatteredNone { // only a record shows the kinds
		a.result.Kinds = nil
	} else if a.reportedKinds != nil {
		a.result.Kinds = a.reportedKinds
	}
	a.result.CPU = time.Duration(a.cpu.Load())
	return a.result
}

// Finish runs the job's final stages on what write writes. kinds are those that the maps have found.
func (s *Site) Finish(ctx context.Context, clock time.Time, kinds []schema.Type, write func(io.Writer) error, out io.Writer) error {
	gather := func(_ context.Context, _ job.Kind, w io.Writer) error { return write(w) }
	a := &attempt{Site: s, Attempt: &job.Attempt{Task: job.Task{Kind: job.Final}, Share: 1, Clock: clock, Shuffled: job.Shuffled{Kinds: kinds}}, Ports: Ports{Gather: gather, Output: out, Stderr: os.Stderr}}
	return a.run(ctx)
}

func (a *attempt) run(ctx context.Context) (err error) {
	if len(a.Shipped) > 0 {
		if a.dir, err = a.scratchPath("work"); err != nil {
			return err
		}
		defer os.RemoveAll(a.dir) //nolint:errcheck // what stays goes with the scratch directory
		if err := a.furnish(); err != nil {
			return temp.Error(a.TempDir, err)
		}
	}
	a.env = a.variables()
	return a.withStderr(ctx, a.runStages)
}

// scratchPath returns an unused name for this attempt.
func (a *attempt) scratchPath(purpose string) (string, error) {
	dir, err := a.Scratch()
	return filepath.Join(dir, fmt.Sprintf("%s-%x", purpose, a.ID)), err
}

func (a *attempt) furnish() error {
	err := os.Mkdir(a.dir, 0o700)
	for _, path := range a.Shipped {
		err = errors.Join(err, os.Symlink(path, filepath.Join(a.dir, filepath.Base(path))))
	}
	return err
}

// budget is what one tool may use. A task can hold a sort and the user's command at once.
func (a *attempt) budget() int64 { return max(a.Budget/int64(2*a.Share), memory.MiB) }

func (a *attempt) threads() int { return max(1, a.Threads/a.Share) }

func (a *attempt) variables() []string {
	env := []string{
		memory.BudgetVariable + "=" + strconv.FormatInt(a.budget(), 10) + "B",
		memory.ThreadsVariable + "=" + strconv.Itoa(a.threads()),
		"MR_HOST=" + a.Host, "MR_TASK=" + a.Name(), "MR_ATTEMPT=" + strconv.Itoa(a.Count),
		batch.ClockAt(a.Clock),
	}
	if a.TempDir != "" {
		env = append(env, "TMPDIR="+a.TempDir)
	}
	owner := ""
	if len(a.Pieces) > 0 {
		owner = a.Pieces[0].Host
	}
	env = append(env, inputHostVariable+"="+a.Spec.NameOf(owner))
	if a.Kind == job.Each {
		return append(env, "MR_DEPTH="+strconv.Itoa(len(a.Lineage)-1))
	}
	id := fmt.Sprintf("%s_%c_%06d", a.Spec.ID, a.Kind.String()[0], a.Number)
	env = append(env,
		"MR_PART="+strconv.Itoa(a.Part),
		"mapreduce_job_id=job_"+a.Spec.ID,
		"mapreduce_job_reduces="+strconv.Itoa(a.Spec.Parts),
		"mapreduce_task_id=task_"+id,
		"mapreduce_task_attempt_id=attempt_"+id+"_"+strconv.Itoa(a.Count),
		"mapreduce_task_partition="+strconv.Itoa(a.Number),
		"mapreduce_task_ismap="+strconv.FormatBool(a.Kind != job.Reduce))
	if len(a.Pieces) == 1 {
		piece := a.Pieces[0]
		name := strings.TrimPrefix(piece.Name, piece.Host+":")
		env = append(env,
			"mapreduce_map_input_file="+name, "map_input_file="+name,
			"mapreduce_map_input_start="+strconv.FormatInt(piece.From, 10),
			"mapreduce_map_input_length="+strconv.FormatInt(piece.To-piece.From, 10))
	}
	return env
}
