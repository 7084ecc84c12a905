// Package driver runs a job. The feeder makes tasks of the input, the board keeps their states, an engine
// has them attempted, and the output joins what they wrote.
//
// One loop owns the board and the fleet. Hosts, attempts, the feeder and the output each have goroutines of their
// own, which do the waiting and post what has happened to the loop.
package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/delegate"
	"mrtools/internal/launch"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/spool"
	"mrtools/internal/store"
)

// run is what the parts of the driver share.
type run struct {
	*job.Job
	launcher launch.Launcher
	listed   []launch.Host
	plan     *plan.Plan
	files    *launch.Bundle
	journal  *journal    // if -o is on a disk
	objects  *store.Dir  // if it is in an object store
	outputs  *spool.File // where the tasks' output waits, unless it makes parts
	report   *report
	clock    time.Time // what now() is in every task

	ctx    context.Context // ends with the job; its cause is the job's error
	stop   context.CancelCauseFunc
	events chan func() error
	mu     sync.Mutex // held while the board or the fleet changes
}

var errDone = errors.New("the job has ended")

// Run runs a job to its end.
func Run(options job.Options) error {
	j, err := job.Compile(options, findFacts(&options))
	if err != nil {
		return err
	}
	r := &run{Job: j, clock: batch.Now(), outputs: spool.Temp(j.TempDir), events: make(chan func() error)}
	r.Spec.Clock = r.clock.Format(time.RFC3339Nano)
	r.Spec.Home, _ = os.Hostname() // only host() needs it
	r.Spec.ID = fmt.Sprintf("%d_%04d", time.Now().Unix(), time.Now().Nanosecond()%10000)
	if err := r.prepare(); err != nil {
		return err
	}
	if r.DryRun {
		return printPlan(r)
	}
	r.ctx, r.stop = context.WithCancelCause(context.Background())
	defer r.stop(errDone)
	r.report = newReport(r.Job, r.plan)
	b := newBoard(r)
	err = r.open()
	if r.objects != nil {
		defer r.objects.Abort()
	}
	switch {
	case err != nil:
	case r.Whole:
		err = runWhole(b)
	case r.Spark != "":
		err = b.produce(runOnSpark)
	default:
		err = b.produce(runOnHosts)
	}
	return r.journal.close(errors.Join(err, r.report.close(err == nil, b.scheduler.Tallies)))
}

// prepare checks all that can be checked before anything is started.
func (r *run) prepare() (err error) {
	r.launcher = launch.New(launch.Options(r.Where))
	if r.Spark == "" {
		if r.listed, err = r.launcher.Hosts(); err != nil {
			return err
		}
	}
	if r.files, err = launch.NewBundle(r.Files); err != nil {
		return err
	}
	r.plan = &plan.Plan{Spec: &r.Spec, TempDir: r.TempDir}
	for _, host := range r.listed {
		r.plan.Hosts = append(r.plan.Hosts, host.Name)
	}
	return r.addInputs()
}

func (r *run) open() (err error) {
	if delegate.IsURL(r.Output) {
		r.objects, err = store.CreateDir(r.Output)
	} else if r.Output != "" {
		r.journal, err = openJournal(r.Output, r.Resume)
	}
	if err != nil {
		return err
	}
	return r.report.open()
}

// partPath is where a part waits that has come to the driver: that of an attempt, or with joinedID the only one.
func (r *run) partPath(id uint64) string {
	if r.objects != nil {
		return r.objects.Path(partFile(id))
	}
	return r.journal.partPath(id)
}

// post has the loop run event, whose error ends the job. After the job's end it does nothing.
func (r *run) post(event func() error) {
	select {
	case r.events <- event:
	case <-r.ctx.Done():
	}
}
