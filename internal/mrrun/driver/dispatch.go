package driver

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/wire"
)

// dispatcher is the engine for this machine, ssh and Slurm: it hands the workers what the scheduler decides.
type dispatcher struct {
	*board
	fleet    *fleet
	attempts sync.WaitGroup
}

// runOnHosts runs all tasks, and returns once no worker is left.
func runOnHosts(b *board) error {
	d := &dispatcher{board: b, fleet: connect(b.run, &b.scheduler)}
	defer d.fleet.hangUp()
	d.report.show(d.status)
	arrivals := make(chan batch)
	go feeder{d.run, d.fleet.list, arrivals}.feed()

	attempts, endAttempts := context.WithCancel(d.ctx)
	err := d.loop(attempts, arrivals)
	endAttempts()
	d.attempts.Wait()
	if err != nil || d.failures > 0 {
		return err
	}
	d.report.hosts = d.fleet.summary()
	return d.fleet.publish(d.parts)
}

func (d *dispatcher) loop(attempts context.Context, arrivals <-chan batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.scheduler.Done() {
		room := d.order.full()
		if room == nil {
			if entry, on := d.scheduler.Next(); entry != nil {
				if err := d.start(attempts, d.works[entry], d.fleet.hosts[on.Index]); err != nil {
					return err
				}
				continue
			}
		}
		wanted := arrivals
		if !d.fleet.gathered || d.scheduler.Backlogged() {
			wanted = nil
		}
		event := func() error { return nil }
		d.mu.Unlock()
		select {
		case <-room:
		case event = <-d.events:
		case next := <-wanted:
			event = func() error { return d.admit(next.tasks, next.last) }
		case <-d.ctx.Done():
			event = func() error { return context.Cause(d.ctx) }
		}
		d.mu.Lock()
		if err := cmp.Or(event(), d.verdict()); err != nil {
			return err
		}
	}
	return nil
}

// start makes an attempt at a task, on a host to which the scheduler has given it.
func (d *dispatcher) start(ctx context.Context, w *work, h *host) error {
	a := newAttempt(d.run, job.Attempt{Task: w.Task, ID: rand.Uint64(), Count: w.Attempts - 1, Share: d.scheduler.Share(&w.Entry, h.Host)}, h.Name)
	if w.Kind == job.Reduce {
		a.Shuffled, a.Sources = d.sources()
		for _, peer := range d.fleet.hosts {
			a.Peers = append(a.Peers, peer.ready.Address)
		}
	}
	crowded := h.Slots > 1
	d.attempts.Add(1)
	go func() {
		err := a.runOn(ctx, h, d.fleet.ending)
		d.attempts.Done()
		if ctx.Err() != nil || d.fleet.ending() {
			return
		} else if err != nil {
			d.post(func() error { return err })
			return
		}
		if a.hostLost { // the loop is to hear of the host first
			h.link.Close(wire.ErrBroken)
			select {
			case <-h.lossReported:
			case <-d.ctx.Done():
			}
		}
		d.post(func() error { return d.settle(w, h, a, crowded) })
	}()
	sibling, err := d.spawn(w.siblings, w)
	if err != nil {
		return err
	}
	return d.enter(sibling)
}

// settle decides what follows from an attempt's end.
func (d *dispatcher) settle(w *work, h *host, a *attempt, crowded bool) error {
	d.scheduler.End(&w.Entry, h.Host)
	o, fault := a.outcome, a.outcome.Result.Fault
	switch {
	case fault == nil && (!h.Lost() || !o.Held):
		return d.accept(w, h.Host, o)
	case fault == nil, a.hostLost && (w.Kind != job.Each || d.Failover || a.unsent):
		return d.queue(w)
	case fault.Lost != nil && (fault.Lost.Direct || d.fleet.hosts[fault.Lost.Host].gone() || d.scheduler.Forget(fault.Lost.ID)):
		return d.queue(w)
	case fault.Starved && crowded && w.Kind != job.Each: // fewer tasks at a time need fewer descriptors
		h.Slots = max(1, h.Slots-1)
		return d.queue(w)
	case a.hostLost || fault.Lost != nil || fault.Final || !d.scheduler.Fail(&w.Entry, h.Host):
		return d.giveUp(w, h.String(), o)
	}
	d.report.note(fmt.Sprintf("%s failed on %v, and will be tried again: %s", w.Name(), h, fault.Message))
	time.AfterFunc(d.RetryDelay, func() { d.post(func() error { return d.queue(w) }) })
	return nil
}

func (d *dispatcher) status() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return "mrrun: " + d.report.progress(d.scheduler.Tallies, d.failures) + d.fleet.status()
}
