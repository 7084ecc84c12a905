package driver

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/record"
)

// work is a task as the driver sees it.
type work struct {
	job.Entry
	outcome *outcome // of the last attempt, once the task has succeeded or been given up
	place   *place   // in the joined output, if it has one
}

// outcome is an attempt that has ended. The exported part is what a journal keeps.
type outcome struct {
	Name    string
	Line    []byte `json:",omitempty"`
	Host    string
	ID      uint64
	Held    bool // the output is on the host
	Result  job.Result
	Extents []spool.Extent `json:",omitempty"`

	lastWords string // the end of a failed attempt's stderr
	row       string // in the job log
	hostLost  bool
	unsent    bool // the host was gone before it got the attempt
}

// taskFailure is an end of the job after which finished tasks are worth keeping.
type taskFailure struct{ error }

func (f taskFailure) Unwrap() error { return f.error }

// headers are those on which all tasks must agree.
type headers struct {
	input  [2]job.Header
	output [job.Each + 1]job.Header
}

func (d *driver) newWork(task job.Task) *work {
	w := &work{Entry: job.Entry{Task: task}}
	if task.Kind == job.Each {
		w.Number = d.scheduler.Tallies[job.Each].Total
	}
	if len(task.Pieces) > 0 && task.Pieces[0].Host != "" {
		w.Pin = d.hostNamed(task.Pieces[0].Host).Host
	}
	d.works[&w.Entry] = w
	d.scheduler.Add(&w.Entry)
	return w
}

// place gives a task the next place in the job's output.
func (d *driver) place(w *work) {
	if d.writesParts() {
		d.parts = append(d.parts, w)
	} else {
		d.order.append(w)
	}
}

// enter queues a new task, unless an earlier run has finished it.
func (d *driver) enter(w *work) error {
	kept := d.journal.find(&w.Task)
	if kept == nil {
		return d.queue(w)
	}
	var holder *job.Host
	if d.scheduler.Holds(w.Kind) {
		h := d.hostNamed(kept.Host)
		if h == nil || h.Lost() || !slices.Contains(h.ready.Held, kept.ID) {
			return d.queue(w)
		}
		holder = h.Host
	}
	kept.row = logRow(&job.Attempt{Task: w.Task}, kept, time.Time{})
	d.report.resumed++
	return d.accept(w, holder, kept)
}

func (d *driver) queue(w *work) error {
	if err := d.scheduler.Queue(&w.Entry); err != nil {
		return taskFailure{fmt.Errorf("lost %s; %w", w.Pin.Name, err)}
	}
	return nil
}

// settleAttempt decides what follows from an attempt's end.
func (d *driver) settleAttempt(w *work, h *host, o *outcome) error {
	d.scheduler.End(h.Host)
	fault := o.Result.Fault
	switch {
	case fault == nil && (!h.Lost() || !d.scheduler.Holds(w.Kind)):
		return d.accept(w, h.Host, o)
	case fault == nil, o.hostLost && (w.Kind != job.Each || d.Failover || o.unsent):
		return d.queue(w)
	case fault.Lost != nil && (fault.Lost.Direct || d.hosts[fault.Lost.Host].gone() || d.scheduler.Forget(fault.Lost.ID)):
		return d.queue(w)
	case o.hostLost || fault.Lost != nil || fault.Final || !d.scheduler.Fail(&w.Entry, h.Host):
		return d.giveUp(w, h.String(), o)
	}
	d.report.note(fmt.Sprintf("%s failed on %v, and will be tried again: %s", w.Name(), h, fault.Message))
	time.AfterFunc(d.RetryDelay, func() { d.post(func() error { return d.queue(w) }) })
	return nil
}

func (d *driver) giveUp(w *work, host string, o *outcome) error {
	fault := o.Result.Fault
	err := errors.New(d.plan.Describe(fault))
	if !fault.Final || fault.Place == nil && w.Kind == job.Each {
		tries := ""
		if w.Attempts > 1 {
			tries = fmt.Sprintf(" after %d attempts", w.Attempts)
		}
		err = fmt.Errorf("%s failed on %s%s: %w%s", describe(&w.Task), host, tries, err, o.lastWords)
	}
	if err = hint.With(err, fault.Hint); !d.KeepGoing {
		return taskFailure{err}
	}
	d.report.warn(err)
	d.failures++
	d.finish(w, nil, o)
	return nil
}

func describe(task *job.Task) string {
	if task.Kind == job.Each {
		return fmt.Sprintf("task %s (%s)", task.Name(), record.Excerpt(task.Line))
	}
	return fmt.Sprintf("%s (%s)", task.Name(), task.Input())
}

// accept makes an attempt's result the task's.
func (d *driver) accept(w *work, on *job.Host, o *outcome) error {
	if err := d.checkHeaders(w, &o.Result); err != nil {
		return err
	}
	if w.outcome == nil { // a map that is made again does not count twice
		d.report.count(&w.Task, &o.Result)
	}
	if !d.scheduler.Holds(w.Kind) {
		d.plan.Release(&w.Task)
	}
	subtasks := d.spawn(w, o)
	d.finish(w, on, o)
	for _, subtask := range subtasks {
		if err := d.enter(subtask); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) finish(w *work, on *job.Host, o *outcome) {
	w.outcome = o
	d.scheduler.Finish(&w.Entry, on, o.ID)
	if !d.scheduler.Holds(w.Kind) {
		delete(d.works, &w.Entry)
	}
	if w.place != nil {
		w.place.fill()
	}
}

func (d *driver) checkHeaders(w *work, result *job.Result) error {
	format := d.Spec.Format
	if result.InputHeader != nil {
		if err := d.headers.input[w.Kind].Agree(job.Header{Line: result.InputHeader, From: w.Pieces[0].Name}, format); err != nil {
			return hint.With(err, "bring the columns into one order with mrmap -H -f")
		}
	}
	if result.Header == nil {
		return nil
	}
	err := d.headers.output[w.Kind].Agree(job.Header{Line: result.Header, From: describe(&w.Task)}, format)
	return hint.With(err, "under -H or --map-header each command must write the same header first")
}

// spawn places the subtasks that a task has asked for, right after it.
func (d *driver) spawn(parent *work, o *outcome) (subtasks []*work) {
	after := parent
	for line := range bytes.Lines(o.Result.Spawned) {
		if line = bytes.TrimSuffix(line, []byte("\n")); !d.Spec.Raw {
			line = bytes.TrimRight(line, "\r")
		}
		if len(line) > 0 {
			w := d.newWork(job.Task{Kind: job.Each, Line: line, Lineage: append(slices.Clip(parent.Lineage), len(subtasks)+1)})
			d.order.insert(w, after)
			subtasks, after = append(subtasks, w), w
		}
	}
	return subtasks
}

// shuffled returns what reducers need to know, and where to fetch.
func (d *driver) shuffled() (shuffled job.Shuffled, sources [2][]job.Held) {
	for side, maps := range d.maps {
		for _, w := range maps {
			if shuffled.Add(w.Kind, &w.outcome.Result); w.outcome.Result.Output.Size > 0 {
				sources[side] = append(sources[side], w.Held)
			}
		}
	}
	return shuffled, sources
}
