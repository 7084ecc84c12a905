package driver

import (
	"bytes"
	"io"
	"math/rand/v2"

	"mrtools/internal/hint"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/spark"
)

// runOnSpark leaves the scheduling to Spark, and accepts the results as those of any host.
func (d *driver) runOnSpark() error {
	if len(d.plan.Descriptors) > 0 {
		return hint.Errorf("save it in a file that every executor can read", "--spark cannot read stdin or a pipe")
	}
	submission := spark.Job{Settings: spark.Settings{Spec: d.Spec, Budget: d.Budget, TempDir: d.TempDir}, Master: d.Spark, Retries: d.Retries, Files: d.files}
	err := d.plan.Tasks(nil, func(task job.Task) error { submission.Maps = append(submission.Maps, task); return nil })
	if err == nil {
		err = d.begin(nil, false)
	}
	if err != nil {
		return err
	}
	d.mu.Lock()
	d.scheduler.Shuffles = false // no host of the driver's holds map output
	err = d.admit(batch{submission.Maps, true})
	byName := map[string]*work{}
	for _, w := range d.works {
		byName[w.Name()] = w
	}
	d.mu.Unlock()
	if err != nil {
		return err
	}
	for part := range d.Spec.Parts {
		submission.Reduces = append(submission.Reduces, reduceTask(part))
	}
	return submission.Run(d.ctx, func(results *spark.Results) (err error) {
		for left := len(byName); left > 0 && err == nil; left-- {
			err = d.acceptFromSpark(results, byName)
		}
		return err
	})
}

func (d *driver) acceptFromSpark(results *spark.Results, byName map[string]*work) error {
	var report spark.Report
	o := &outcome{ID: rand.Uint64()}
	err := d.receive(&job.Attempt{ID: o.ID}, o, func(out io.Writer) (err error) {
		report, err = results.Next(out)
		o.Result = report.Result
		return err
	})
	if err != nil {
		return err
	}
	w := byName[(&job.Task{Kind: report.Kind, Number: report.Number}).Name()]
	d.mu.Lock()
	defer d.mu.Unlock()
	if w.Attempts = report.Count + 1; o.Result.Fault != nil {
		o.lastWords = lastLines(report.Stderr)
		return d.giveUp(w, report.Host, o)
	}
	d.report.pass(bytes.NewReader(report.Stderr))
	return d.accept(w, nil, o)
}
