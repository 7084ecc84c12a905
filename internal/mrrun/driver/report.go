package driver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/mrrun/trace"
	"mrtools/internal/pipe"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/spool"
	"mrtools/internal/store"
	"mrtools/internal/terminal"
)

// report is all that a job says besides its output. Unless somebody is watching, that is only
// what the commands say, and what went wrong.
type report struct {
	summary
	plan         *plan.Plan
	messages     *spool.File // the stderr of running attempts
	hideProgress func()

	mu        sync.Mutex // for stderr, and what attempts add
	logFile   *os.File
	traceFile *store.Output
	spans     []trace.Span

	skipped      int64
	firstSkipped *job.Fault
	skippedIn    job.Task
}

const logHeader = "task\tattempt\thost\tstart\tseconds\tstatus\tbytes_in\tbytes_out\tcounters\tinput\n"

func newReport(j *job.Job, inputs *plan.Plan) *report {
	totals := summary{job: j, began: time.Now(), counters: map[string]int64{}}
	return &report{summary: totals, plan: inputs, messages: spool.Temp(j.TempDir), hideProgress: func() {}}
}

func (r *report) open() (err error) {
	if r.job.Trace != "" {
		if r.traceFile, err = store.Create(r.job.Trace); err != nil {
			return err
		}
	}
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

// log notes the end of an attempt.
func (r *report) log(a *attempt) error {
	o, result := a.outcome, &a.outcome.Result
	span := trace.Span{
		Host: o.Host, Task: o.Name, Phase: a.Kind.String(), Input: a.Input(), Status: "0", Attempt: a.Count,
		Start: a.began.Sub(r.began), End: cmp.Or(a.ended, time.Now()).Sub(r.began), CPU: result.CPU, Read: result.Read, Written: result.Output.Size,
	}
	if result.Fault != nil {
		span.Status = cmp.Or(result.Fault.Status, job.StatusError)
	}
	r.setRow(o, span, fmt.Sprintf("%s\t%.3f", a.began.UTC().Format("2006-01-02T15:04:05.000Z"), (span.End-span.Start).Seconds()))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addAttempt(a.Kind, span)
	if r.traceFile != nil {
		r.spans = append(r.spans, span)
	}
	if r.logFile == nil {
		return nil
	}
	_, err := r.logFile.WriteString(o.row)
	return store.Named(r.logFile.Name(), err)
}

// setRow keeps each field free of TABs, so that the job log is a table.
func (r *report) setRow(o *outcome, span trace.Span, times string) {
	if r.logFile != nil || r.job.Each != "" && r.job.Reduce != "" {
		visible := strings.NewReplacer("\t", "␉", "\n", "␊", "\r", "␍").Replace
		o.row = fmt.Sprintf("%s\t%d\t%s\t%s\t%s\t%d\t%d\t%s\t%s\n", o.Name, span.Attempt, o.Host, times, span.Status,
			o.Result.Read, o.Result.Output.Size, visible(strings.Join(listCounters(o.Result.Counters), ";")), visible(span.Input))
	}
}

// resumed notes a task that an earlier run has finished.
func (r *report) resumed(task *job.Task, o *outcome) {
	r.kept++
	r.setRow(o, trace.Span{Status: "0", Input: task.Input()}, "\t")
}

// failure says why a task has been given up. Bad input needs no more words than the plain pipeline has for it.
func (r *report) failure(e *job.Entry, host string, fault *job.Fault, lastWords string) error {
	text := r.plan.Describe(fault)
	if !fault.Final || fault.Place == nil && e.Kind == job.Each {
		tries := ""
		if e.Attempts > 1 {
			tries = fmt.Sprintf(" after %d attempts", e.Attempts)
		}
		text = fmt.Sprintf("%v failed on %s%s: %s%s", &e.Task, host, tries, text, lastWords)
	}
	if fault.Start != nil {
		text += "\nits input starts at " + r.plan.Where(fault.Start)
	}
	if !fault.Final && r.job.Only == "" {
		text += "\nto run it alone: " + r.job.CommandFor(&e.Task)
	}
	return hint.With(errors.New(text), fault.Hint)
}

// pass copies text to stderr in one piece, clear of the status line.
func (r *report) pass(text io.Reader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.job.Progress && progress.OnTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	_ = pipe.Copy(os.Stderr, text) // there is nowhere else to say that this failed
}

func (r *report) say(text string) { r.pass(strings.NewReader(terminal.Message("mrrun: " + text))) }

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
	r.addResult(task.Kind, result)
	r.skipped += result.Skipped
	if result.Skipped > 0 && (r.firstSkipped == nil || task.Compare(&r.skippedIn) < 0) {
		r.firstSkipped, r.skippedIn = result.FirstSkipped, *task
	}
}

func (r *report) close(succeeded bool, tallies [job.Kinds]job.Tally) (err error) {
	r.hideProgress()
	if r.skipped > 0 {
		r.say((&record.Skips{Count: r.skipped, First: errors.New(r.plan.Describe(r.firstSkipped))}).String())
	}
	if succeeded {
		r.note(r.text(tallies))
	}
	if r.traceFile != nil { // that of a failed job is wanted most
		err = r.traceFile.Fill(func(w io.Writer) error { return trace.Write(w, strings.HasSuffix(r.job.Trace, ".svg"), r.spans) })
	}
	if r.logFile != nil {
		err = errors.Join(err, store.Named(r.logFile.Name(), r.logFile.Close()))
	}
	return err
}
