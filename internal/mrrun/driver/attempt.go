package driver

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/pipe"
	"mrtools/internal/shell"
	"mrtools/internal/store"
	"mrtools/internal/wire"
)

// attempt is the driver's side of one try at a task.
type attempt struct {
	job.Attempt
	run     *run
	outcome *outcome
	began   time.Time
	ended   time.Time // if that was before the driver heard of it

	// On a worker:
	try      job.Try
	cancel   context.CancelCauseFunc
	won      *atomic.Bool // by this attempt, or by one that races it
	crowded  bool         // its host had several slots
	hostLost bool
	unsent   bool // the host was gone before it got the attempt
}

func newAttempt(r *run, order job.Attempt, host string) *attempt {
	order.Clock = r.clock
	o := &outcome{Name: order.Name(), Line: order.Line, Host: host, ID: order.ID, Held: r.Policy.Holds(order.Kind)}
	return &attempt{Attempt: order, run: r, outcome: o, began: time.Now(), won: new(atomic.Bool)}
}

// runOn has a worker make the attempt. It returns an error only for a fault of the driver's own.
func (a *attempt) runOn(ctx context.Context, h *host, ending func() bool) error {
	r, o := a.run, a.outcome
	if r.WritesParts && !o.Held && r.objects != nil {
		o.object = r.objects.FreshName(r.PartName(a.Number))
		a.File = r.objects.URL(o.object)
	} else if r.WritesParts && !o.Held && !h.link.Remote.Load() {
		a.File = r.partPath(a.ID)
	}
	stderr, spawned := r.report.messages.NewStream(), r.outputs.NewStream()
	defer stderr.Discard()
	lastWords := &shell.Tail{Most: job.MostWords}
	err := a.receive(func(out io.Writer) (err error) {
		if a.unsent = h.link.Ended(); a.unsent {
			return wire.ErrBroken
		}
		o.Result, err = h.attempt(ctx, &a.Attempt, out, io.MultiWriter(stderr, lastWords), pipe.Tap(h.setStatus), spawned)
		return err
	})
	wasStopped := err != nil && (ctx.Err() != nil || ending())
	if err == nil && o.Result.Fault == nil {
		wasStopped = !a.claimWin()
	}
	switch {
	case wasStopped:
		o.Result.Fault = &job.Fault{Message: "it was stopped", Status: job.StatusStopped}
	case errors.Is(err, wire.ErrBroken):
		o.Result.Fault = &job.Fault{Message: "the host was lost", Status: job.StatusLost, Hint: "if it is safe to run such a task twice, use --failover"}
		a.hostLost = true
	case err != nil:
		return err
	}
	if freed, ok := errors.AsType[slotFreed](context.Cause(ctx)); ok {
		a.ended = freed.at
	}
	if err := r.report.log(a); err != nil {
		return err
	}
	if o.Result.Fault != nil {
		spawned.Discard()
		o.lastWords = lastLines(lastWords.Bytes())
		return nil // the task's fault is not the driver's
	}
	o.Spawned = spawned.Extents
	if len(stderr.Extents) > 0 {
		r.report.pass(stderr.Reader())
	}
	return r.journal.add(o)
}

// claimWin reports false if an attempt that races this one has succeeded first.
func (a *attempt) claimWin() bool { return !a.won.Swap(true) }

// attempt uses a stream that an earlier one has left, if there is one: gob need not describe its types again.
// It passes on each of the worker's channels.
func (h *host) attempt(ctx context.Context, order *job.Attempt, channels ...io.Writer) (result job.Result, err error) {
	var s *wire.Stream
	select {
	case s = <-h.idle:
		err = wire.Send(s, order)
	default:
		if s, err = wire.Call(h.link.Context(), h.link, protocol.OpAttempt, order); err != nil {
			return result, err
		}
	}
	unwatch := context.AfterFunc(ctx, s.Close)
	if err == nil {
		err = s.Drain(channels...)
	}
	if err == nil {
		result, err = wire.Receive[job.Result](s)
	}
	if unwatch() && err == nil {
		select {
		case h.idle <- s:
			return result, nil
		default:
		}
	}
	s.Close()
	return result, err
}

// receive has write put the output where it waits for the job's end, or for its turn. write sets the result.
// The output of a failed attempt is dropped.
func (a *attempt) receive(write func(io.Writer) error) error {
	r, o := a.run, a.outcome
	if r.WritesParts && !o.Held && a.File == "" {
		path := r.partPath(a.ID)
		err := store.WritePart(path, write)
		if o.Result.Fault != nil {
			_ = os.Remove(path) // or else it goes with its directory
		}
		return err
	}
	out := r.outputs.NewStream()
	err := write(out)
	if err != nil || o.Result.Fault != nil {
		out.Discard()
	}
	o.Extents = out.Extents
	return err
}

// lastLines sets off the end of a command's stderr from the message that it follows.
func lastLines(stderr []byte) string {
	const mostLines, margin = 10, "\n  | "
	text := strings.TrimRight(string(stderr), "\n")
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return margin + strings.Join(lines[max(0, len(lines)-mostLines):], margin)
}

func (h *host) setStatus(status []byte) {
	h.status.Store(new(string(status)))
}
