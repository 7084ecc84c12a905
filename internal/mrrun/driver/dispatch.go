package driver

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/wire"
)

// dispatcher is the engine for this machine, ssh and Slurm: it hands the workers what the scheduler decides.
type dispatcher struct {
	*board
	fleet    *fleet
	running  map[*work][]*attempt // one attempt at each, or two that race
	attempts sync.WaitGroup
}

// slotFreed is why the loser of a race is stopped. Its slot may have a new task before it has heard of that.
type slotFreed struct {
	error
	at time.Time
}

// runOnHosts runs all tasks, and returns once no worker is left.
func runOnHosts(b *board) error {
	d := &dispatcher{board: b, running: map[*work][]*attempt{}}
	d.fleet = newFleet(b.run, &b.scheduler, d.hostLost)
	d.fleet.connect()
	defer d.fleet.HangUp()
	d.report.show(d.status)
	arrivals := make(chan func() error)
	go func() {
		if err := d.feed(arrivals); err != nil {
			d.stop(err)
		}
	}()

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

func (d *dispatcher) loop(attempts context.Context, arrivals <-chan func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.scheduler.Done() {
		full := d.order.full()
		if !full {
			if entry, on := d.next(); entry != nil {
				if err := d.start(attempts, d.works[entry], d.fleet.hosts[on.Index]); err != nil {
					return err
				}
				continue
			}
		}
		var later <-chan time.Time // to look again for slow tasks, or for room
		if d.Races || full {
			later = time.After(50 * time.Millisecond)
		}
		wanted := arrivals
		if !d.fleet.gathered || d.scheduler.Backlogged() {
			wanted = nil
		}
		event := func() error { return nil }
		d.mu.Unlock()
		select {
		case <-later:
		case event = <-d.events:
		case event = <-wanted:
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

// next picks a task that waits or, with none, one that is slow.
func (d *dispatcher) next() (*job.Entry, *job.Host) {
	entry, on := d.scheduler.Next()
	if entry != nil || !d.Races {
		return entry, on
	}
	var tries []job.Try
	for _, running := range d.running {
		tries = append(tries, running[0].try)
	}
	return d.scheduler.Race(tries, time.Now())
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
	a.try = job.Try{Entry: &w.Entry, Host: h.Host, Size: w.Size(), Began: a.began}
	a.crowded = h.Slots > 1
	ctx, a.cancel = context.WithCancelCause(ctx)
	if len(d.running[w]) > 0 {
		rival := d.running[w][0]
		a.won = rival.won
		d.report.note(fmt.Sprintf("%s is slow on %s, and is raced on %v", w.Name(), hostName(rival.outcome.Host), h))
	}
	d.running[w] = append(d.running[w], a)
	d.attempts.Add(1)
	go func() {
		defer a.cancel(nil)
		err := a.runOn(ctx, h, d.fleet.Ending)
		d.attempts.Done()
		if ctx.Err() != nil || d.fleet.Ending() {
			return
		} else if err != nil {
			d.stop(err)
			return
		}
		if a.hostLost { // the loop is to hear of the host first
			h.link.Close(wire.ErrBroken)
			select {
			case <-h.lossReported:
			case <-d.ctx.Done():
			}
		}
		d.post(func() error { return d.settle(w, h, a) })
	}()
	sibling, err := d.spawn(w.siblings, w)
	if err != nil {
		return err
	}
	return d.enter(sibling)
}

// end frees an attempt's slot, and reports whether it was still running. One that decides its task stops any rival.
func (d *dispatcher) end(w *work, a *attempt) (wasRunning bool) {
	if !slices.Contains(d.running[w], a) {
		return false
	}
	fault := a.outcome.Result.Fault
	d.running[w] = slices.DeleteFunc(d.running[w], func(other *attempt) bool {
		ends := other == a || fault == nil || fault.Final
		if ends {
			other.cancel(slotFreed{context.Canceled, time.Now()})
			d.scheduler.End(&w.Entry, other.try.Host)
		}
		return ends
	})
	if w.Running == 0 {
		delete(d.running, w)
	}
	return true
}

// hostLost decides what follows from the loss of a host. stranded is not nil if a task waits for its input.
func (d *dispatcher) hostLost(h *host, news, stranded error) error {
	switch {
	case d.mayDrop() && d.lacksInputOf(h.Host):
		return d.dropOut(h.Name, news)
	case stranded != nil:
		return taskFailure{fmt.Errorf("%w; %w", news, stranded)}
	}
	d.report.warn(news)
	return nil
}

// mostRotations is how often a task's log may be truncated under it before that counts as its failure.
const mostRotations = 3

// settle decides what follows from an attempt's end.
func (d *dispatcher) settle(w *work, h *host, a *attempt) error {
	o, fault := a.outcome, a.outcome.Result.Fault
	switch {
	case !d.end(w, a) || w.Running > 0: // its rival decides
		return nil
	case fault == nil && (!h.Lost() || !o.Held):
		a.try.Succeeded(time.Now())
		return d.accept(w, h.Host, o)
	case w.Pin != nil && h.Lost() && d.mayDrop():
		return d.dropOut(h.Name, fmt.Errorf("lost %v", h))
	case fault == nil, a.hostLost && (w.Kind != job.Each || d.Failover || a.unsent):
		return d.queue(w)
	case fault.Lost != nil && (fault.Lost.Direct || d.fleet.hosts[fault.Lost.Host].link.Ended() || d.scheduler.Forget(fault.Lost.ID)):
		return d.queue(w)
	case fault.Starved && a.crowded && w.Kind != job.Each: // fewer tasks at a time need fewer descriptors
		h.Slots = max(1, h.Slots-1)
		return d.queue(w)
	case fault.Rotated && w.Attempts <= d.Retries+mostRotations:
		return d.queue(w)
	case a.hostLost || fault.Lost != nil || fault.Final || !d.scheduler.Fail(&w.Entry, h.Host):
		if w.Pin != nil && d.mayDrop() {
			return d.dropOut(h.Name, d.report.failure(&w.Entry, h.String(), fault, o.lastWords))
		}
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
