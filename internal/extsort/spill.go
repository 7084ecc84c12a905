package extsort

import (
	"mrtools/internal/memory"
	"mrtools/internal/spool"
)

// WriteRun stores the records that produce gives its sink, as an input for a merge with the given budget.
func WriteRun(spill *spool.File, budget int64, produce func(Sink) error) (Input, error) {
	return WriteRecords(spill, budget, func(run *RunWriter) error { return produce(run.Sink()) })
}

// WriteRecords is WriteRun for records that come one at a time, in order.
func WriteRecords(spill *spool.File, budget int64, produce func(*RunWriter) error) (Input, error) {
	// Small extents let a small budget still merge hundreds of runs at once.
	extentSize := int(min(max(budget/1024, 16*memory.KiB), DefaultExtent))
	stream := spill.NewStream()
	run := NewRunWriter(stream, extentSize)
	if err := produce(run); err != nil {
		return Input{}, err
	}
	if err := run.Close(); err != nil {
		return Input{}, err
	}
	return Input{
		Open:      func() (Source, error) { return NewRunReader(stream.Reader()), nil },
		BatchSize: max(extentSize, run.largest),
		discard:   stream.Discard,
	}, nil
}
