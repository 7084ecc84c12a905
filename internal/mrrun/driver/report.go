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
	plan         *plan.Plan
	messages     *spool.File // the stderr of running attempts
	watched      bool
	began        time.Time
	hideProgress func()

	mu      sync.Mutex // for stderr
	logFile *os.File

	// The loop's:
	resumed       int
	read, written [job.Each + 1]int64
	counters      map[string]int64
	skipped       int64
	firstSkipped  *job.Fault
	skippedIn     [2]int // the kind and number of its task
}

const logHeader = "task\tattempt\thost\tstart\tseconds\tstatus\tbytes_in\tbytes_out\tcounters\tinput\n"

func newReport(c *Config, inputs *plan.Plan) (r *report, err error) {
	r = &report{plan: inputs, messages: spool.Temp(c.TempDir), watched: c.Progress, began: time.Now(), counters: map[string]int64{}, hideProgress: func() {}}
	if c.JobLog != "" {
		if r.logFile, err = os.Create(c.JobLog); err != nil {
			return nil, store.Named(c.JobLog, err)
		}
	}
	return r, r.log(logHeader)
}

// logRow keeps each field free of TABs, so that the log is a table.
func logRow(attempt *job.Attempt, o *outcome, began time.Time) string {
	result := &o.Result
	status, start, seconds := "0", "", ""
	if result.Fault != nil {
		status = cmp.Or(result.Fault.Status, job.StatusError)
	}
	if !began.IsZero() {
		start, seconds = began.UTC().Format("2006-01-02T15:04:05.000Z"), fmt.Sprintf("%.3f", time.Since(began).Seconds())
	}
	visible := strings.NewReplacer("\t", "␉", "\n", "␊", "\r", "␍").Replace
	return fmt.Sprintf("%s\t%d\t%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s\n", o.Name, attempt.Count, o.Host, start, seconds, status,
		result.Read, result.Output.Size, visible(strings.Join(listCounters(result.Counters), ";")), visible(attempt.Input()))
}

func listCounters(counters map[string]int64) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		list = append(list, fmt.Sprintf("%s=%d", name, counters[name]))
	}
	return list
}

func (r *report) log(row string) error {
	if r.logFile == nil {
		return nil
	}
	_, err := r.logFile.WriteString(row)
	return store.Named(r.logFile.Name(), err)
}

// pass copies text to stderr in one piece, clear of the status line.
func (r *report) pass(text io.Reader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watched && progress.OnTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	_, _ = spool.Copy(os.Stderr, text) // there is nowhere else to say that this failed
}

func (r *report) say(text string) { r.pass(strings.NewReader("mrrun: " + text + "\n")) }

// note is for those who watch.
func (r *report) note(text string) {
	if r.watched {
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
	in := [2]int{int(task.Kind), task.Number}
	if r.skipped += result.Skipped; result.Skipped > 0 && (r.firstSkipped == nil || slices.Compare(in[:], r.skippedIn[:]) < 0) {
		r.firstSkipped, r.skippedIn = result.FirstSkipped, in
	}
}

func (r *report) close(succeeded bool, summary func() string) error {
	r.hideProgress()
	if r.skipped > 0 {
		r.say((&record.Skips{Count: r.skipped, First: errors.New(r.plan.Describe(r.firstSkipped))}).String())
	}
	if succeeded && r.watched {
		r.say(strings.Join(append([]string{summary()}, listCounters(r.counters)...), "\n  "))
	}
	if r.logFile == nil {
		return nil
	}
	return store.Named(r.logFile.Name(), r.logFile.Close())
}

// phases describes how far each kind of task has come.
func (d *driver) phases() string {
	var phases []string
	for kind, tally := range d.scheduler.Tallies {
		if tally.Total > 0 {
			phases = append(phases, fmt.Sprintf("%v %d/%d", job.Kind(kind), tally.Finished, tally.Total))
		}
	}
	if d.failures > 0 {
		phases = append(phases, fmt.Sprintf("%d failed", d.failures))
	}
	return cmp.Or(strings.Join(phases, ", "), "no task") + fmt.Sprintf(" in %.1fs", time.Since(d.report.began).Seconds())
}

func (d *driver) status() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	text := "mrrun: " + d.phases()
	for _, h := range d.hosts {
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

func (d *driver) summary() string {
	r := d.report
	text := "finished " + d.phases()
	if r.resumed > 0 {
		text += fmt.Sprintf(" (%d from an earlier run)", r.resumed)
	}
	written := r.written[job.Map] + r.written[job.With] + r.written[job.Each]
	if d.Spec.Each == "" {
		text += "; read " + progress.Bytes(r.read[job.Map]+r.read[job.With])
	}
	if d.Spec.Shuffles() {
		text += "; shuffled " + progress.Bytes(written)
		written = r.written[job.Reduce]
	}
	text += "; wrote " + progress.Bytes(written)
	for _, h := range d.hosts {
		if h.link != nil && !d.Local() {
			text += fmt.Sprintf("\n  %v: %d tasks, %s to and from the driver", h, h.Finished, progress.Bytes(h.link.Traffic()))
		}
	}
	return text
}
