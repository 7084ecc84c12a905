package mrreduce

import (
	"bytes"
	"fmt"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/shell"
)

// keyRange is the first and the last key fields of a block, under --sorted.
type keyRange struct {
	first, last []byte
	firstRow    int
	filled      bool
}

func (r *keyRange) reset() { r.filled = false }

// extend checks that a row's key is in order within its block.
func (r *keyRange) extend(j *job, block *record.Block, row int, key []byte) error {
	_, fields := j.plan.Cut(key)
	if !r.filled {
		r.first, r.firstRow, r.filled = append(r.first[:0], fields...), row, true
	} else if order := j.plan.CompareFields(r.last, fields); order == 0 {
		return nil
	} else if order > 0 {
		return block.At(row, j.disorder(block.Origin, r.last, fields))
	}
	r.last = append(r.last[:0], fields...)
	return nil
}

// orderCheck checks the order from block to block.
type orderCheck struct {
	*job
	last []byte
}

func (c *orderCheck) follow(block *record.Block, keys *keyRange) error {
	if !keys.filled {
		return nil
	}
	if c.plan.CompareFields(c.last, keys.first) > 0 {
		return block.At(keys.firstRow, c.disorder(block.Origin, c.last, keys.first))
	}
	c.last = append(c.last[:0], keys.last...)
	return nil
}

func (j *job) disorder(origin *record.Origin, before, key []byte) error {
	command := []string{"mrsort -s"}
	if j.Input.Header {
		command = append(command, "-H")
	}
	if origin.Format.Blanks {
		command = append(command, "-w -b")
	} else if separator := origin.Format.Separator; separator != '\t' {
		command = append(command, "-t", shell.Quote(string([]byte{separator})))
	}
	width := bytes.Count(key, []byte{j.plan.Separator}) + 1
	keys := j.fields.keys
	if j.Merge {
		keys = record.List{{First: 0, End: width}}
	}
	for _, column := range keys.Columns(origin.Columns) {
		command = append(command, fmt.Sprintf("-k%d,%[1]d", column+1))
	}
	return hint.Errorf("leave out --sorted, or sort the input with: "+strings.Join(command, " "),
		"the input is not in key order: %s follows %s", record.Excerpt(key), record.Excerpt(before))
}

// sortedBlock is what a thread makes of a block.
type sortedBlock struct {
	keyRange
	aggregate.Stretch
}

// reduceSorted prints block by block. Only the key that spans a block's end is carried on.
func (j *job) reduceSorted(in *input.Reader) error {
	own, forOutput := j.divide()
	carry := newAbsorber(j.plan, own.Share(2))
	defer carry.collector.Close()
	perThread := own.Share(2 * own.Threads)
	perThread.Threads = 1
	var collectors []*aggregate.Collector
	defer func() {
		for _, collector := range collectors {
			collector.Close()
		}
	}()
	order := orderCheck{job: j}
	return j.withOutput(forOutput, func(output aggregate.Output) error {
		err := pipeline.Run(in, own.Threads, func() pipeline.Work[sortedBlock] {
			collector := aggregate.NewCollector(j.plan, perThread, 1)
			collectors = append(collectors, collector)
			load := j.newLoader(collector.NewTable())
			return func(block *record.Block, result *sortedBlock) error {
				if err := load(block, &result.keyRange); err != nil {
					return err
				}
				return collector.DrainStretch(output, result.first, result.last, &result.Stretch)
			}
		}, func(block *record.Block, result *sortedBlock) error {
			sameKey := bytes.Equal(order.last, result.first)
			if err := order.follow(block, &result.keyRange); err != nil || !result.filled {
				return err
			}
			return carry.over(&result.Stretch, sameKey, output)
		})
		if err != nil {
			return err
		}
		return carry.collector.Drain(output)
	})
}

// absorber is a collector that one thread fills with portable states, in input order.
type absorber struct {
	collector *aggregate.Collector
	table     *aggregate.Table
	ordinal   uint64
}

func newAbsorber(plan *aggregate.Plan, resources memory.Resources) *absorber {
	collector := aggregate.NewCollector(plan, resources, 1)
	return &absorber{collector: collector, table: collector.NewTable()}
}

func (a *absorber) absorb(key, piece []byte) error {
	a.ordinal++
	return a.table.Absorb(key, piece, a.ordinal)
}

// over carries a key over a stretch: the one held so far, or else the stretch's last.
func (a *absorber) over(stretch *aggregate.Stretch, sameKey bool, output aggregate.Output) error {
	if !sameKey {
		if err := a.collector.Drain(output); err != nil {
			return err
		}
	}
	if err := aggregate.EachEntry(stretch.First, a.absorb); err != nil || len(stretch.Last) == 0 {
		return err
	}
	if err := a.collector.Drain(output); err != nil {
		return err
	}
	if err := stretch.WriteInner(output); err != nil {
		return err
	}
	return aggregate.EachEntry(stretch.Last, a.absorb)
}
