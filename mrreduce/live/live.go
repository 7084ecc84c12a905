// Package live is mrreduce on input that never ends.
//
// New records gather in a collector. A tick (tick.go) joins their states with those that are held, in a
// tree on disk (package lsm), and prints running totals (totals.go) or the windows that have closed
// (closing.go). Ticks come from a timer (every.go), or each run is one and saves the tree (state.go).
package live

import (
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/batch"
	"mrtools/internal/collect"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// Options say when ticks come, and what they keep.
type Options struct {
	Every   time.Duration // 0 if there is no timer
	State   string        // the path of the state, or ""
	Flush   bool
	Convert bool
	Grace   time.Duration
	Idle    *time.Duration
	Revise  time.Duration // 0 keeps no closed window
	TTL     time.Duration // 0 keeps keys for ever
	Batch   batch.Info
}

// Horizon returns the latest time that can advance event time, if only as far as the clock. A run that is
// one tick has one reading of the clock, so that it can be repeated.
func (o *Options) Horizon() int64 {
	clock := o.Batch.Clock
	if o.Every > 0 {
		clock = time.Now()
	}
	return clock.Add(futureAllowance).UnixMilli()
}

// Job is what ticks need of a run whose input and output are open.
type Job struct {
	Options
	Plan       *aggregate.Plan
	Aggregates []aggregate.Spec
	Window     window.Spec
	Top        int64 // negative for every row

	In             *input.Reader
	Own, ForOutput memory.Resources

	// Collect loads all of source, and calls loaded, if that is not nil, as each block is done.
	Collect func(source pipeline.Source, into *collect.Collector, loaded func()) error
	// TakeEvents returns the times that have been loaded since its last call. No block may be on its way.
	TakeEvents func() EventTimes
	// Rows returns the output that prints rows.
	Rows func(resources memory.Resources, newMargins func() aggregate.Margins) aggregate.Output
	// WindowMargins puts a window's start before its rows, and its status after them.
	WindowMargins func(status func(start, end int64) (word string, keepAll bool)) aggregate.Margins
	// PrintPartials is nil without --partial.
	PrintPartials func(*collect.Collector) error
	// Header is that of the output. It is nil without -H, and if the input is empty.
	Header []byte
	// Kinds are the types that the input gives the key's fields, and then the aggregates' fields.
	Kinds []schema.Type
	// Describe gives the output another header and other kinds, before its first row.
	Describe func(header []byte, kinds []schema.Type)
}
