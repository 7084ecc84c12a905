package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"mrtools/internal/input"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/mrrun/wire"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// batch is new tasks from the input.
type batch struct {
	tasks []job.Task
	last  bool
}

func (d *driver) addInputs() error {
	if d.Spec.Each != "" {
		_, err := input.Expand(d.Inputs)
		return err
	}
	for kind, operands := range [][]string{job.Map: d.Inputs, job.With: d.With} {
		for _, operand := range operands {
			if err := d.plan.Add(job.Kind(kind), operand); err != nil {
				return err
			}
		}
	}
	if d.HotFile != "" {
		return d.readHotKeys()
	}
	return nil
}

// readHotKeys does not look for a header: taking one for a key does no harm.
func (d *driver) readHotKeys() error {
	const mostBytes = 16 << 20
	width, size := len(bytes.Split([]byte(d.Spec.Key), []byte(","))), 0
	if key, err := (&record.Origin{}).ParseList(d.Spec.Key); err == nil {
		width = len(key.Columns(0))
	}
	options := input.Options{Format: d.Spec.Format, Raw: d.Spec.Raw}
	return eachRecord([]string{d.HotFile}, options, func(*record.Origin) int { return width }, func(table *record.Table, row int) error {
		key := record.List{{End: width}}.Append(nil, table, row, '\t')
		if size += len(key) + 1; size > mostBytes {
			return table.Block.At(row, errors.New("the hot keys are larger than the limit of 16 MiB"))
		}
		d.Spec.Hot = append(d.Spec.Hot, string(key))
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
func (d *driver) feed(to chan<- batch) {
	send := func(next batch) error {
		select {
		case to <- next:
			return nil
		case <-d.ctx.Done():
			return context.Cause(d.ctx)
		}
	}
	feed := d.feedSplits
	if d.Spec.Each != "" {
		feed = d.feedLines
	}
	if err := feed(send); err != nil {
		d.stop(err)
	}
}

// feedSplits sends the tasks of a pipe as it arrives. Otherwise it sends all at once, which lets them
// share the hosts better, and is the only way to tell whether a journal is about the same input.
func (d *driver) feedSplits(send func(batch) error) error {
	streaming := d.plan.HasStreams() && !d.Resume
	if streaming {
		if err := d.begin(nil, false); err != nil {
			return err
		}
	}
	var all []job.Task
	err := d.plan.Tasks(d.listOnHost, func(task job.Task) error {
		if streaming {
			return send(batch{tasks: []job.Task{task}})
		}
		all = append(all, task)
		return nil
	})
	if err == nil && !streaming {
		err = d.begin(all, !d.MayRunWhole)
	}
	if err != nil {
		return err
	}
	return send(batch{all, true})
}

func (d *driver) listOnHost(name string, listing wire.Listing) ([]job.Task, error) {
	d.mu.Lock()
	h := d.hostNamed(name)
	d.mu.Unlock()
	select {
	case <-h.settled:
	case <-d.ctx.Done():
		return nil, context.Cause(d.ctx)
	}
	err := wire.ErrBroken
	var tasks []job.Task
	if h.link != nil {
		tasks, err = wire.Ask[[]job.Task](d.ctx, h.link, wire.OpList, listing)
	}
	if errors.Is(err, wire.ErrBroken) {
		err = fmt.Errorf("%s:%s is on a host that cannot be used", name, listing.Glob)
	}
	return tasks, err
}

func (d *driver) feedLines(send func(batch) error) error {
	const batchSize = 256
	if err := d.begin(nil, true); err != nil {
		return err
	}
	var pending []job.Task
	flush := func() error {
		tasks := pending
		pending = nil
		return send(batch{tasks: tasks})
	}
	err := d.eachLine(func(task job.Task) error {
		if err := d.order.reserve(d.ctx); err != nil {
			return err
		}
		if pending = append(pending, task); len(pending) == batchSize {
			return flush()
		}
		return nil
	}, flush)
	if err != nil {
		return err
	}
	return send(batch{last: true})
}

// eachLine passes the tasks of a list to use, and calls pause before it waits for more.
func (d *driver) eachLine(use func(job.Task) error, pause func() error) error {
	named := func(origin *record.Origin) int { return max(1, len(origin.Names())) }
	lines := 0
	return eachRecord(d.Inputs, d.Spec.Input(job.Each), named, func(table *record.Table, row int) error {
		lines++
		return use(job.Task{Kind: job.Each, Line: bytes.Clone(table.Original(row)), Lineage: []int{lines}})
	}, pause)
}

// admit takes a batch into the job.
func (d *driver) admit(next batch) error {
	for _, task := range next.tasks {
		w := d.newWork(task)
		if d.Spec.Shuffles() {
			d.maps[task.Kind] = append(d.maps[task.Kind], w)
		} else {
			d.place(w)
		}
		if err := d.enter(w); err != nil {
			return err
		}
	}
	if !next.last {
		return nil
	}
	for part := range d.Spec.Parts {
		w := d.newWork(reduceTask(part))
		d.place(w)
		if err := d.enter(w); err != nil {
			return err
		}
	}
	d.scheduler.Close()
	d.order.close()
	return nil
}

func reduceTask(part int) job.Task { return job.Task{Kind: job.Reduce, Number: part, Part: part} }
