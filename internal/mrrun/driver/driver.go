// Package driver runs a job: it starts workers, hands them what the scheduler decides, and puts
// their results in order.
//
// One loop owns the state. Hosts, attempts, the input and the output each have goroutines of their
// own, which do the waiting and post what has happened to the loop.
package driver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mrtools/internal/codec"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/launch"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/progress"
)

// Config is a job, as the command line gives it.
type Config struct {
	Spec         job.Spec
	Inputs, With []string
	Files        []string
	HotFile      string
	Block        int64 // 0 for one split per file
	MayRunWhole  bool  // the job is an aggregation that nobody has asked to split

	Output, Leave string
	Codec         codec.Codec
	Finally       string // the -r of a task list
	Tag           bool

	Where             launch.Options
	Spark             string
	Slots, LocalSlots int // the defaults for other hosts (0 for their CPUs), and for this one
	Budget            int64
	TempDir           string

	Retries                   int
	RetryDelay, HostTimeout   time.Duration
	Even, KeepGoing, Failover bool

	Resume, DryRun, Progress bool
	JobLog                   string
}

// Local reports whether the job is bound to this machine.
func (c *Config) Local() bool { return c.Where.Launcher == "" && c.Spark == "" }

// writesParts reports whether each final task makes a part of its own.
func (c *Config) writesParts() bool { return c.Output != "" && c.Spec.Each == "" && c.Spec.Top == 0 }

type driver struct {
	Config
	plan     *plan.Plan
	files    *launch.Bundle
	launcher *launch.Starter
	trust    func() (*wire.Authority, error)
	journal  *journal // nil without -o
	outputs  *spool.File
	report   *report

	ctx      context.Context // ends with the job; its cause is the job's error
	stop     context.CancelCauseFunc
	events   chan func() error
	attempts sync.WaitGroup

	mu        sync.Mutex // held by the loop while it changes what follows
	scheduler job.Scheduler
	hosts     []*host
	gathered  bool // the hosts have been waited for
	works     map[*job.Entry]*work
	maps      [2][]*work
	parts     []*work
	order     *order
	headers   headers
	failures  int
}

var errDone = errors.New("the job has ended")

// Run runs a job to its end.
func Run(config Config) error {
	d := &driver{Config: config, trust: sync.OnceValues(wire.NewAuthority), events: make(chan func() error), works: map[*job.Entry]*work{}, order: newOrder()}
	hosts, err := d.prepare()
	switch {
	case err != nil:
		return err
	case d.DryRun:
		return d.printPlan(hosts)
	}
	d.ctx, d.stop = context.WithCancelCause(context.Background())
	defer d.stop(errDone)
	if err := d.openFiles(); err != nil {
		return err
	}
	if d.Spark != "" {
		err = d.produce(d.runOnSpark)
	} else {
		err = d.produce(func() error { return d.runOnHosts(hosts) })
	}
	return d.journal.close(errors.Join(err, d.report.close(err == nil, d.summary)))
}

// prepare checks all that can be checked before anything is started.
func (d *driver) prepare() (hosts []launch.Host, err error) {
	spec := &d.Spec
	spec.ID = fmt.Sprintf("%d_%04d", time.Now().Unix(), time.Now().Nanosecond()%10000)
	if d.writesParts() {
		spec.Codec = d.Codec
	}
	d.launcher = &launch.Starter{Launcher: launch.New(d.Where), Timeout: max(2*d.HostTimeout, 10*time.Second)}
	if d.Spark == "" {
		if hosts, err = d.launcher.Launcher.Hosts(); err != nil {
			return nil, err
		}
	}
	if d.files, err = launch.NewBundle(d.Files); err != nil {
		return nil, err
	}
	d.plan = &plan.Plan{Spec: spec, Block: d.Block, TempDir: d.TempDir}
	for _, host := range hosts {
		d.plan.Hosts = append(d.plan.Hosts, host.Name)
	}
	if err := d.addInputs(); err != nil {
		return nil, err
	}
	if d.MayRunWhole && spec.HidesSplits() && d.plan.Whole(d.Inputs) {
		spec.Parts = 0
	}
	d.scheduler.Policy = job.Policy{Retries: d.Retries, Even: d.Even, Shuffles: spec.Shuffles(), Leaves: d.Leave != ""}
	return hosts, nil
}

func (d *driver) openFiles() (err error) {
	d.outputs = spool.Temp(d.TempDir)
	if d.Output != "" {
		if d.journal, err = openJournal(d.Output, d.Resume); err != nil {
			return err
		}
	}
	if d.report, err = newReport(&d.Config, d.plan); err == nil && d.Progress {
		d.report.hideProgress = progress.Show(d.status)
	}
	return err
}

// post has the loop run event, whose error ends the job. After the job's end it does nothing.
func (d *driver) post(event func() error) {
	select {
	case d.events <- event:
	case <-d.ctx.Done():
	}
}

// runOnHosts runs all tasks, and returns once no worker is left.
func (d *driver) runOnHosts(hosts []launch.Host) error {
	d.launcher.Inherited = d.plan.Descriptors
	defer d.launcher.HangUp()
	d.mu.Lock()
	for _, host := range hosts {
		d.addHost(host)
	}
	d.mu.Unlock()
	feed := make(chan batch)
	go d.feed(feed)
	go d.watchHostsFile()

	attempts, endAttempts := context.WithCancel(d.ctx)
	err := d.loop(attempts, feed)
	endAttempts()
	d.attempts.Wait()
	if err != nil || d.failures > 0 {
		return err
	}
	return d.finishHosts()
}

func (d *driver) loop(attempts context.Context, feed <-chan batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.scheduler.Done() {
		for entry, on := d.scheduler.Next(); entry != nil; entry, on = d.scheduler.Next() {
			d.start(attempts, d.works[entry], d.hosts[on.Index])
		}
		wanted := feed
		if !d.gathered || d.scheduler.Queued >= d.backlog() {
			wanted = nil
		}
		var event func() error
		d.mu.Unlock()
		select {
		case event = <-d.events:
		case next := <-wanted:
			event = func() error { return d.admit(next) }
		case <-d.ctx.Done():
			event = func() error { return context.Cause(d.ctx) }
		}
		d.mu.Lock()
		if err := event(); err != nil {
			return err
		}
	}
	return nil
}

// backlog is how many tasks may wait before the input has to.
func (d *driver) backlog() int {
	_, slots := d.scheduler.Working()
	if d.Spec.Each != "" {
		return 1024 + slots
	}
	return max(slots, 1)
}
