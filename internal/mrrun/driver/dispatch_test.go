package driver

import (
	"cmp"
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/wire"
)

// trial is a dispatcher with two hosts, on the first of which one attempt at its only task is running.
type trial struct {
	*dispatcher
	work    *work
	host    *host
	attempt *attempt
}

func newTrial(t *testing.T, j job.Job, kind job.Kind) *trial {
	t.Helper()
	r := &run{Job: &j, plan: new(plan.Plan), events: make(chan func() error, 1), ctx: t.Context()}
	r.report = newReport(r.Job, r.plan)
	b := newBoard(r)
	d := &dispatcher{board: b, fleet: &fleet{run: r}, running: map[*work][]*attempt{}}
	for _, name := range []string{"a", "b"} {
		conn, _ := net.Pipe()
		h := &host{Host: b.scheduler.NewHost(name), link: wire.Connect(conn, true, 0)}
		t.Cleanup(func() { h.link.Close(nil) })
		b.scheduler.Join(h.Host, 2)
		d.fleet.hosts = append(d.fleet.hosts, h)
	}
	if err := b.admit([]job.Task{{Kind: kind, Lineage: []int{1}}}, false); err != nil {
		t.Fatal(err)
	}
	entry, on := b.scheduler.Next()
	tr := &trial{dispatcher: d, work: b.works[entry], host: d.fleet.hosts[on.Index]}
	tr.attempt = tr.begin(on)
	return tr
}

func (tr *trial) begin(on *job.Host) *attempt {
	a := newAttempt(tr.run, job.Attempt{Task: tr.work.Task}, on.Name)
	a.try, a.crowded = job.Try{Entry: &tr.work.Entry, Host: on, Began: a.began}, true
	_, a.cancel = context.WithCancelCause(tr.ctx)
	tr.running[tr.work] = append(tr.running[tr.work], a)
	return a
}

func (tr *trial) loseHost() {
	_ = tr.scheduler.Lose(tr.host.Host) // nothing is bound to it
	tr.attempt.hostLost = true
}

// verdictOn settles the attempt, and says what has become of its task.
func (tr *trial) verdictOn(fault *job.Fault) string {
	tr.attempt.outcome.Result.Fault = fault
	if err := cmp.Or(tr.settle(tr.work, tr.host, tr.attempt), tr.verdict()); errors.As(err, new(taskFailure)) {
		return "fails the job"
	} else if err != nil {
		return "fails the job, and no task is to blame"
	}
	switch entry, _ := tr.scheduler.Next(); {
	case entry != nil:
		return "runs again"
	case tr.work.outcome != nil && fault == nil:
		return "is done"
	case tr.work.outcome != nil:
		return "is given up"
	case tr.work.Running > 0:
		return "is left to its rival"
	}
	select {
	case retry := <-tr.events:
		if err := retry(); err == nil {
			if _, on := tr.scheduler.Next(); on != nil {
				return "is retried on " + on.Name
			}
		}
	case <-time.After(10 * time.Second):
	}
	return "is forgotten"
}

func TestSettle(t *testing.T) {
	retrying := job.Job{Policy: job.Policy{Retries: 1}}
	shuffling := job.Job{Policy: job.Policy{Shuffles: true}, Spec: job.Spec{Parts: 1}}
	unfetched := func(direct bool) *job.Fault {
		return &job.Fault{Lost: &job.Lost{Held: job.Held{Host: 1}, Direct: direct}}
	}
	race := func(tr *trial) {
		tr.work.Running++
		tr.begin(tr.fleet.hosts[1].Host)
	}
	for name, row := range map[string]struct {
		job    job.Job
		kind   job.Kind
		before func(*trial)
		fault  *job.Fault
		want   string
	}{
		"success":                     {want: "is done"},
		"success on a host now lost":  {before: (*trial).loseHost, want: "is done"},
		"map output lost with it":     {job: shuffling, before: (*trial).loseHost, want: "runs again"},
		"failure":                     {fault: &job.Fault{}, want: "fails the job"},
		"failure with a retry":        {job: retrying, fault: &job.Fault{}, want: "is retried on b"},
		"failure of the last retry":   {job: retrying, before: func(tr *trial) { tr.scheduler.Fail(&tr.work.Entry, tr.host.Host) }, fault: &job.Fault{}, want: "fails the job"},
		"bad input":                   {job: retrying, fault: &job.Fault{Final: true}, want: "fails the job"},
		"a lost host":                 {before: (*trial).loseHost, fault: &job.Fault{}, want: "runs again"},
		"a listed task on it":         {job: retrying, kind: job.Each, before: (*trial).loseHost, fault: &job.Fault{}, want: "fails the job"},
		"the same under --failover":   {job: job.Job{Options: job.Options{Failover: true}}, kind: job.Each, before: (*trial).loseHost, fault: &job.Fault{}, want: "runs again"},
		"the same, never sent":        {kind: job.Each, before: func(tr *trial) { tr.loseHost(); tr.attempt.unsent = true }, fault: &job.Fault{}, want: "runs again"},
		"--keep-going":                {job: job.Job{Options: job.Options{KeepGoing: true}}, kind: job.Each, fault: &job.Fault{}, want: "is given up"},
		"a peer out of reach":         {fault: unfetched(true), want: "runs again"},
		"output that has gone":        {fault: unfetched(false), want: "runs again"},
		"no descriptors":              {fault: &job.Fault{Starved: true}, want: "runs again"},
		"no descriptors, on its own":  {before: func(tr *trial) { tr.attempt.crowded = false }, fault: &job.Fault{Starved: true}, want: "fails the job, and no task is to blame"},
		"the winner of a race":        {before: race, want: "is done"},
		"a failure in a race":         {before: race, fault: &job.Fault{}, want: "is left to its rival"},
		"bad input ends the race too": {before: race, fault: &job.Fault{Final: true}, want: "fails the job"},
	} {
		tr := newTrial(t, row.job, row.kind)
		if row.before != nil {
			row.before(tr)
		}
		if got := tr.verdictOn(row.fault); got != row.want {
			t.Errorf("%s: the task %s; want: %s", name, got, row.want)
		}
	}
}
