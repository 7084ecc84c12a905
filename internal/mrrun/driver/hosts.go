package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"mrtools/internal/cli"
	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/launch"
	"mrtools/internal/mrrun/wire"
)

// host is one connection to a worker. One that is lost and comes back is a new host.
type host struct {
	*job.Host
	settled chan struct{} // closed once it has joined, or failed to
	mourned chan struct{} // closed once the loop has heard that it is lost
	link    *wire.Link    // nil until it has joined
	ready   wire.Ready
	idle    chan *wire.Stream
	status  atomic.Pointer[string] // the last that a task reported
}

func (h *host) String() string {
	if h.Name == launch.Local {
		return "this machine"
	}
	return h.Name
}

// gone reports whether the host's link has ended, which the loop may not have heard yet.
func (h *host) gone() bool { return h.link.Context().Err() != nil }

func (d *driver) addHost(where launch.Host) {
	h := &host{Host: d.scheduler.NewHost(where.Name), settled: make(chan struct{}), mourned: make(chan struct{})}
	d.hosts = append(d.hosts, h)
	go func() {
		process, err := d.launcher.Start(where)
		if err == nil {
			err = d.serve(h, where, process)
		}
		if d.launcher.Ending.Load() {
			return
		}
		if process != nil {
			if said := process.Abandon(); said != "" && !errors.As(err, new(*job.Fault)) {
				err = fmt.Errorf("%w (%s)", err, said)
			}
		}
		d.post(func() error { return d.lose(h, err) })
	}()
}

// serve brings a worker into the job, answers its requests, and returns why it has gone.
func (d *driver) serve(h *host, where launch.Host, process *launch.Process) error {
	silence := d.HostTimeout
	if where.Name == launch.Local { // a job that is suspended with Ctrl-Z can go on
		silence = 0
	}
	link := wire.Connect(process, true, silence)
	link.Remote.Store(where.Name != launch.Local)
	go link.Serve(wire.Handlers{
		wire.OpInput: wire.Handle(func(s *wire.Stream, r wire.Range) { send(s, d.plan.Read, r) }),
		wire.OpFile:  wire.Handle(func(s *wire.Stream, index int) { send(s, d.files.Read, index) }),
		wire.OpFetch: wire.Handle(d.relay),
	})
	slots, ready, err := d.setUp(link, h.Index, where, silence)
	if err != nil {
		link.Close(err)
		if errors.Is(err, wire.ErrBroken) {
			return context.Cause(link.Context())
		}
		return job.FaultOf(err).Err()
	}
	d.post(func() error {
		h.link, h.ready, h.idle = link, ready, make(chan *wire.Stream, slots)
		d.scheduler.Join(h.Host, slots)
		d.settle(h)
		return nil
	})
	<-link.Context().Done()
	return context.Cause(link.Context())
}

// send answers with a transfer of what read finds.
func send[Key any](s *wire.Stream, read func(Key, func(io.Reader) error) error, key Key) {
	if err := read(key, func(r io.Reader) error { s.Transfer(r); return nil }); err != nil {
		s.End(err)
	}
}

// relay fetches for a worker that cannot reach another.
func (d *driver) relay(s *wire.Stream, fetch wire.Fetch) {
	var link *wire.Link
	d.mu.Lock()
	if fetch.Host >= 0 && fetch.Host < len(d.hosts) {
		link = d.hosts[fetch.Host].link
	}
	d.mu.Unlock()
	defer s.Close()
	if link == nil {
		return
	}
	if from, err := wire.Call(s.Context(), link, wire.OpFetch, fetch); err == nil {
		s.Relay(from)
	}
}

func (d *driver) setUp(link *wire.Link, index int, where launch.Host, silence time.Duration) (slots int, ready wire.Ready, err error) {
	hello := wire.Hello{Silence: silence, WantsKey: d.Spec.Shuffles() && !d.Local()}
	greeting, err := wire.Ask[wire.Greeting](link.Context(), link, wire.OpHello, hello)
	if err != nil {
		return 0, ready, err
	}
	if greeting.Protocol != wire.Protocol || greeting.Version != cli.Version {
		return 0, ready, hint.Errorf("install the same release on both", "it has mrtools %s, and this machine %s", greeting.Version, cli.Version)
	}
	setup := wire.Setup{
		Spec: d.Spec, Host: where.Name, Index: index, Remote: link.Remote.Load(), Budget: d.Budget, TempDir: d.TempDir,
		Files: d.files.Files, Silence: d.HostTimeout, Resume: d.Resume, Leave: d.Leave,
	}
	slots = cmp.Or(where.Slots, d.Slots, where.CPUs, greeting.CPUs)
	if !setup.Remote {
		slots, setup.Descriptors = cmp.Or(where.Slots, d.LocalSlots), len(d.plan.Descriptors)
	}
	if setup.Threads = min(slots, greeting.CPUs); d.journal != nil {
		setup.Token = d.journal.token
	}
	if hello.WantsKey {
		authority, err := d.trust()
		if err == nil {
			err = authority.Certify(&setup, index, greeting.PublicKey)
		}
		if err != nil {
			return 0, ready, err
		}
	}
	ready, err = wire.Ask[wire.Ready](link.Context(), link, wire.OpSetup, setup)
	return slots, ready, err
}

// settle starts the job once all hosts have answered. Where it does not matter which host gets
// a task, it waits only a little for the slow ones.
func (d *driver) settle(h *host) {
	const grace = 2 * time.Second
	close(h.settled)
	if d.connecting() == 0 {
		d.gathered = true
	} else if !d.gathered && h.link != nil && !d.Even && !d.Resume && d.Leave == "" {
		time.AfterFunc(grace, func() { d.post(func() error { d.gathered = true; return nil }) })
	}
}

func (d *driver) connecting() (n int) {
	for _, h := range d.hosts {
		if h.link == nil && !h.Lost() {
			n++
		}
	}
	return n
}

func (d *driver) lose(h *host, cause error) error {
	close(h.mourned)
	stranded := d.scheduler.Lose(h.Host)
	news := fmt.Errorf("lost %v: %w", h, cause)
	if h.link == nil {
		news = fmt.Errorf("cannot use %v: %w", h, cause)
		d.settle(h)
	}
	if working, _ := d.scheduler.Working(); working+d.connecting() == 0 {
		if len(d.hosts) > 1 {
			news = fmt.Errorf("%w; no host is left", news)
		}
		return taskFailure{news}
	}
	if stranded != nil {
		return taskFailure{fmt.Errorf("%w; %w", news, stranded)}
	}
	d.report.warn(news)
	return nil
}

// hostNamed returns the newest connection to a host, or nil.
func (d *driver) hostNamed(name string) *host {
	for _, h := range slices.Backward(d.hosts) {
		if h.Name == name {
			return h
		}
	}
	return nil
}
