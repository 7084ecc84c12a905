package driver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/spool"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// report is all that a job says besides its output. Unless somebody is watching, that is only
// what the commands say, and what went wrong.
type report struct {
	job          *job.Job
	plan         *plan.Plan
	messages     *spool.File // the stderr of running attempts
	began        time.Time
	hideProgress func()

	mu      sync.Mutex // for stderr
	logFile *os.File

	// The loop's:
	kept          int // tasks from an earlier run
	read, written [job.Kinds]int64
	counters      map[string]int64
	skipped       int64
	firstSkipped  *job.Fault
	skippedIn     job.Task
	hosts         []string // a line for each
}

const logHeader = "task\tattempt\thost\tstart\tseconds\tstatus\tbytes_in\tbytes_out\tcounters\tinput\n"

func newReport(j *job.Job, inputs *plan.Plan) *report {
	return &report{job: j, plan: inputs, messages: spool.Temp(j.TempDir), began: time.Now(), counters: map[string]int64{}, hideProgress: func() {}}
}

func (r *report) open() (err error) {
	if r.job.JobLog != "" {
		if r.logFile, err = os.Create(r.job.JobLog); err == nil {
			_, err = r.logFile.WriteString(logHeader)
		}
	}
	return store.Named(r.job.JobLog, err)
}

func (r *report) show(status func() string) {
	if r.job.Progress {
		r.hideProgress = progress.Show(status)
	}
}

// log gives an attempt its row in the job log. That keeps each field free of TABs, so that it is a table.
func (r *report) log(a *attempt) error {
	if r.logFile == nil && (r.job.Each == "" || r.job.Reduce == "") {
		return nil
	}
	o, result := a.outcome, &a.outcome.Result
	status, start, seconds := "0", "", ""
	if result.Fault != nil {
		status = cmp.Or(result.Fault.Status, job.StatusError)
	}
	if !a.began.IsZero() {
		start, seconds = a.began.UTC().Format("2006-01-02T15:04:05.000Z"), fmt.Sprintf("%.3f", time.Since(a.began).Seconds())
	}
	visible := strings.NewReplacer("\t", "␉", "\n", "␊", "\r", "␍").Replace
	o.row = fmt.Sprintf("%s\t%d\t%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s\n", o.Name, a.Count, o.Host, start, seconds, status,
		result.Read, result.Output.Size, visible(strings.Join(listCounters(result.Counters), ";")), visible(a.Input()))
	if r.logFile == nil || a.began.IsZero() {
		return nil
	}
	_, err := r.logFile.WriteString(o.row)
	return store.Named(r.logFile.Name(), err)
}

// resumed notes a task that an earlier run has finished.
func (r *report) resumed(task *job.Task, o *outcome) {
	r.kept++
	_ = r.log(&attempt{Attempt: job.Attempt{Task: *task}, outcome: o}) // it only makes the row
}

func listCounters(counters map[string]int64) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		list = append(list, fmt.Sprintf("%s=%d", name, counters[name]))
	}
	return list
}

// failure says why a task has been given up.
func (r *report) failure(e *job.Entry, host string, fault *job.Fault, lastWords string) error {
	err := errors.New(r.plan.Describe(fault))
	if !fault.Final || fault.Place == nil && e.Kind == job.Each {
		tries := ""
		if e.Attempts > 1 {
			tries = fmt.Sprintf(" after %d attempts", e.Attempts)
		}
		err = fmt.Errorf("%v failed on %s%s: %w%s", &e.Task, host, tries, err, lastWords)
	}
	return hint.With(err, fault.Hint)
}

// ownFailure is failure for the only task.
func (r *report) ownFailure(fault *job.Fault) error {
	if fault.Unread {
		return store.ErrClosedStdout
	}
	return hint.With(errors.New(r.plan.Describe(fault)), fault.Hint)
}

// pass copies text to stderr in one piece, clear of the status line.
func (r *report) pass(text io.Reader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.job.Progress && progress.OnTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	_, _ = spool.Copy(os.Stderr, text) // there is nowhere else to say that this failed
}

func (r *report) say(text string) { r.pass(strings.NewReader("mrrun: " + text + "\n")) }

// note is for those who watch.
func (r *report) note(text string) {
	if r.job.Progress {
		r.say(text)
	}
}

// warn reports a failure that the job survives.
func (r *report) warn(err error) {
	text := err.Error()
	if remedy := hint.Of(err); remedy != "" {
		text += "\nhint: " + remedy
	}
	r.say(text)
}

// count adds a task's result to the totals.
func (r *report) count(task *job.Task, result *job.Result) {
	r.read[task.Kind] += result.Read
	r.written[task.Kind] += result.Output.Size
	for name, amount := range result.Counters {
		r.counters[name] += amount
	}
	if r.skipped += result.Skipped; result.Skipped > 0 && (r.firstSkipped == nil || task.Before(&r.skippedIn)) {
		r.firstSkipped, r.skippedIn = result.FirstSkipped, *task
	}
}

func (r *report) close(succeeded bool, tallies [job.Kinds]job.Tally) error {
	r.hideProgress()
	if r.skipped > 0 {
		r.say((&record.Skips{Count: r.skipped, First: errors.New(r.plan.Describe(r.firstSkipped))}).String())
	}
	if succeeded {
		r.note(strings.Join(slices.Concat([]string{"finished " + r.progress(tallies, 0) + r.totals()}, r.hosts, listCounters(r.counters)), "\n  "))
	}
	if r.logFile == nil {
		return nil
	}
	return store.Named(r.logFile.Name(), r.logFile.Close())
}

// progress describes how far each kind of task has come.
func (r *report) progress(tallies [job.Kinds]job.Tally, failures int) string {
	var phases []string
	for kind, tally := range tallies {
		if tally.Total > 0 {
			phases = append(phases, fmt.Sprintf("%v %d/%d", job.Kind(kind), tally.Finished, tally.Total))
		}
	}
	if failures > 0 {
		phases = append(phases, fmt.Sprintf("%d failed", failures))
	}
	return cmp.Or(strings.Join(phases, ", "), "no task") + fmt.Sprintf(" in %.1fs", time.Since(r.began).Seconds())
}

func (r *report) totals() (text string) {
	if r.kept > 0 {
		text = fmt.Sprintf(" (%d from an earlier run)", r.kept)
	}
	written := r.written[job.Map] + r.written[job.With] + r.written[job.Each]
	if r.job.Each == "" {
		text += "; read " + progress.Bytes(r.read[job.Map]+r.read[job.With])
	}
	if r.job.Spec.Shuffles() {
		text += "; shuffled " + progress.Bytes(written)
		written = r.written[job.Reduce]
	}
	if r.job.Whole { // its output does not pass through the driver
		return text
	}
	return text + "; wrote " + progress.Bytes(written)
}
