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

	headed      bool      // the output starts with the names of the fields, if they have any
	destination io.Writer // what format.Describe is told of them; nil if it has been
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
	if (config.Input.Header || config.Input.From != "") && first.Columns == 0 {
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
	j := &job{Config: config, first: first, keys: extsort.LineKeys{Parts: parts, Exact: first.Header != nil}}
	if j.Per != "" && first.Columns > 0 {
		list, err := first.ParseList(j.Per)
		if err != nil {
			return nil, err
		}
		j.groups = key.Columns(list.Columns(first.Columns), j.Input.Format)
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
func Run(config Config, paths []string, out io.Writer) error {
	config.headed, config.destination = config.Input.Header, out
	return run(config.reading(), paths, out)
}

// reading has a table's lines checked for being whole records. Plain lines are sorted whatever they hold, as by sort.
func (c Config) reading() Config {
	if c.Input.Header || c.Input.From != "" {
		c.Input.Needs = input.WholeRecords
	}
	return c
}

func run(config Config, paths []string, out io.Writer) error {
	// Repeats must go, and disorder be found, before groups are counted.
	if config.Limit != NoLimit && (config.Merge || config.Unique && config.Per != "") {
		return limitSorted(config, paths, out)
	}
	if config.Merge {
		return merge(config, paths, out)
	}
	in, err := input.Open(paths, config.Input)
	if err != nil {
		return err
	}
	config.Resources = in.AffordFilesAhead(config.Resources)
	if config.Limit != NoLimit {
		return start(config, in, func(j *job) error { return j.limit(in, out) })
	}
	// Mapping saves copying the input into fresh memory, but must leave room for the entries.
	if size, _ := in.StoredSize(); size <= config.Resources.Budget*2/3 {
		in.MapLimit = size
		config.Resources.Budget -= size
	}
	return start(config, in, func(j *job) error { return j.sort(in, out) })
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
	if err := j.writeHeader(out); err != nil {
		return err
	}
	progress.Phase("sorting")
	return sorter.Drain(extsort.Lines(out, j.Input.Format.Terminator))
}

func (j *job) writeHeader(out io.Writer) error {
	format.Describe(j.destination, j.first.Names(), j.first.Kinds, false)
	if j.first.Header == nil || !j.headed {
		return nil
	}
	_, err := out.Write(append([]byte(string(j.first.Header)), j.Input.Format.Terminator))
	return err
}
