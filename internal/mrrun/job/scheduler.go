package job

import (
	"fmt"
	"slices"

	"mrtools/internal/store"
)

// Host is a place where tasks run.
type Host struct {
	Index             int
	Name              string
	Slots             int
	Running, Finished int
	Kept              []uint64 // attempts of an earlier run whose output is still there

	state hostState
	queue queue // what only this host may take
	paces [Kinds]pace
}

type hostState uint8

const (
	absent   hostState = iota
	working            // takes tasks
	retiring           // takes only those whose input it has
	lost
)

// Lost reports whether the host, and all that it held, is gone.
func (h *Host) Lost() bool { return h.state == lost }

// Entry is a task and its progress. It is in one place at a time: a queue, a running attempt or
// two that race, the driver's hands between attempts, or finished.
type Entry struct {
	Task
	Pin      *Host // the host that has the input, if only one has
	Attempts int
	Running  int
	Finished bool
	Held     Held          // where the output is, if it stays on a host
	Made     *store.Summer // of the output that was last accepted, in this run or an earlier one

	holder   *Host
	failedOn []*Host
	losses   int
}

// Policy is the user's say in scheduling.
type Policy struct {
	Retries  int
	Even     bool // deal tasks to the hosts in turn
	Shuffles bool // map output stays on its host
	Leaves   bool // so does the job's output
}

// Tally counts the tasks of one kind.
type Tally struct{ Finished, Total int }

// Scheduler is the state machine of a job. It is not safe for concurrent use.
type Scheduler struct {
	Policy
	Tallies [Kinds]Tally

	queued  int
	hosts   []*Host
	working []*Host
	shared  queue
	held    map[uint64]*Entry
	closed  bool
}

// NewHost returns a host that has yet to join.
func (s *Scheduler) NewHost(name string) *Host {
	s.hosts = append(s.hosts, &Host{Index: len(s.hosts), Name: name})
	return s.hosts[len(s.hosts)-1]
}

// Named returns the newest host of a name, or nil.
func (s *Scheduler) Named(name string) *Host {
	for _, h := range slices.Backward(s.hosts) {
		if h.Name == name {
			return h
		}
	}
	return nil
}

// Join lets a host take tasks.
func (s *Scheduler) Join(h *Host, slots int) {
	h.Slots = slots
	s.change(h, working)
}

// Retire lets a host finish its tasks and serve what it holds, but gives it no others.
func (s *Scheduler) Retire(h *Host) { s.change(h, retiring) }

// Lose queues again all whose output a host held. Its running attempts end one by one, as ever.
// The error says that a task cannot run anywhere else.
func (s *Scheduler) Lose(h *Host) error {
	s.change(h, lost)
	for _, e := range s.held {
		if e.holder == h {
			s.reopen(e)
		}
	}
	if len(h.queue) > 0 {
		return h.queue[0].stranded()
	}
	return nil
}

func (e *Entry) stranded() error {
	return fmt.Errorf("%s needs %s, which is on that host alone", e.Name(), e.Pieces[0].Name)
}

func (s *Scheduler) change(h *Host, state hostState) {
	waiting := s.shared
	h.state, s.working, s.shared = state, nil, nil
	for _, host := range s.hosts {
		waiting, host.queue = append(waiting, host.queue...), nil
		if host.state == working {
			s.working = append(s.working, host)
		}
	}
	slices.SortFunc(waiting, compareEntries)
	for _, e := range waiting {
		s.queueFor(e).push(e)
	}
}

// Working returns how many hosts take tasks, and their slots.
func (s *Scheduler) Working() (hosts, slots int) {
	for _, h := range s.working {
		slots += h.Slots
	}
	return len(s.working), slots
}

// Add counts a new task, which the caller then passes to Queue or Finish.
func (s *Scheduler) Add(e *Entry) {
	if e.Kind == Each {
		e.Number = s.Tallies[Each].Total
	} else if len(e.Pieces) > 0 && e.Pieces[0].Host != "" {
		e.Pin = s.Named(e.Pieces[0].Host)
	}
	s.Tallies[e.Kind].Total++
}

// Backlogged reports whether so many tasks wait that the input should. Those of a list cost little.
func (s *Scheduler) Backlogged() bool {
	_, slots := s.Working()
	return s.queued >= max(slots, 1)+min(s.Tallies[Each].Total, 1024)
}

// Close says that all tasks have been added, but for those that others will spawn.
func (s *Scheduler) Close() { s.closed = true }

// Queue makes a task wait for a slot. It fails if the only host that could run it is lost.
func (s *Scheduler) Queue(e *Entry) error {
	if e.Pin != nil && e.Pin.Lost() {
		return e.stranded()
	}
	s.queued++
	s.queueFor(e).push(e)
	return nil
}

func (s *Scheduler) queueFor(e *Entry) *queue {
	if e.Pin != nil {
		return &e.Pin.queue
	}
	choice := s.working
	if len(e.failedOn) > 0 {
		choice = avoiding(avoiding(choice, e.failedOn[len(e.failedOn)-1:]), e.failedOn)
	}
	// Parts that are left go to the hosts in turn, so that those of two jobs meet.
	isLeft := s.Leaves && e.Kind == Reduce
	if len(choice) > 0 && (len(e.failedOn) > 0 || s.Even || isLeft) {
		return &choice[e.Number%len(choice)].queue
	}
	return &s.shared
}

// avoiding returns the hosts that are not bad, or all if there is none.
func avoiding(hosts, bad []*Host) []*Host {
	if good := slices.DeleteFunc(slices.Clone(hosts), func(h *Host) bool { return slices.Contains(bad, h) }); len(good) > 0 {
		return good
	}
	return hosts
}

// Next starts an attempt on the least busy host that has a slot and a task. It returns nil if none has.
// Each attempt is ended with End.
func (s *Scheduler) Next() (*Entry, *Host) {
	var best *Host
	var from *queue
	for _, h := range s.hosts {
		if h.state == lost || h.Running >= h.Slots || best != nil && h.Running*best.Slots >= best.Running*h.Slots {
			continue
		}
		if q := s.queueOf(h); q != nil {
			best, from = h, q
		}
	}
	if best == nil {
		return nil, nil
	}
	s.queued--
	return s.begin(from.pop(), best)
}

func (s *Scheduler) begin(e *Entry, h *Host) (*Entry, *Host) {
	h.Running++
	e.Attempts++
	e.Running++
	return e, h
}

// queueOf returns the queue with the host's next task, or nil.
func (s *Scheduler) queueOf(h *Host) *queue {
	switch {
	case len(h.queue) > 0 && s.ready(h.queue[0]): // no other host can help with these
		return &h.queue
	case len(s.shared) > 0 && s.ready(s.shared[0]) && h.state == working:
		return &s.shared
	}
	return nil
}

func (s *Scheduler) ready(e *Entry) bool { return e.Kind != Reduce || s.Mapped() }

// Mapped reports whether all maps have finished.
func (s *Scheduler) Mapped() bool { return s.closed && s.unfinished(Map, With) == 0 }

func (s *Scheduler) unfinished(kinds ...Kind) (n int) {
	for _, kind := range kinds {
		n += s.Tallies[kind].Total - s.Tallies[kind].Finished
	}
	return n
}

// Share estimates how many tasks will run side by side on the host that has just been given e.
func (s *Scheduler) Share(e *Entry, h *Host) int {
	if !s.closed || e.Kind == Each || e.Pin != nil && len(h.queue) > 0 {
		return h.Slots
	}
	left := s.unfinished(Map, With)
	if e.Kind == Reduce {
		left = s.unfinished(Reduce)
	}
	_, slots := s.Working()
	return min(h.Slots, max(h.Running, (left*h.Slots+slots-1)/max(slots, 1)))
}

// End frees an attempt's slot. The winner of a race ends the loser too.
func (s *Scheduler) End(e *Entry, h *Host) {
	h.Running--
	e.Running--
}

// Holds reports whether the output of a kind of task stays on its host.
func (p Policy) Holds(kind Kind) bool { return p.Leaves || p.Shuffles && kind != Reduce }

// Finish accepts the attempt id, made on h. If the output does not stay there, h may be nil.
func (s *Scheduler) Finish(e *Entry, h *Host, id uint64) {
	e.Finished = true
	s.Tallies[e.Kind].Finished++
	if h != nil {
		h.Finished++
	}
	if s.Holds(e.Kind) {
		if s.held == nil {
			s.held = map[uint64]*Entry{}
		}
		e.holder, e.Held, s.held[id] = h, Held{h.Index, id}, e
	}
}

// Fail notes a failed attempt, and reports whether the task may be queued again.
func (s *Scheduler) Fail(e *Entry, h *Host) bool {
	e.failedOn = append(e.failedOn, h)
	return len(e.failedOn) <= s.Retries
}

// Forget queues again the task whose output could not be fetched from a host that is still there.
// It reports false once that has happened too often to be chance.
func (s *Scheduler) Forget(id uint64) bool {
	const mostLosses = 3
	e := s.held[id]
	if e == nil { // it is being made again already
		return true
	}
	e.losses++
	s.reopen(e)
	return e.losses <= mostLosses
}

func (s *Scheduler) reopen(e *Entry) {
	s.Undo(e)
	s.queued++
	s.queueFor(e).push(e)
}

// Undo forgets that a task has finished, if it has. The caller then passes it to Queue or Remove.
func (s *Scheduler) Undo(e *Entry) {
	if e.Finished {
		delete(s.held, e.Held.ID)
		s.Tallies[e.Kind].Finished--
		e.Finished = false
	}
}

// Remove takes a task that is bound to a host, and neither runs nor has finished, out of the job.
func (s *Scheduler) Remove(e *Entry) {
	if i, found := slices.BinarySearchFunc(e.Pin.queue, e, compareEntries); found {
		e.Pin.queue = slices.Delete(e.Pin.queue, i, i+1)
		s.queued--
	}
	s.Tallies[e.Kind].Total--
}

// Done reports whether all of the job's output has been made.
func (s *Scheduler) Done() bool {
	if s.Shuffles {
		return s.closed && s.unfinished(Reduce) == 0
	}
	return s.closed && s.unfinished(Map, Each) == 0
}
