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

// sparkEngine leaves the scheduling to Spark, and accepts the results as those of any host.
type sparkEngine struct {
	*board
	byName  map[string]*work
	samples []job.Sample
}

func runOnSpark(b *board) error {
	if len(b.plan.Descriptors) > 0 {
		return hint.Errorf("save it in a file that every executor can read", "--spark cannot read stdin or a pipe")
	}
	var maps []job.Task
	err := b.plan.Tasks(nil, func(task job.Task) error { maps = append(maps, task); return nil })
	if err == nil {
		err = b.begin(nil, false)
	}
	if err != nil {
		return err
	}
	e := &sparkEngine{board: b, byName: map[string]*work{}}
	b.mu.Lock()
	b.scheduler.Shuffles = false // no host of the driver's holds map output
	err = b.admit(maps, true)
	for _, w := range b.works {
		e.byName[w.Name()] = w
	}
	b.mu.Unlock()
	if err != nil {
		return err
	}
	application := spark.Application{Master: b.Spark, Retries: b.Retries, Files: b.files, Mrcat: b.needsMrcat()}
	return application.Run(b.ctx, func(s *spark.Session) error {
		settings := spark.Settings{Spec: b.Spec, Budget: b.Budget, TempDir: b.TempDir}
		if b.Spec.Ordered { // Spark must be told a record's part when it is written, so the maps run twice
			if err := s.Run(settings, e.orders(maps), nil, func() error { return e.receive(s, true) }); err != nil {
				return err
			}
			settings.Spec.Known = &job.Shuffled{Bounds: job.Bounds(e.samples, b.Spec.Parts)}
		}
		return s.Run(settings, e.orders(maps), e.orders(b.Spec.Reducers()), func() error { return e.receive(s, false) })
	})
}

func (e *sparkEngine) orders(tasks []job.Task) (orders []job.Attempt) {
	for _, task := range tasks {
		order := job.Attempt{Task: task}
		if e.WritesParts && e.objects != nil && !e.Policy.Holds(task.Kind) {
			order.File = e.objects.URL(e.objects.FreshName(e.PartName(task.Number)))
		}
		orders = append(orders, order)
	}
	return orders
}

// receive takes in the next task's result. Which task that is shows only after its output.
func (e *sparkEngine) receive(s *spark.Session, sampling bool) error {
	var report spark.Report
	a := newAttempt(e.run, job.Attempt{Task: job.Task{Kind: job.Reduce}, ID: rand.Uint64()}, "")
	o := a.outcome
	err := a.receive(func(out io.Writer) (err error) {
		report, err = s.Next(out)
		o.Result = report.Result
		return err
	})
	if err != nil {
		return err
	}
	o.Name = (&job.Task{Kind: report.Kind, Number: report.Number}).Name()
	o.Host = report.Host
	o.object = report.Object
	w := e.byName[o.Name]
	a.Task = w.Task
	a.Count = report.Count
	a.began = report.Began
	a.ended = report.Ended
	e.mu.Lock()
	defer e.mu.Unlock()
	w.Attempts = report.Count + 1
	switch err := e.report.log(a); {
	case o.Result.Fault != nil:
		return taskFailure{e.report.failure(&w.Entry, report.Host, o.Result.Fault, lastLines(report.Stderr))}
	case err != nil || sampling:
		e.samples = append(e.samples, o.Result.Samples...)
		return err
	}
	e.report.pass(bytes.NewReader(report.Stderr))
	return cmp.Or(e.accept(w, nil, o), e.verdict())
}
