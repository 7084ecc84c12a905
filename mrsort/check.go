package mrsort

import (
	"fmt"

	"mrtools/internal/extsort"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// Disorder is a line that belongs before the one above it.
type Disorder struct{ Line string }

func (d *Disorder) Error() string { return fmt.Sprintf("disorder: %s", d.Line) }

// orderCheck follows the order of batches, one after the other.
type orderCheck struct {
	order      extsort.Order
	strict     bool // equal keys are disorder too
	started    bool
	key, value []byte // of the last record
}

// within returns the first record of a batch that is out of order with the one before it, or -1.
func (c *orderCheck) within(batch *extsort.Batch) int {
	var lastKey, lastValue []byte
	for i := range batch.Len() {
		key, value := batch.Record(i)
		if i > 0 && c.breaks(lastKey, lastValue, key, value) {
			return i
		}
		lastKey, lastValue = key, value
	}
	return -1
}

func (c *orderCheck) breaks(lastKey, lastValue, key, value []byte) bool {
	order := c.order.Compare(lastKey, lastValue, key, value)
	return order > 0 || order == 0 && c.strict
}

// follow takes the next batch, and what within found in it.
func (c *orderCheck) follow(block *record.Block, batch *extsort.Batch, disordered int) error {
	if batch.Len() == 0 {
		return nil
	}
	if key, value := batch.Record(0); c.started && c.breaks(c.key, c.value, key, value) {
		disordered = 0
	}
	if disordered >= 0 {
		_, line := batch.Record(disordered)
		const longest = 1000
		shown := block.Origin.AsStored(line[:min(len(line), longest)])
		return block.At(batch.Row(disordered, block.Origin.Format.Terminator), &Disorder{string(shown)})
	}
	key, value := batch.Record(batch.Len() - 1)
	c.key = append(c.key[:0], key...)
	c.value = append(c.value[:0], value...)
	c.started = true
	return nil
}

// Check returns an error that wraps a *Disorder if the lines of the files are not in order.
func Check(config Config, paths []string) error {
	config = config.reading()
	in, err := input.Open(paths, config.Input)
	if err != nil {
		return err
	}
	return start(config, in, func(j *job) error { return j.check(in) })
}

func (j *job) check(in *input.Reader) error {
	type checked struct {
		batch      extsort.Batch
		disordered int
	}
	check := orderCheck{order: j.keys.Order(j.tie), strict: j.Unique}
	var disorder error
	err := pipeline.Run(in, j.Resources.Threads, func() pipeline.Work[checked] {
		fill := j.newFiller()
		return func(block *record.Block, c *checked) error {
			err := fill(block, &c.batch)
			c.disordered = check.within(&c.batch)
			return err
		}
	}, func(block *record.Block, c *checked) error {
		if disorder == nil {
			disorder = block.Settle(check.follow(block, &c.batch, c.disordered))
		}
		if j.fields.verdict() == nil {
			return disorder
		}
		return nil // the disorder may only be that of a wrong separator
	})
	if err != nil {
		return err
	}
	if err := j.fields.verdict(); err != nil {
		return err
	}
	return disorder
}
