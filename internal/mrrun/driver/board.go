package driver

import (
	"bufio"
	"errors"
	"fmt"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/spool"
)

// board is the state of all tasks, from their arrival to their accepted result.
type board struct {
	*run
	scheduler job.Scheduler
	works     map[*job.Entry]*work
	maps      [2][]*work // of a shuffle
	parts     []*work    // the final tasks, if each makes a part
	order     *order     // and otherwise
	agreement job.Agreement
	reducing  bool     // a reducer has had map output
	bounds    [][]byte // under --ordered

	// Under --keep-going:
	failures int                // of listed tasks
	pinned   map[string][]*work // the maps of each host's own inputs
	dropouts []string           // the hosts whose inputs are left out

	bad    *work // the first map that has met bad input
	badErr func() error
}

// work is a task as the driver sees it.
type work struct {
	job.Entry
	outcome  *outcome   // once the task has succeeded or been given up
	siblings *spawnList // the subtasks after this one, until it starts

	next     *work // in the order
	writable bool
	dropped  bool // with its host
}

// outcome is an attempt that has ended. The exported part is what a journal keeps.
type outcome struct {
	Name             string
	Line             []byte `json:",omitempty"`
	Host             string
	ID               uint64
	Held             bool // the output is on the host
	Result           job.Result
	Extents, Spawned []spool.Extent `json:",omitempty"`

	lastWords string // the end of a failed attempt's stderr
	row       string // in the job log
	leftIn    string // the directory of --leave on the host
	object    string // the name of the part, if its host has put it into an object store
}

// taskFailure is an end of the job after which finished tasks are worth keeping.
type taskFailure struct{ error }

func (f taskFailure) Unwrap() error { return f.error }

func newBoard(r *run) *board {
	b := &board{run: r, works: map[*job.Entry]*work{}, pinned: map[string][]*work{}, order: newOrder()}
	b.scheduler.Policy = r.Policy
	return b
}

// admit takes new tasks into the job. After the last come the reducers.
func (b *board) admit(tasks []job.Task, last bool) error {
	if last {
		tasks = slices.Concat(tasks, b.Spec.Reducers())
	}
	for _, task := range tasks {
		if !b.Runs(task) || task.Pieces != nil && slices.Contains(b.dropouts, task.Pieces[0].Host) {
			continue
		}
		w := b.add(task)
		if w.Pin != nil && b.mayDrop() {
			b.pinned[w.Pin.Name] = append(b.pinned[w.Pin.Name], w)
		}
		switch {
		case b.joins(w):
			b.order.insert(w, nil)
		case b.Spec.IsLast(w.Kind):
			b.parts = append(b.parts, w)
		default:
			b.maps[w.Kind] = append(b.maps[w.Kind], w)
		}
		if err := b.enter(w); err != nil {
			return err
		}
	}
	if tallies := b.scheduler.Tallies; last && b.Only != "" && tallies[job.Map].Total+tallies[job.With].Total == 0 {
		return b.NoSuchTask()
	} else if last {
		b.scheduler.Close()
		b.order.close()
	}
	return nil
}

func (b *board) joins(w *work) bool { return b.Spec.IsLast(w.Kind) && !b.WritesParts }

func (b *board) add(task job.Task) *work {
	w := &work{Entry: job.Entry{Task: task}}
	b.works[&w.Entry] = w
	b.scheduler.Add(&w.Entry)
	return w
}

// enter queues a new task, unless an earlier run has finished it. Then its next sibling is due.
func (b *board) enter(w *work) error {
	for w != nil {
		kept := b.journal.find(&w.Task)
		if kept == nil {
			return b.queue(w)
		}
		holder := b.scheduler.Named(kept.Host)
		if !kept.Held {
			holder = nil
		} else if holder == nil || holder.Lost() || !slices.Contains(holder.Kept, kept.ID) {
			w.Made = &kept.Result.Output
			return b.queue(w)
		}
		b.reducing = b.reducing || w.Kind == job.Reduce
		b.report.resumed(&w.Task, kept)
		next, err := b.spawn(w.siblings, w)
		if err = errors.Join(err, b.accept(w, holder, kept)); err != nil {
			return err
		}
		w = next
	}
	return nil
}

func (b *board) queue(w *work) error {
	if w.dropped {
		return nil
	}
	if err := b.scheduler.Queue(&w.Entry); err != nil {
		return taskFailure{fmt.Errorf("lost %s; %w", w.Pin.Name, err)}
	}
	return nil
}

// accept makes an attempt's result the task's.
func (b *board) accept(w *work, on *job.Host, o *outcome) error {
	if err := b.agreement.Add(&w.Task, &o.Result, b.Spec.Format); err != nil {
		return err
	}
	if w.Made != nil && *w.Made != o.Result.Output && b.reducing && w.Kind != job.Reduce {
		return hint.Errorf("make the mapper write the same bytes for the same input, and run the job afresh",
			"%v had to be made again, and its output differs from what reducers have read", &w.Task)
	}
	w.Made = &o.Result.Output
	if w.outcome == nil { // a map that is made again does not count twice
		b.report.count(&w.Task, &o.Result)
	}
	if !o.Held {
		b.plan.Release(&w.Task)
	}
	var subtasks *spawnList
	if o.Spawned != nil {
		subtasks = &spawnList{lines: bufio.NewReader(b.outputs.Reader(o.Spawned)), extents: o.Spawned, parent: w.Lineage}
	}
	first, err := b.spawn(subtasks, w)
	if err != nil {
		return err
	}
	b.finish(w, on, o)
	return b.enter(first)
}

func (b *board) finish(w *work, on *job.Host, o *outcome) {
	w.outcome = o
	b.scheduler.Finish(&w.Entry, on, o.ID)
	if !b.scheduler.Holds(w.Kind) {
		delete(b.works, &w.Entry)
	}
	if b.joins(w) && !b.HoldsOutput {
		b.order.finish(w)
	}
}

// giveUp ends a task for good, and the job too unless that is to keep going.
func (b *board) giveUp(w *work, host string, o *outcome) error {
	fault := o.Result.Fault
	failure := func() error { return b.report.failure(&w.Entry, host, fault, o.lastWords) }
	switch {
	case fault.Starved: // no task is to blame
		return failure()
	case (fault.Place != nil || fault.Final) && w.Kind <= job.With:
		if b.bad == nil || w.Compare(&b.bad.Task) < 0 {
			b.bad, b.badErr = w, failure
		}
		return nil
	case !b.KeepGoing || w.Kind != job.Each:
		return taskFailure{failure()}
	}
	b.report.warn(failure())
	b.failures++
	b.finish(w, nil, o)
	return nil
}

// verdict returns what is wrong with the input, as soon as that is what the plain pipeline would have said:
// the first bad line is known only once the maps before it have finished.
func (b *board) verdict() error {
	if b.scheduler.Mapped() {
		return b.agreement.CheckFields()
	} else if b.bad == nil {
		return nil
	}
	for _, w := range b.works {
		if w.outcome == nil && w.Compare(&b.bad.Task) < 0 {
			return nil
		}
	}
	return taskFailure{b.badErr()}
}

// sources returns what a reducer needs to know of the map output, and where that is.
func (b *board) sources() (shuffled job.Shuffled, sources [2][]job.Held) {
	var samples []job.Sample
	for side, maps := range b.maps {
		for _, w := range maps {
			shuffled.Add(w.Kind, &w.outcome.Result)
			if w.outcome.Result.Output.Size > 0 {
				sources[side] = append(sources[side], w.Held)
			}
			samples, w.outcome.Result.Samples = append(samples, w.outcome.Result.Samples...), nil
		}
	}
	if b.bounds == nil { // maps that are made again change nothing
		b.bounds = append([][]byte{}, job.Bounds(samples, b.Spec.Parts)...)
	}
	b.reducing, shuffled.Bounds = true, b.bounds
	return shuffled, sources
}
