package driver

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spark"
)

// runOnSpark is the engine that leaves the scheduling to Spark, and accepts the results as those of any host.
func runOnSpark(b *board) error {
	if len(b.plan.Descriptors) > 0 {
		return hint.Errorf("save it in a file that every executor can read", "--spark cannot read stdin or a pipe")
	}
	submission := spark.Job{Settings: spark.Settings{Spec: b.Spec, Budget: b.Budget, TempDir: b.TempDir}, Master: b.Spark, Retries: b.Retries, Files: b.files, Mrcat: b.needsMrcat()}
	err := b.plan.Tasks(nil, func(task job.Task) error { submission.Maps = append(submission.Maps, task); return nil })
	if err == nil {
		err = b.begin(nil, false)
	}
	if err != nil {
		return err
	}
	b.mu.Lock()
	b.scheduler.Shuffles = false // no host of the driver's holds map output
	err = b.admit(submission.Maps, true)
	byName := map[string]*work{}
	for _, w := range b.works {
		byName[w.Name()] = w
	}
	b.mu.Unlock()
	if err != nil {
		return err
	}
	submission.Reduces = b.Spec.Reducers()
	return submission.Run(b.ctx, func(results *spark.Results) (err error) {
		for left := len(byName); left > 0 && err == nil; left-- {
			err = acceptFromSpark(b, results, byName)
		}
		return err
	})
}

func acceptFromSpark(b *board, results *spark.Results, byName map[string]*work) error {
	var report spark.Report
	a := newAttempt(b.run, job.Attempt{Task: job.Task{Kind: job.Reduce}, ID: rand.Uint64()}, "")
	o := a.outcome
	o.Held = false
	err := a.receive(func(out io.Writer) (err error) {
		report, err = results.Next(out)
		o.Result = report.Result
		return err
	})
	if err != nil {
		return err
	}
	w := byName[(&job.Task{Kind: report.Kind, Number: report.Number}).Name()]
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.Attempts = report.Count + 1; o.Result.Fault != nil {
		o.lastWords = lastLines(report.Stderr)
		return taskFailure{b.report.failure(&w.Entry, report.Host, o.Result.Fault, o.lastWords)}
	}
	b.report.pass(bytes.NewReader(report.Stderr))
	return cmp.Or(b.accept(w, nil, o), b.verdict())
}
