package driver

import (
	"bytes"
	"context"
	"errors"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// feeder makes tasks of the input.
type feeder struct {
	*run
	list     plan.Lister
	arrivals chan<- batch
}

// batch is new tasks from the input.
type batch struct {
	tasks []job.Task
	last  bool
}

func (f feeder) addInputs() error {
	if f.Each != "" || f.Whole {
		_, err := source.Resolve(f.Inputs...)
		return err
	}
	for kind, operands := range [][]string{job.Map: f.Inputs, job.With: f.With} {
		for _, operand := range operands {
			if err := f.plan.Add(job.Kind(kind), operand); err != nil {
				return err
			}
		}
	}
	if f.HotFile != "" {
		return f.readHotKeys()
	}
	return nil
}

// readHotKeys does not look for a header: taking one for a key does no harm.
func (f feeder) readHotKeys() error {
	const mostBytes = 16 << 20
	width, size := len(bytes.Split([]byte(f.Key), []byte(","))), 0
	if key, err := (&record.Origin{}).ParseList(f.Key); err == nil {
		width = len(key.Columns(0))
	}
	options := input.Options{Format: f.Spec.Format, Raw: f.Spec.Raw}
	return eachRecord([]string{f.HotFile}, options, func(*record.Origin) int { return width }, func(table *record.Table, row int) error {
		key := record.List{{End: width}}.Append(nil, table, row, '\t')
		if size += len(key) + 1; size > mostBytes {
			return table.Block.At(row, errors.New("the hot keys are larger than the limit of 16 MiB"))
		}
		f.Spec.Hot = append(f.Spec.Hot, string(key))
		return nil
	}, func() error { return nil })
}

// eachRecord passes the records of small inputs to use, and calls pause after each block.
func eachRecord(paths []string, options input.Options, need func(*record.Origin) int, use func(*record.Table, int) error, pause func() error) error {
	reader, err := input.Open(paths, options)
	if err != nil {
		return err
	}
	defer reader.Close() //nolint:errcheck // it fails only for mapped files
	var table record.Table
	return pipeline.Each(reader, 1, func(block *record.Block) error {
		table.Scan(block, need(block.Origin))
		for row := range table.Len() {
			ok, err := table.Accept(row)
			if ok {
				err = use(&table, row)
			}
			if err != nil {
				return err
			}
		}
		return pause()
	})
}

// feed sends the input's tasks to the loop. A failure ends the job.
func (f feeder) feed() {
	feed := f.feedSplits
	if f.Each != "" {
		feed = f.feedLines
	}
	if err := feed(); err != nil {
		f.stop(err)
	}
}

func (f feeder) send(next batch) error {
	select {
	case f.arrivals <- next:
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}

// feedSplits sends the tasks of a pipe as it arrives. Otherwise it sends all at once, which lets them
// share the hosts better, and is the only way to tell whether a journal is about the same input.
func (f feeder) feedSplits() error {
	streaming := f.plan.HasStreams() && !f.Resume
	if streaming {
		if err := f.begin(nil, false); err != nil {
			return err
		}
	}
	var all []job.Task
	err := f.plan.Tasks(f.list, func(task job.Task) error {
		if streaming {
			return f.send(batch{tasks: []job.Task{task}})
		}
		all = append(all, task)
		return nil
	})
	if err == nil && !streaming {
		err = f.begin(all, true)
	}
	if err != nil {
		return err
	}
	return f.send(batch{all, true})
}

func (f feeder) feedLines() error {
	const batchSize = 256
	if err := f.begin(nil, true); err != nil {
		return err
	}
	var pending []job.Task
	flush := func() error {
		tasks := pending
		pending = nil
		return f.send(batch{tasks: tasks})
	}
	err := f.eachLine(func(task job.Task) error {
		if pending = append(pending, task); len(pending) == batchSize {
			return flush()
		}
		return nil
	}, flush)
	if err != nil {
		return err
	}
	return f.send(batch{last: true})
}

// eachLine passes the tasks of a list to use, and calls pause before it waits for more.
func (f feeder) eachLine(use func(job.Task) error, pause func() error) error {
	named := func(origin *record.Origin) int { return max(1, len(origin.Names())) }
	lines := 0
	return eachRecord(f.Inputs, f.Records(), named, func(table *record.Table, row int) error {
		lines++
		return use(job.Task{Kind: job.Each, Line: bytes.Clone(table.Original(row)), Lineage: []int{lines}})
	}, pause)
}
