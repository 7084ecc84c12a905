package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/plan"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/source"
)

func (r *run) addInputs() error {
	if r.Each != "" || r.Whole {
		_, err := source.Resolve(r.Inputs...)
		return err
	}
	for kind, operands := range [][]string{job.Map: r.Inputs, job.With: r.With} {
		for _, operand := range operands {
			if err := r.plan.Add(job.Kind(kind), operand); err != nil {
				return err
			}
		}
	}
	if err := r.plan.Narrow(); err != nil {
		return err
	}
	if r.KeepGoing && !r.plan.HasHostInputs() {
		return hint.Errorf("name inputs on hosts as HOST:GLOB, or as '*:GLOB'", "--keep-going needs --each, or inputs that live on hosts")
	}
	if r.HotFile != "" {
		return r.readHotKeys()
	}
	return nil
}

// readHotKeys does not look for a header: taking one for a key does no harm.
func (r *run) readHotKeys() error {
	const mostBytes = 16 << 20
	width, size := len(bytes.Split([]byte(r.Key), []byte(","))), 0
	if key, err := (&record.Origin{}).ParseList(r.Key); err == nil {
		width = len(key.Columns(0))
	}
	options := input.Options{Format: r.Spec.Format, Raw: r.Spec.Raw}
	return eachRecord([]string{r.HotFile}, options, func(*record.Origin) int { return width }, func(table *record.Table, row int) error {
		key := table.AppendFields(nil, row, schema.List{{End: width}}, '\t')
		size += len(key) + 1
		if size > mostBytes {
			return table.Block.At(row, errors.New("the hot keys are larger than the limit of 16 MiB"))
		}
		r.Spec.Hot = append(r.Spec.Hot, string(key))
		return nil
	}, noPause)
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

// tasks passes the tasks of the input to use, in order. In a task list, it calls pause before it waits for more.
func (r *run) tasks(hosts plan.Hosts, use func(job.Task) error, pause func() error) error {
	if r.Whole {
		return use(job.Task{})
	} else if r.Each == "" {
		return r.plan.Tasks(hosts, use)
	}
	named := func(origin *record.Origin) int { return max(1, len(origin.Names())) }
	lines := 0
	return eachRecord(r.Inputs, r.Records(), named, func(table *record.Table, row int) error {
		lines++
		return use(job.Task{Kind: job.Each, Line: bytes.Clone(table.Original(row)), Lineage: []int{lines}})
	}, pause)
}

func noPause() error { return nil }

// feed has the loop admit the input's tasks. Those of a list or a pipe come as it arrives. Others come all at once,
// which lets them share the hosts better, and is the only way to tell whether a journal is about the same input.
func (d *dispatcher) feed(arrivals chan<- func() error) error {
	const mostLines = 256
	var pending []job.Task
	send := func(last bool) error {
		tasks := pending
		pending = nil
		select {
		case arrivals <- func() error { return cmp.Or(d.dropLostOwners(tasks), d.admit(tasks, last)) }:
			return nil
		case <-d.ctx.Done():
			return context.Cause(d.ctx)
		}
	}
	listed, piped := d.Each != "", d.plan.HasStreams() && !d.Resume
	if listed || piped {
		if err := d.begin(nil, listed); err != nil {
			return err
		}
	}
	err := d.tasks(inputHosts{d.fleet, d}, func(task job.Task) error {
		if pending = append(pending, task); piped || listed && len(pending) == mostLines {
			return send(false)
		}
		return nil
	}, func() error { return send(false) })
	if err == nil && !listed && !piped {
		err = d.begin(pending, true)
	}
	if err != nil {
		return err
	}
	return send(true)
}
