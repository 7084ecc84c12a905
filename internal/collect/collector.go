// Package collect keeps an aggregate's state for each key, in bounded memory, and gives them back in key order.
//
// Each thread adds records to a Table or, once many keys are in several tables, to shards that all threads
// share (shards.go). A table that is full, and every table at the end, is emptied into one external sorter
// (flush.go): a head record for each key's cells, and sorted chunks of its value lists. A merger (merge.go) joins
// the sorted records of each key, and passes the result to the output's writer.
package collect

import (
	"iter"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

// Collector gathers the states of several tables, in bounded memory, and merges them in key order.
type Collector struct {
	countsValuesOnce bool

	plan      *aggregate.Plan
	resources memory.Resources
	writers   int // how many tables there may be
	flushes   atomic.Int64
	census    census

	hasIntegers atomic.Bool // see integers.go
	isScattered atomic.Bool // some states cannot be found in the tables by their keys

	sessionGap int64                             // or 0
	fill       *window.Spec                      // or nil
	watch      func(keys iter.Seq[[]byte]) error // or nil

	mu                      sync.Mutex
	tables                  []*Table // those of the shards too
	shards                  []*shard
	sorter                  *extsort.Sorter
	firstWindow, lastWindow int64 // under Fill
}

// NewCollector returns an empty collector for so many tables, which the caller must close.
func NewCollector(plan *aggregate.Plan, resources memory.Resources, tables int) *Collector {
	return &Collector{plan: plan, resources: resources, writers: tables, sorter: extsort.New(extsort.Config{Resources: resources.Share(2)})}
}

// WatchKeys shows every key to watch before Drain gives the first state. Calls are concurrent, and keys repeat.
// It must be called before any table is in use.
func (c *Collector) WatchKeys(watch func(keys iter.Seq[[]byte]) error) { c.watch = watch }

func (c *Collector) tableLimit() int {
	const least, most = 64 * memory.KiB, 16 * memory.GiB // rows are addressed by 32 bits, in words
	return int(min(max(c.resources.Budget/2/int64(c.writers), least), most))
}

// NewTable returns a table for one thread.
func (c *Collector) NewTable() *Table {
	t := newTable(c, c.tableLimit())
	// Tables with windows stay small by leaving the old ones.
	t.mayRoute = t.limit >= leastSharedLimit && !c.plan.Windowed
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tables = append(c.tables, t)
	return t
}

func (c *Collector) receive(records *extsort.Batch) error {
	defer records.Reset()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sorter.AddBatch(records)
}

// nextChunkSize shrinks from flush to flush, so that a chunk from each of them always fits in memory.
func (c *Collector) nextChunkSize() int {
	if c.sessionGap > 0 { // a session may have chunks from any number of buckets, so none may need holding
		return 0
	}
	return int(min(4*memory.KiB, 256*memory.KiB/c.flushes.Add(1)))
}

// Drain passes the merged states to output, in key order, but does not finish that. No table may be
// in use. Afterwards the collector and its tables are empty.
func (c *Collector) Drain(output aggregate.Output) error {
	if err := c.eachTable((*Table).Settle); err != nil {
		return err
	}
	var scales []int
	plain := output.OnlyRows && c.sessionGap == 0 && c.fill == nil
	if plain && c.plan.IndexReaders() != nil {
		scales = c.alignUnsorted()
	}
	if plain && output.OnlyBest > 0 && c.watch == nil {
		c.chooseBest(output.OnlyBest)
	}
	may := shortcuts{unsorted: scales != nil, bulk: plain && c.flushes.Load() == 0, hasTexts: c.listsWithTexts()}
	if err := c.eachTable(func(t *Table) error { return t.finish(may) }); err != nil {
		return err
	}
	c.flushes.Store(0)
	c.isScattered.Store(false)
	c.census.reset()
	switch {
	case c.sessionGap > 0:
		return c.drainSessions(output)
	case c.fill != nil:
		return c.drainFilled(output)
	}
	return merge(c.plan, c.sorter, output, scales)
}

// eachTable works on the tables side by side.
func (c *Collector) eachTable(work func(*Table) error) error {
	if len(c.tables) == 1 {
		return work(c.tables[0])
	}
	var threads errgroup.Group
	for _, t := range c.tables {
		threads.Go(func() error { return work(t) })
	}
	return threads.Wait()
}

// Close frees the collector's memory and its spill files.
func (c *Collector) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tables {
		t.release()
	}
	c.sorter.Close()
}
