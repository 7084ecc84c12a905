package mrtail

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"mrtools/internal/launch"
	"mrtools/internal/memory"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
	"mrtools/mrtail/follow"
)

const (
	// largestParcel bounds what is fetched again after a connection breaks, and what each host needs of the disk.
	largestParcel = 32 * memory.MiB
	// longestWait is how long a poll under -f waits for a host, before it goes on with the others.
	longestWait = time.Second
	// longestAnswer is how long it may then take, before it counts as one that cannot be read.
	longestAnswer = time.Minute
	// longestPause is the most time between two tries of a host that fails.
	longestPause = 10 * time.Second
	// answeredPrecision is how often a commit is made only to note that the hosts still answer.
	answeredPrecision = 10 * time.Second
)

// fleet is the feed of --hosts and -m. It asks all hosts at once, and takes each parcel as it comes.
type fleet struct {
	Config
	dir        string   // for parcels
	spare      *os.File // for the next parcel, or nil
	batchLimit int64
	starter    *launch.Starter
	stop       context.CancelFunc

	hosts     []*host
	stored    map[sealed.Text]hostPlace // also of hosts that are not listed now
	lists     chan []launch.Host        // from the file of hosts, as it changes
	arrivals  chan *parcel
	waiting   []*parcel // those that no batch has had room for
	changed   bool
	committed time.Time // when it last reported a change
	clock     time.Time // see readSince
}

func (c Config) openFleet(s *state) (*fleet, error) {
	f := &fleet{Config: c, dir: s.dir, stored: map[sealed.Text]hostPlace{}, lists: make(chan []launch.Host), arrivals: make(chan *parcel)}
	f.Read.Numbered = c.numbersLines(s)
	f.Read.Resumes = c.State != ""
	f.Read.ListsAbsent = true
	f.Read.Limit = min(cmp.Or(c.Read.Limit, math.MaxInt64), largestParcel)
	f.batchLimit = cmp.Or(c.Read.Limit, math.MaxInt64)
	maps.Copy(f.stored, s.Hosts)
	here, err := s.wholePosition()
	if err != nil {
		return nil, err
	}
	local := f.stored[launch.Local]
	local.Place.Position = here
	f.stored[launch.Local] = local

	launcher := c.launcher()
	outputs, err := c.openOutputs()
	if err != nil {
		return nil, err
	}
	f.starter = &launch.Starter{Launcher: launcher, Tool: "mrtail", Silence: hostSilence, Inherited: outputs, Mrcat: true}
	listed, err := launcher.Hosts()
	if err == nil {
		err = f.relist(listed)
	}
	var ctx context.Context
	ctx, f.stop = context.WithCancel(context.Background())
	if c.Follow && err == nil {
		go launch.Watch(ctx, launcher, func(listed []launch.Host, err error) {
			if err != nil {
				c.Read.Warn(err)
				return
			}
			select {
			case f.lists <- listed:
			case <-ctx.Done():
			}
		})
	}
	return f, err
}

// openOutputs returns the files that this machine's worker must not read.
func (c Config) openOutputs() ([]*os.File, error) {
	switch {
	case len(c.Read.Outputs) == 0:
		return nil, nil
	case c.Append == "":
		return []*os.File{os.Stdout}, nil
	}
	file, err := os.Open(c.Append)
	return []*os.File{file}, store.Named(c.Append, err)
}

// Poll implements feed. Under -f it leaves a slow host to a later poll.
func (f *fleet) Poll(to follow.Sink) (caughtUp bool, err error) {
	select {
	case listed := <-f.lists:
		if err := f.relist(listed); err != nil {
			f.Read.Warn(err)
		}
	default:
	}
	var deadline <-chan time.Time
	if f.Follow {
		timer := time.NewTimer(longestWait)
		defer timer.Stop()
		deadline = timer.C
	}
	round := &round{fleet: f, to: to, room: f.batchLimit, awaited: map[*host]bool{}}
	for _, h := range f.hosts {
		round.ask(h)
	}
	for _, d := range slices.Clone(f.waiting) {
		if err := round.offer(d); err != nil {
			return false, err
		}
	}
	for d := round.next(deadline); d != nil; d = round.next(deadline) {
		f.waiting = append(f.waiting, d)
		if err := round.offer(d); err != nil {
			return false, err
		}
	}
	return f.conclude()
}

func (f *fleet) noteParcel(d *parcel) {
	h := d.host
	if h.failures > 0 && f.Follow {
		f.Read.Warn(h.describe(notice{Message: "is being read again"}))
	}
	for _, warning := range d.Warnings {
		f.Read.Warn(h.describe(warning))
	}
	if d.place != nil {
		h.Place, h.Missed = *d.place, time.Time{}
	}
	isWhole := d.CaughtUp && d.Faults == nil
	hasMoved := d.place != nil || isWhole != h.CaughtUp
	isAnswerWorthNoting := !f.Follow || time.Since(f.committed) > answeredPrecision
	f.changed = f.changed || hasMoved || isAnswerWorthNoting
	h.Answered, h.CaughtUp = time.Now().UTC(), isWhole
	h.faults = d.Faults
	h.absent = append(h.absent, d.Absent...)
	h.allStop = d.AllStop
	h.failures = 0
	h.isFresh, h.isBehind = d.CaughtUp, !d.CaughtUp
	if h.isFresh {
		h.readAt = h.askedAt
	}
}

func (f *fleet) noteFailure(d *parcel) {
	h := d.host
	h.faults = []notice{noticeOf("", d.err)}
	h.allStop = !d.isDown
	h.isFresh = false
	h.isBehind = false
	h.retryAt = time.Now().Add(min(longestPause, longestPause/64<<min(h.failures, 6)))
	h.failures++
	if !f.Follow {
		h.retryAt = forever
	}
	if h.Answered.IsZero() && h.Missed.IsZero() && !isLocal(h.name) {
		h.Missed, f.changed = h.askedAt.UTC(), true
	}
}

// conclude returns the result of a poll. The fleet has caught up once every host has since the last time.
func (f *fleet) conclude() (caughtUp bool, err error) {
	stopped := &follow.SourceError{All: len(f.hosts) > 0}
	for _, h := range f.hosts {
		// Its connection is alive, but its disk or its command may hang.
		if limit := max(longestWait, min(f.Patience, longestAnswer)); h.isSlow() && h.failures == 0 && time.Since(h.askedAt) > limit {
			h.faults = []notice{{Message: fmt.Sprintf("has not answered for %v", limit)}}
			h.isFresh = false
			h.failures = 1
		}
		stopped.Behind = stopped.Behind || !h.isFresh && h.failures == 0
		stopped.All = stopped.All && h.allStop
	}
	f.clock = time.Now()
	if !stopped.Behind {
		f.judgeAbsent()
	}
	for _, h := range f.hosts {
		for _, fault := range h.faults {
			stopped.Faults = append(stopped.Faults, h.describe(fault))
			stopped.Sources = append(stopped.Sources, cmp.Or(onHost(h.name, fault.About), h.name))
		}
		if !stopped.Behind && h.isFresh {
			h.isFresh = false
			if h.readAt.Before(f.clock) {
				f.clock = h.readAt
			}
		}
	}
	if stopped.Faults != nil {
		return false, stopped
	}
	return !stopped.Behind, nil
}

// hasMore reports whether the next poll would find lines at once.
func (f *fleet) hasMore() bool {
	return len(f.waiting) > 0 || slices.ContainsFunc(f.hosts, func(h *host) bool { return h.isBehind && !h.isSlow() })
}

// readSince returns a time before which no line is unread, if the last poll has caught up. A host's answer may be
// that to an earlier poll.
func (f *fleet) readSince() time.Time { return f.clock.UTC() }

// save keeps this machine's position where a run without workers has it.
func (f *fleet) save(p *place) (changed bool) {
	for _, h := range f.hosts {
		f.stored[sealed.Text(h.name)] = h.hostPlace
	}
	p.Hosts = maps.Clone(f.stored)
	local := p.Hosts[launch.Local]
	p.setPosition(local.Place.Position)
	local.Place.Position = follow.Position{}
	p.Hosts[launch.Local] = local
	if f.Map == "" {
		delete(p.Hosts, launch.Local)
	}
	changed, f.changed = f.changed, false
	if changed {
		f.committed = time.Now()
	}
	return changed
}

// Sync has nothing to do: a worker syncs what it has read before it sends the receipt.
func (f *fleet) Sync() error { return nil }

func (f *fleet) Close() {
	f.stop()
	f.starter.HangUp()
}
