// Package mrsort sorts, merges and checks lines as GNU sort does in the C locale.
package mrsort

import (
	"io"
	"slices"
	"time"

	"mrtools/internal/extsort"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// NoLimit is the Limit that keeps every line.
const NoLimit = -1

// Config is what to sort by, and with what.
type Config struct {
	Input          input.Options
	SeparatorGiven bool
	Keys           []string
	Flags          key.Flags
	Stable, Unique bool
	Merge          bool
	Limit          int64
	Per            string
	Seed           uint64         // of the order of -R
	Zone           *time.Location // of times that name none
	Resources      memory.Resources
}

// job is a Config applied to an input's header.
type job struct {
	Config
	first  *record.Origin
	keys   extsort.LineKeys
	groups []key.Part // of --per
	tie    extsort.Tie
	fields *separatorWatch
}

// newJob returns nil if there is nothing to do: no header to find names in means no lines either.
func newJob(config Config, first *record.Origin) (*job, error) {
	if (config.Input.Header || config.Input.From != "") && first.Width() == 0 {
		return nil, nil
	}
	parts, err := key.Parse(config.Keys, config.Flags, first)
	if err != nil {
		return nil, err
	}
	for i := range parts {
		if parts[i].Random {
			parts[i].Seed = config.Seed
		}
		if parts[i].Time {
			parts[i].Zone = config.Zone
		}
	}
	j := &job{Config: config, first: first, keys: extsort.LineKeys{Parts: parts, Exact: first.IsNamed()}}
	if j.Per != "" && first.Width() > 0 {
		list, err := first.ParseList(j.Per)
		if err != nil {
			return nil, err
		}
		j.groups = key.Columns(list.Columns(first.Width()), j.Input.Format)
	}
	switch {
	case config.Unique:
		j.tie = extsort.FirstOnly
	case config.Stable:
		j.tie = extsort.ByArrival
	case config.Flags.Reverse:
		j.tie = extsort.ByValueDescending
	default:
		j.tie = extsort.ByValue
	}
	j.fields = watchSeparator(config, slices.Concat(parts, j.groups), first)
	return j, nil
}

// start reads up to the first line of in, and runs work if there is any to do. It closes in.
func start(config Config, in *input.Reader, work func(*job) error) (err error) {
	defer func() {
		if closeErr := in.Close(); closeErr != nil { // the cause of any other failure
			err = closeErr
		}
	}()
	first, err := in.First()
	if err != nil {
		return err
	}
	j, err := newJob(config, first)
	if j == nil {
		return err
	}
	return work(j)
}

// Run writes the lines of the files to out, in order.
func Run(config Config, paths []string, out *format.Sink) error {
	config = config.reading()
	// Repeats must go, and disorder be found, before groups are counted.
	limitsAfterwards := config.Limit != NoLimit && (config.Merge || config.Unique && config.Per != "")
	if limitsAfterwards {
		config.Resources = config.Resources.Share(2)
	}
	in, others, err := open(&config, paths, config.Limit == NoLimit || limitsAfterwards)
	if err != nil {
		return err
	}
	return start(config, in, func(j *job) error {
		out.Begin(j.first)
		order := func(out io.Writer) error { return j.sort(in, out) }
		if j.Merge {
			order = func(out io.Writer) error { return j.merge(in, others, out) }
		}
		switch {
		case limitsAfterwards:
			return j.limitOrdered(order, out)
		case j.Limit != NoLimit:
			return j.limit(in, out)
		}
		return order(out)
	})
}

// reading has a table's lines checked for being whole records. Plain lines are sorted whatever they hold, as by sort.
func (c Config) reading() Config {
	if c.Input.Header || c.Input.From != "" || c.Input.Names != nil {
		c.Input.Needs, c.Input.Copies = input.WholeRecords, true
	}
	return c
}

// open returns the reader of the files or, for a merge, that of the first and then the others. It takes the reader's
// needs out of the config's resources.
func open(config *Config, paths []string, keepsEveryLine bool) (in *input.Reader, others []source.Input, err error) {
	if config.Merge {
		return openFirst(config.Input, paths)
	}
	if in, err = input.Open(paths, config.Input); err != nil {
		return nil, nil, err
	}
	config.Resources = in.AffordFilesAhead(config.Resources)
	// Mapping saves copying the input into fresh memory, but must leave room for the entries.
	if size, _ := in.StoredSize(); keepsEveryLine && size <= config.Resources.Budget*2/3 {
		in.MapLimit = size
		config.Resources.Budget -= size
	}
	return in, nil, nil
}

func (j *job) sort(in *input.Reader, out io.Writer) error {
	sorter := extsort.New(extsort.Config{Order: j.keys.Order(j.tie), Resources: j.Resources})
	defer sorter.Close()
	err := pipeline.Run(in, j.Resources.Threads, j.newFiller, func(_ *record.Block, batch *extsort.Batch) error {
		return sorter.AddBatch(batch)
	})
	if err != nil {
		return err
	}
	return j.write(sorter, out)
}

func (j *job) newFiller() pipeline.Work[extsort.Batch] {
	fill := j.keys.NewFiller()
	return func(block *record.Block, batch *extsort.Batch) error {
		j.fields.look(block)
		return fill(block, batch)
	}
}

// write ends a job that has read all of its input.
func (j *job) write(sorter *extsort.Sorter, out io.Writer) error {
	if err := j.fields.verdict(); err != nil {
		return err
	}
	progress.Phase("sorting")
	return sorter.Drain(extsort.Lines(out, j.Input.Format.Terminator))
}
