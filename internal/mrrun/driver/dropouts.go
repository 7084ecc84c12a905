package driver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/mrrun/job"
)

// Under --keep-going, a host that cannot map all of its own inputs drops out: the answer is then that of the other hosts.

// mayDrop reports whether the job can go on without the inputs of some hosts.
func (b *board) mayDrop() bool { return b.KeepGoing && b.Each == "" }

// dropOut takes all that comes of a host's inputs out of the job.
func (d *dispatcher) dropOut(name string, cause error) error {
	if slices.Contains(d.dropouts, name) {
		return nil
	}
	d.dropouts = append(d.dropouts, name)
	d.report.warn(cause)
	for _, w := range d.pinned[name] {
		d.withdraw(w)
		d.scheduler.Remove(&w.Entry)
		w.outcome, w.dropped = &outcome{Name: w.Name()}, true
	}
	if !d.reducing {
		return nil
	}
	for _, w := range d.order.all() { // the reducers, which may have had its lines
		if w.Running > 0 || w.outcome != nil {
			d.withdraw(w)
			w.outcome, d.works[&w.Entry] = nil, w
			if err := d.queue(w); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropLostOwners deals with the hosts that have been lost since they listed some new tasks.
func (d *dispatcher) dropLostOwners(tasks []job.Task) error {
	for _, task := range tasks {
		if !d.mayDrop() || task.Pieces[0].Host == "" {
			continue
		}
		if owner := task.Pieces[0].Host; d.scheduler.Named(owner).Lost() {
			if err := d.dropOut(owner, fmt.Errorf("%s is on a host that was lost", task.Pieces[0].Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// withdraw stops a task's attempts, and undoes its success.
func (d *dispatcher) withdraw(w *work) {
	for _, a := range d.running[w] {
		a.cancel(context.Canceled)
		d.scheduler.End(&w.Entry, a.try.Host)
	}
	delete(d.running, w)
	d.scheduler.Undo(&w.Entry)
	if w.outcome != nil {
		d.outputs.Discard(w.outcome.Extents)
	}
}

// lacksInputOf reports whether a task that is not finished has its input on a host.
func (b *board) lacksInputOf(h *job.Host) bool {
	return slices.ContainsFunc(b.pinned[h.Name], func(w *work) bool { return w.Pin == h && !w.Finished && !w.dropped })
}

// shortfall returns nil if the output is that of all tasks and hosts.
func (b *board) shortfall() error {
	if b.failures > 0 {
		return taskFailure{fmt.Errorf("%d of %d tasks failed", b.failures, b.scheduler.Tallies[job.Each].Total)}
	}
	var names []string
	for _, name := range b.plan.Hosts {
		if slices.Contains(b.dropouts, name) {
			names = append(names, hostName(name))
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("the answer leaves out %s", strings.Join(names, ", "))
}
