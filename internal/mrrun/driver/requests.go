package driver

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/progress"
	"mrtools/internal/wire"
)

// inputHosts is the plan.Hosts of a job.
type inputHosts struct {
	*fleet
	dispatcher *dispatcher
}

func (h inputHosts) Note(news error) { h.report.warn(news) }

func (h inputHosts) Failed(name string, err error) error {
	if !h.dispatcher.mayDrop() {
		return err
	}
	h.post(func() error { return h.dispatcher.dropOut(name, err) })
	return nil
}

// List waits for the host to join.
func (f *fleet) List(name string, listing protocol.Listing) ([]job.Task, error) {
	f.mu.Lock()
	h := f.hosts[f.scheduler.Named(name).Index]
	f.mu.Unlock()
	select {
	case <-h.settled:
	case <-f.ctx.Done():
		return nil, context.Cause(f.ctx)
	}
	if h.link != nil {
		if tasks, err := wire.Ask[[]job.Task](f.ctx, h.link, protocol.OpList, listing); !errors.Is(err, wire.ErrBroken) {
			return tasks, err
		}
	}
	err := fmt.Errorf("%s:%s is on a host that cannot be used", name, listing.Glob)
	if !f.KeepGoing && f.Output == "" {
		return nil, hint.With(err, "with --keep-going, stdout gets the answer of the other hosts")
	}
	return nil, err
}

// publish puts the parts of --leave in their place, and has the hosts drop what they kept for --resume.
func (f *fleet) publish(parts []*work) error {
	if f.Leave == "" && !f.Resume {
		return nil
	}
	left := make([][]protocol.LeftPart, len(f.hosts))
	if f.Leave != "" {
		for _, w := range parts {
			left[w.Held.Host] = append(left[w.Held.Host], protocol.LeftPart{ID: w.Held.ID, Name: f.PartName(w.Number)})
			w.outcome.leftIn = f.hosts[w.Held.Host].ready.Leave
		}
		if err := f.tell(protocol.OpClear, left); err != nil {
			return err
		}
	}
	return f.tell(protocol.OpFinish, left)
}

// tell sends each host its parts. One that has none may fail.
func (f *fleet) tell(op wire.Op, left [][]protocol.LeftPart) error {
	var telling errgroup.Group
	for i, h := range f.hosts {
		if h.link != nil && !h.Lost() {
			telling.Go(func() error {
				if _, err := wire.Ask[bool](f.ctx, h.link, op, left[i]); err != nil && left[i] != nil {
					return taskFailure{fmt.Errorf("leaving parts on %v: %w", h, err)}
				}
				return nil
			})
		}
	}
	return telling.Wait()
}

func (f *fleet) status() (text string) {
	for _, h := range f.hosts {
		switch status := h.status.Load(); {
		case h.Lost():
			text += fmt.Sprintf("; %v: lost", h)
		case h.link == nil:
			text += fmt.Sprintf("; %v: connecting", h)
		case status != nil:
			text += fmt.Sprintf("; %v: %d running (%s)", h, h.Running, *status)
		default:
			text += fmt.Sprintf("; %v: %d running", h, h.Running)
		}
	}
	return text
}

func (f *fleet) summary() (lines []string) {
	for _, h := range f.hosts {
		if h.link != nil && !f.Local() {
			lines = append(lines, fmt.Sprintf("%v: %d tasks, %s to and from the driver", h, h.Finished, progress.Bytes(h.link.Traffic())))
		}
	}
	return lines
}
