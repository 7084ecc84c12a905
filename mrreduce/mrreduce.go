// Package mrreduce prints one row for each key.
//
// A query (query.go) says what to compute. A loader (load.go) brings records or partial lines into an
// collect.Collector, and a printer (print.go) turns the collector's states into output. The collector is
// drained at the end of the input, after each block if that is in key order (sorted.go), or at each
// tick (package live). --describe is a job of its own (describe.go).
package mrreduce

import (
	"cmp"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/period"
	"mrtools/mrreduce/panes"
)

// job is the parts of a run whose input and output are open.
type job struct {
	*query
	loader    *loader
	printer   *printer
	in        *input.Reader
	resources memory.Resources // what the reader has left of the query's
}

// Run reduces the files. It passes its work to write, which provides the output and commits it.
func Run(config Config, paths []string, write func(work func(*format.Sink) error) error) error {
	q, err := newQuery(config)
	if err != nil {
		return err
	}
	run := func(reduce func(*job) error) error {
		return write(func(out *format.Sink) error { return runJob(q, paths, out, reduce) })
	}
	switch {
	case q.isLive():
		return runLive(q, run)
	case q.Sorted && q.plan.Keyed && !q.plan.Windowed:
		return run(reduceSorted)
	}
	return run(reduceAll)
}

func runJob(q *query, paths []string, out *format.Sink, reduce func(*job) error) (err error) {
	wanted := period.Query{Input: q.Reading()}
	if !q.Merge {
		wanted.Expressions = q.Expressions
	}
	opened, err := period.Open(paths, wanted)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(opened.Finish(err), opened.Close()) }()
	in := opened.Reader
	j := &job{query: q, in: in, resources: in.AffordFilesAhead(q.Resources)}
	first, err := in.First()
	if err != nil {
		return err
	}
	if q.Describe {
		return describe(q, in, first, j.resources, out)
	}
	if j.loader, err = newLoader(q, first, j.resources.Threads); err != nil {
		return err
	}
	if !q.Merge {
		if j.loader.fields.onlyGiveExtremes(q) {
			in.KeepExtremes()
		}
		in.PushDown(j.loader.fields.program, true)
	}
	if q.Call != nil && q.Merge {
		j.loader.names.setKinds(q.Call.Kinds, len(q.Aggregates))
	} else if q.Call != nil && q.Partial {
		q.Call.Report.Kinds = j.loader.names.kinds()
	}
	j.printer = newPrinter(q, first, j.loader.names, out)
	return j.loader.extent.explain(reduce(j))
}

// reduceAll prints when the input has ended.
func reduceAll(j *job) error {
	own, forOutput := j.divideBudget(j.resources)
	collector := collect.NewCollector(j.plan, own, own.Threads)
	defer collector.Close()
	if !j.Partial {
		collector.CountValuesOnce()
	}
	switch {
	case j.plan.Sessions && !j.Partial:
		collector.JoinSessions(j.Session)
	case j.Fill && !j.usesPanes():
		collector.Fill(j.Window)
	case j.printsOneRow():
		if err := collector.NewTable().Absorb(nil, nil, 1); err != nil {
			return err
		}
	}
	if j.printer.pivot != nil {
		collector.WatchKeys(j.printer.pivot.NoteKeys)
	}
	if err := j.loader.collect(j.in, collector, nil); err != nil {
		return err
	}
	if j.usesPanes() && !j.Partial {
		return printPanes(j, collector, forOutput)
	}
	return j.printer.print(forOutput, collector.Drain)
}

// printPanes prints the windows of the collected panes.
func printPanes(j *job, collector *collect.Collector, resources memory.Resources) error {
	merger, buckets := panes.NewMerger(j.plan, resources), panes.NewBuckets(j.plan, j.Window)
	defer merger.Close()
	if j.Fill {
		merger.Fill(j.Window)
	}
	err := collector.Drain(aggregate.Entries(j.plan, func(key, piece []byte) error { return merger.Add(buckets.Windows(key), key, piece) }))
	if err != nil {
		return err
	}
	collector.Close() // its memory goes to the output
	return j.printer.print(resources, merger.Drain)
}
