// Package mrreduce prints one row for each key.
//
// Records (records.go) or partial lines (partials.go) are loaded into an aggregate.Collector, which is
// drained at the end of the input, after each block if that is in key order (sorted.go), or at each
// tick (live.go).
package mrreduce

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
)

// Config says what to compute.
type Config struct {
	Input     input.Options
	Resources memory.Resources

	Keys          string // "" makes all input one group
	Aggregates    []aggregate.Spec
	Command       string // replaces Aggregates
	ListSeparator string
	Top           int64 // or NoLimit
	Sorted        bool

	Partial, Merge bool

	Time, TimeFormat string
	Window           window.Spec // its Size is 0 if there are no windows

	Live
	Batch batch.Info
}

// NoLimit as Top keeps every row.
const NoLimit = -1

// Live holds the options for input that never ends.
type Live struct {
	Every time.Duration // 0 if there are no ticks
	State string        // the path of the state, or ""
	Flush bool
	Grace time.Duration
	Idle  *time.Duration
	TTL   time.Duration // 0 keeps keys for ever
}

// job is a Config at work on an input.
type job struct {
	Config
	plan     *aggregate.Plan
	partials *aggregate.Partials

	fields      fields
	inputHeader []byte // with its fields as they are written
	out         *headedWriter
}

// Run reduces the files. It passes its work to write, which provides the output and commits it.
func Run(config Config, paths []string, write func(work func(io.Writer) error) error) error {
	j, err := newJob(config)
	if err != nil {
		return err
	}
	run := func(reduce func(*input.Reader) error) error {
		return write(func(out io.Writer) error { return j.run(paths, out, reduce) })
	}
	switch {
	case j.State != "":
		return j.withState(run)
	case j.Every > 0:
		return run(j.reduceAtTicks)
	case j.Sorted && j.plan.Keyed && !j.plan.Windowed:
		return run(j.reduceSorted)
	}
	return run(j.reduceAll)
}

func newJob(config Config) (j *job, err error) {
	j = &job{Config: config}
	if j.Command != "" {
		j.Aggregates = []aggregate.Spec{{Op: "collect", Field: wholeLine}}
	}
	keys := aggregate.Keys{Separator: j.Input.Format.Separator, Keyed: j.Keys != "", Windowed: j.Window.Size > 0}
	j.partials = aggregate.NewPartials(keys, j.meaning())
	j.plan, err = aggregate.NewPlan(j.Aggregates, keys)
	return j, err
}

// meaning spells the options that decide what a state means. Stored states and partials are known by
// this text, so it must never change.
func (c *Config) meaning() string {
	var aggregates []string
	for _, spec := range c.Aggregates {
		aggregates = append(aggregates, spec.String())
	}
	text := "-a " + strings.Join(aggregates, ",")
	if c.Keys != "" {
		text = "-k " + c.Keys + " " + text
	}
	if w := c.Window; w.Size > 0 {
		text += fmt.Sprintf(" --window %gs --slide %gs --tz %s", w.Size.Seconds(), w.Slide.Seconds(), w.Zone)
	}
	return text
}

func (j *job) run(paths []string, out io.Writer, reduce func(*input.Reader) error) (err error) {
	in, err := input.Open(paths, j.Input)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, in.Close()) }()
	j.Resources = in.AffordFilesAhead(j.Resources)
	first, err := in.First()
	if err != nil {
		return err
	}
	if err := j.findFields(first); err != nil {
		return err
	}
	j.out = &headedWriter{out: out}
	if first.Header != nil {
		j.inputHeader = []byte(strings.Join(first.Names(), string([]byte{j.plan.Separator})))
	}
	if j.out.header, err = j.header(first); err != nil {
		return err
	}
	if err := reduce(in); err != nil {
		return err
	}
	return j.out.writeHeader()
}

// reduceAll prints when the input has ended.
func (j *job) reduceAll(in *input.Reader) error {
	own, forOutput := j.divide()
	collector := aggregate.NewCollector(j.plan, own, own.Threads)
	defer collector.Close()
	if j.printsOneRow() {
		if err := collector.NewTable().Absorb(nil, nil, 1); err != nil {
			return err
		}
	}
	if err := j.collect(in, collector, nil); err != nil {
		return err
	}
	if j.usesPanes() && !j.Partial {
		return j.mergePanes(collector, forOutput)
	}
	return j.withOutput(forOutput, collector.Drain)
}

// printsOneRow reports whether there is exactly one row, even for empty input.
func (j *job) printsOneRow() bool {
	return !j.plan.Keyed && !j.plan.Windowed && !j.Partial && j.State == "" && j.Every == 0
}

// divide shares the budget between the collector and those outputs that hold rows back.
func (j *job) divide() (own, forOutput memory.Resources) {
	own, forOutput = j.Resources, j.Resources.Share(8)
	if j.usesPanes() {
		forOutput = j.Resources.Share(2)
	} else if j.Top == NoLimit {
		return own, forOutput
	}
	own.Budget -= forOutput.Budget
	return own, forOutput
}

// loader is one thread's way to bring a block into its table.
type loader func(*record.Block, *keyRange) error

func (j *job) newLoader(table *aggregate.Table) loader {
	load := j.newPartialLoader
	if !j.Merge {
		load = j.newRecordLoader
	}
	if !j.plan.Windowed {
		return load(table)
	}
	inner := load(table)
	return func(block *record.Block, keys *keyRange) error {
		table.SetHorizon(j.now().Add(futureAllowance).UnixMilli())
		return inner(block, keys)
	}
}

// baseOrdinal is the place in the input of a block's first row.
func baseOrdinal(block *record.Block) uint64 {
	const rowBits = 30 // a block that follows a very long line may be as long
	return uint64(block.Seq)<<rowBits + 2
}

// collect loads all of source. It calls loaded, if that is not nil, as each block is done, in order.
func (j *job) collect(source pipeline.Source, collector *aggregate.Collector, loaded func()) error {
	order := orderCheck{job: j}
	return pipeline.Run(source, j.Resources.Threads, func() pipeline.Work[keyRange] {
		return pipeline.Work[keyRange](j.newLoader(collector.NewTable()))
	}, func(block *record.Block, keys *keyRange) error {
		if err := order.follow(block, keys); err != nil || loaded == nil {
			return err
		}
		loaded()
		return nil
	})
}
