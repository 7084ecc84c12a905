package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/launch"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/wire"
)

// fleet is the workers of a job: it brings them in, serves them, and tells the scheduler who comes and goes.
type fleet struct {
	*run
	*launch.Starter
	scheduler *job.Scheduler
	trust     func() (*protocol.Authority, error)
	onLoss    func(h *host, news, stranded error) error
	hosts     []*host
	gathered  bool // they have been waited for
}

// host is one connection to a worker. One that is lost and comes back is a new host.
type host struct {
	*job.Host
	settled      chan struct{} // closed once it has joined, or failed to
	lossReported chan struct{} // closed once the loop has heard that it is lost
	link         *wire.Link    // nil until it has joined
	ready        protocol.Ready
	idle         chan *wire.Stream
	status       atomic.Pointer[string] // the last that a task reported
}

func (h *host) String() string { return hostName(h.Name) }

func hostName(name string) string {
	if name == launch.Local {
		return "this machine"
	}
	return name
}

func newFleet(r *run, scheduler *job.Scheduler, onLoss func(h *host, news, stranded error) error) *fleet {
	f := &fleet{run: r, scheduler: scheduler, onLoss: onLoss, trust: sync.OnceValues(protocol.NewAuthority)}
	f.Starter = &launch.Starter{Launcher: r.launcher, Tool: "mrrun", Silence: r.HostTimeout, Inherited: r.plan.Descriptors, Mrcat: !r.Local() && r.needsMrcat()}
	return f
}

// connect starts to bring the listed hosts in.
func (f *fleet) connect() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.relist(f.listed)
	f.surviveSuspension()
	go launch.Watch(f.ctx, f.launcher, func(listed []launch.Host, err error) {
		if err != nil {
			f.report.warn(err)
		} else {
			f.post(func() error { f.relist(listed); return nil })
		}
	})
}

// relist has the listed hosts join, and the others retire.
func (f *fleet) relist(listed []launch.Host) {
	for _, h := range f.hosts {
		if h.link != nil && !h.Lost() {
			f.scheduler.Retire(h.Host)
		}
	}
	for _, where := range listed {
		if h := f.scheduler.Named(where.Name); h == nil || h.Lost() {
			f.add(where)
		} else if f.hosts[h.Index].link != nil {
			f.scheduler.Join(h, cmp.Or(where.Slots, h.Slots))
		}
	}
}

func (f *fleet) add(where launch.Host) {
	h := &host{Host: f.scheduler.NewHost(where.Name), settled: make(chan struct{}), lossReported: make(chan struct{})}
	f.hosts = append(f.hosts, h)
	go func() {
		process, err := f.Start(where)
		if err == nil {
			err = f.serve(h, where, process)
		}
		if f.Ending() {
			return
		}
		if process != nil {
			if stderr := process.Abandon(); stderr != "" && !errors.As(err, new(*job.Fault)) {
				err = fmt.Errorf("%w (%s)", err, stderr)
			}
		}
		f.post(func() error { return f.lose(h, err) })
	}()
}

// serve brings a worker into the job, answers its requests, and returns why it has gone.
func (f *fleet) serve(h *host, where launch.Host, process *launch.Process) error {
	silence := f.HostTimeout
	if where.Name == launch.Local { // a job that is suspended with Ctrl-Z can go on
		silence = 0
	}
	link := wire.Connect(process, true, silence)
	link.Remote.Store(where.Name != launch.Local)
	go link.Serve(wire.Handlers{
		protocol.OpInput: wire.Supply(f.plan.Copy),
		protocol.OpFile:  wire.Supply(f.files.Copy),
		protocol.OpTool:  wire.Supply(launch.CopyTool),
		protocol.OpFetch: wire.Handle(f.relay),
	})
	if err := f.setUp(h, link, where, silence); err != nil {
		link.Close(err)
		if !errors.Is(err, wire.ErrBroken) {
			return job.FaultOf(err).Err()
		}
	}
	<-link.Context().Done()
	return context.Cause(link.Context())
}

// relay fetches for a worker that cannot reach another.
func (f *fleet) relay(s *wire.Stream, fetch protocol.Fetch) {
	var link *wire.Link
	f.mu.Lock()
	if fetch.Host >= 0 && fetch.Host < len(f.hosts) {
		link = f.hosts[fetch.Host].link
	}
	f.mu.Unlock()
	defer s.Close()
	if link == nil {
		return
	}
	if from, err := wire.Call(s.Context(), link, protocol.OpFetch, fetch); err == nil {
		s.Relay(from)
	}
}

// setUp tells a worker about the job, and has it join.
func (f *fleet) setUp(h *host, link *wire.Link, where launch.Host, silence time.Duration) error {
	hello := protocol.Hello{Silence: silence, WantsKey: f.Spec.Shuffles() && !f.Local()}
	greeting, err := wire.Ask[protocol.Greeting](link.Context(), link, protocol.OpHello, hello)
	if err != nil {
		return err
	}
	if greeting.Protocol != protocol.Version || greeting.Version != f.Version {
		return hint.Errorf("install the same release on both", "it has mrtools %s, and this machine %s", greeting.Version, f.Version)
	}
	setup := protocol.Setup{
		Spec: f.Spec, Host: where.Name, Index: h.Index, Remote: link.Remote.Load(), Budget: f.Budget, TempDir: f.TempDir,
		Files: f.files.Files, Silence: f.HostTimeout, Resume: f.Resume, Leave: f.Leave,
	}
	slots := cmp.Or(where.Slots, f.Slots, where.CPUs, greeting.CPUs)
	if !setup.Remote {
		slots, setup.Descriptors = cmp.Or(where.Slots, f.LocalSlots), len(f.plan.Descriptors)
	}
	setup.Threads = min(slots, greeting.CPUs)
	if f.journal != nil {
		setup.Token = f.journal.token
	}
	if hello.WantsKey {
		authority, err := f.trust()
		if err == nil {
			err = authority.Certify(&setup, h.Index, greeting.PublicKey)
		}
		if err != nil {
			return err
		}
	}
	ready, err := wire.Ask[protocol.Ready](link.Context(), link, protocol.OpSetup, setup)
	if err != nil {
		return err
	}
	f.post(func() error {
		h.link = link
		h.ready = ready
		h.Kept = ready.Held
		h.idle = make(chan *wire.Stream, slots)
		f.scheduler.Join(h.Host, slots)
		f.settle(h)
		return nil
	})
	return nil
}

// settle starts the job once all hosts have answered. Where it does not matter which host gets
// a task, it waits only a little for the slow ones.
func (f *fleet) settle(h *host) {
	const grace = 2 * time.Second
	close(h.settled)
	if f.connecting() == 0 {
		f.gathered = true
	} else if !f.gathered && h.link != nil && !f.Policy.Even && !f.Resume && f.Leave == "" {
		time.AfterFunc(grace, func() { f.post(func() error { f.gathered = true; return nil }) })
	}
}

func (f *fleet) connecting() (n int) {
	for _, h := range f.hosts {
		if h.link == nil && !h.Lost() {
			n++
		}
	}
	return n
}

func (f *fleet) lose(h *host, cause error) error {
	close(h.lossReported)
	stranded := f.scheduler.Lose(h.Host)
	news := fmt.Errorf("lost %v: %w", h, cause)
	if h.link == nil {
		news = fmt.Errorf("cannot use %v: %w", h, cause)
		f.settle(h)
	}
	if working, _ := f.scheduler.Working(); working+f.connecting() == 0 {
		if len(f.hosts) > 1 {
			news = fmt.Errorf("%w; no host is left", news)
		}
		return taskFailure{news}
	}
	return f.onLoss(h, news, stranded)
}
