package extsort

import (
	"cmp"
	"io"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/spool"
)

// Source yields records that are already in order and, under FirstOnly, have distinct keys.
type Source interface {
	// Next fills a batch, perhaps with nothing, or returns io.EOF.
	Next(*Batch) error
	// Close may come while a Next is still waiting, if the merge has failed.
	io.Closer
}

// Input is a source that a merge opens when it comes to it.
type Input struct {
	Open      func() (Source, error)
	BatchSize int // about the bytes of its largest batch; 0 means DefaultExtent

	discard func()
}

// Merge passes the records of all inputs to sink, in order; those of earlier inputs arrive first.
// It has at most maxOpen of them open at once, and goes through a spill if that or the budget demands.
func Merge(config Config, inputs []Input, maxOpen int, sink Sink) error {
	return (&delivery{Config: config}).merge(inputs, maxOpen, sink)
}

func (d *delivery) merge(inputs []Input, maxOpen int, sink Sink) error {
	spill := spool.NewSpill(d.TempDir)
	defer spill.Close()
	var merged []Input // stands before inputs
	for {
		all := slices.Concat(merged, inputs)
		if fanIn(all, d.Budget, maxOpen) == len(all) {
			return d.mergeOnce(all, sink)
		}
		if len(inputs) < 2 {
			merged, inputs = nil, all
		}
		group := inputs[:fanIn(inputs, d.Budget, maxOpen)]
		run, err := WriteRun(spill, d.Budget, func(sink Sink) error { return d.mergeOnce(group, sink) })
		if err != nil {
			return err
		}
		for _, input := range group {
			if input.discard != nil {
				input.discard()
			}
		}
		merged, inputs = append(merged, run), inputs[len(group):]
	}
}

// leastFanIn is how many inputs are merged at once even if their records are too long for the budget.
const leastFanIn = 4

// fanIn returns how many of the first inputs can be merged at once.
func fanIn(inputs []Input, budget int64, maxOpen int) int {
	room := mergeRoom(budget)
	for i, input := range inputs {
		room -= int64(input.batches(budget)) * input.batchCost()
		if i >= leastFanIn && room < 0 || i >= max(maxOpen, 2) {
			return i
		}
	}
	return len(inputs)
}

// mergeRoom is the memory of a merge. The least is within the allowance on top of the budget.
func mergeRoom(budget int64) int64 { return max(budget, 8*memory.MiB) }

// batchCost allows for buffers that grow in steps.
func (in Input) batchCost() int64 { return int64(cmp.Or(in.BatchSize, DefaultExtent)) * 5 / 4 }

// batches returns how many batches of an input a merge holds. Very long records are not read ahead.
func (in Input) batches(budget int64) int {
	if leastFanIn*batchesPerFeed*in.batchCost() > mergeRoom(budget) {
		return 1
	}
	return batchesPerFeed
}

func (d *delivery) mergeOnce(inputs []Input, sink Sink) error {
	cutter := cutter{Config: d.Config, step: 256, abort: make(chan struct{})}
	defer close(cutter.abort) // stops the feeds
	for _, input := range inputs {
		source, err := input.Open()
		if err != nil {
			return err
		}
		defer source.Close()
		cutter.feeds = append(cutter.feeds, startFeed(source, input.batches(d.Budget), cutter.abort))
	}
	return d.run(cutter.next, sink)
}
