package mrreduce

import (
	"bytes"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// keyRange is the first and the last key fields of a block, under --sorted.
type keyRange struct {
	first, last []byte
	firstRow    int
	filled      bool
}

func (r *keyRange) reset() { r.filled = false }

// extend checks that a row's key is in order within its block.
func (r *keyRange) extend(l *loader, block *record.Block, row int, whole []byte) error {
	_, fields := l.plan.Cut(whole)
	switch {
	case !r.filled:
		r.first = append(r.first[:0], fields...)
		r.last = memory.Scratch()
		r.firstRow = row
		r.filled = true
	case bytes.Equal(r.last, fields):
		return nil
	case l.plan.CompareFields(r.last, fields) > 0:
		return block.At(row, l.disorder(block.Origin, r.last, fields))
	}
	r.last = append(r.last[:0], fields...)
	return nil
}

// orderCheck checks the order from block to block.
type orderCheck struct {
	*loader
	last    []byte
	started bool
}

func (c *orderCheck) follow(block *record.Block, keys *keyRange) error {
	if !keys.filled {
		return nil
	}
	if c.started && c.plan.CompareFields(c.last, keys.first) > 0 {
		return block.At(keys.firstRow, c.disorder(block.Origin, c.last, keys.first))
	}
	c.last, c.started = append(c.last[:0], keys.last...), true
	return nil
}

func (l *loader) disorder(origin *record.Origin, before, fields []byte) error {
	keys := schema.List{{End: bytes.Count(fields, []byte{l.plan.Separator}) + 1}}
	if !l.Merge {
		keys = l.fields.keyList
	}
	remedy := "leave out --sorted"
	keysAreInLines := l.Merge || l.Input.From == "" && !slices.ContainsFunc(l.fields.keys, func(p part) bool { return p.computed })
	if keysAreInLines && l.plan.Order == nil {
		remedy += ", or sort the input with: " + key.SortCommand(origin, keys.Columns(origin.Width())) + " -s"
	}
	return hint.Errorf(remedy, "the input is not in key order: %s follows %s", origin.Excerpt(fields), origin.Excerpt(before))
}

// sortedBlock is what a thread makes of a block.
type sortedBlock struct {
	blockSummary
	collect.Stretch
}

// reduceSorted prints block by block. Only the key that spans a block's end is carried on.
func reduceSorted(j *job) error {
	own, forOutput := j.divideBudget(j.resources)
	carry := newCarry(j.plan, own.Share(2))
	defer carry.collector.Close()
	perThread := own.Share(2 * own.Threads)
	perThread.Threads = 1
	var collectors []*collect.Collector
	defer func() {
		for _, collector := range collectors {
			collector.Close()
		}
	}()
	order := orderCheck{loader: j.loader}
	return j.printer.print(forOutput, func(output aggregate.Output) error {
		err := pipeline.Run(j.in, own.Threads, func() pipeline.Work[sortedBlock] {
			collector := collect.NewCollector(j.plan, perThread, 1)
			collectors = append(collectors, collector)
			load := j.loader.forTable(collector.NewTable())
			return func(block *record.Block, result *sortedBlock) error {
				if err := load(block, &result.blockSummary); err != nil {
					return err
				}
				return collector.DrainStretch(output, result.keys.first, result.keys.last, &result.Stretch)
			}
		}, func(block *record.Block, result *sortedBlock) error {
			sameKey := bytes.Equal(order.last, result.keys.first)
			if err := order.follow(block, &result.keys); err != nil || !result.keys.filled {
				return err
			}
			return carry.advance(&result.Stretch, sameKey, output)
		})
		if err != nil {
			return err
		}
		return carry.collector.Drain(output)
	})
}

// carry holds the state of the key that may go on in the next block.
type carry struct {
	collector *collect.Collector
	table     *collect.Table
	ordinal   uint64
}

func newCarry(plan *aggregate.Plan, resources memory.Resources) *carry {
	collector := collect.NewCollector(plan, resources, 1)
	return &carry{collector: collector, table: collector.NewTable()}
}

func (c *carry) absorb(key, piece []byte) error {
	c.ordinal++
	return c.table.Absorb(key, piece, c.ordinal)
}

// advance prints the keys that end within a stretch, and holds the stretch's last key. If sameKey is set,
// its first key is the one held so far.
func (c *carry) advance(stretch *collect.Stretch, sameKey bool, output aggregate.Output) error {
	if !sameKey {
		if err := c.collector.Drain(output); err != nil {
			return err
		}
	}
	if err := aggregate.EachEntry(stretch.First, c.absorb); err != nil || len(stretch.Last) == 0 {
		return err
	}
	if err := c.collector.Drain(output); err != nil {
		return err
	}
	if err := stretch.WriteInner(output); err != nil {
		return err
	}
	return aggregate.EachEntry(stretch.Last, c.absorb)
}
