package aggregate

import (
	"bytes"
	"sort"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

// Collector gathers the states of several tables, in bounded memory, and merges them in key order.
type Collector struct {
	plan      *Plan
	resources memory.Resources
	writers   int // how many tables there may be
	flushes   atomic.Int64
	census    census

	sessionGap int64        // or 0
	fill       *window.Spec // or nil

	mu                      sync.Mutex
	tables                  []*Table // those of the shards too
	shards                  []*shard
	sorter                  *extsort.Sorter
	firstWindow, lastWindow int64 // under Fill
}

// NewCollector returns an empty collector for so many tables, which the caller must close.
func NewCollector(plan *Plan, resources memory.Resources, tables int) *Collector {
	return &Collector{plan: plan, resources: resources, writers: tables, sorter: extsort.New(extsort.Config{Resources: resources.Share(2)})}
}

func (c *Collector) tableLimit() int {
	const least, most = 64 * memory.KiB, 16 * memory.GiB // rows are addressed by 32 bits, in words
	return int(min(max(c.resources.Budget/2/int64(c.writers), least), most))
}

// NewTable returns a table for one thread.
func (c *Collector) NewTable() *Table {
	t := newTable(c, c.tableLimit())
	// Tables with windows stay small by leaving the old ones, and each has a horizon of its own.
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

// TakeNewest returns the latest event time that was added since the last call, or NoTime. No table may
// be in use or unsettled.
func (c *Collector) TakeNewest() int64 {
	newest := int64(NoTime)
	for _, t := range c.tables {
		newest, t.newest = max(newest, t.newest), NoTime
	}
	return newest
}

// Drain passes the merged states to output, in key order, but does not finish that. No table may be
// in use. Afterwards the collector and its tables are empty.
func (c *Collector) Drain(output Output) error {
	if err := c.eachTable((*Table).Settle); err != nil {
		return err
	}
	var scales []int
	plain := output.onlyRows && c.sessionGap == 0 && c.fill == nil
	if plain && c.plan.picksNumbers() {
		scales = c.alignUnsorted()
	}
	may := shortcuts{unsorted: scales != nil, bulk: plain && c.flushes.Load() == 0}
	if err := c.eachTable(func(t *Table) error { return t.finish(may) }); err != nil {
		return err
	}
	c.flushes.Store(0)
	c.census.reset()
	switch {
	case c.sessionGap > 0:
		return c.drainSessions(output)
	case c.fill != nil:
		return c.drainFilled(output)
	}
	return fold(c.plan, c.sorter, output, scales)
}

// fold drains a sorter of heads and chunks. If scales is not nil, numbers are unsorted, and it has the scale of each lane.
func fold(plan *Plan, sorter *extsort.Sorter, output Output, scales []int) error {
	makeFolder := func() *folder {
		f := newFolder(plan, output)
		if scales != nil {
			f.picker = &picker{plan: plan, scales: scales}
		}
		return f
	}
	serial := makeFolder()
	folders := sync.Pool{New: func() any { return makeFolder() }}
	// A key at either end of some records may go on in their neighbours, so it is folded in turn.
	// The keys between are folded side by side.
	err := sorter.Drain(extsort.Sink{
		Encode: func(dst []byte, records extsort.Records) []byte {
			f, _ := folders.Get().(*folder)
			defer folders.Put(f)
			f.out = dst
			f.addWhole(records.Slice(innerKeys(records)))
			dst, f.out = f.out, nil
			return dst
		},
		Write: func(inner []byte, records extsort.Records) error { return serial.addEnds(records, inner, output) },
	})
	if err != nil {
		return err
	}
	serial.end()
	return serial.writeTo(output, 0)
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

// innerKeys returns the stretch of records that have neither the first one's key nor the last one's.
func innerKeys(records extsort.Records) (from, to int) {
	n := records.Len()
	first, last := keyOf(records.At(0)), keyOf(records.At(n-1))
	has := func(i int, key []byte) bool { return bytes.Equal(keyOf(records.At(i)), key) }
	from = sort.Search(n, func(i int) bool { return !has(i, first) })
	return from, max(from, sort.Search(n, func(i int) bool { return has(i, last) }))
}

// addWhole folds records that are all that their keys have.
func (f *folder) addWhole(records extsort.Records) {
	if w, isRows := f.writer.(*rowWriter); !isRows || w.margins != nil || len(f.plan.lanes) > 0 || f.plan.Windowed {
		for key, value := range records.All() {
			f.add(key, value)
		}
		f.end()
		return
	}
	// Rows of cells alone need no writer, and no copy of their keys.
	var current []byte
	for key, value := range records.All() {
		if string(key) != string(current) {
			f.printCells(current)
			current = key
		}
		f.src.rest = value
		f.plan.mergeHead(f.state, &f.src, 0)
	}
	f.printCells(current)
}

func (f *folder) printCells(sortKey []byte) {
	if sortKey == nil {
		return
	}
	row, plan := f.plan.appendPlain(f.out, sortKey), f.plan
	for i := range plan.columns {
		row = plan.columns[i].print(append(row, plan.Separator), f.state)
	}
	row = append(row, '\n')
	f.out = row
	f.clear()
}

// addEnds folds the records at both ends, and between them writes what was made of the others.
func (f *folder) addEnds(records extsort.Records, inner []byte, output Output) error {
	from, to := innerKeys(records)
	for key, value := range records.Slice(0, from).All() {
		f.add(key, value)
	}
	if len(inner) > 0 {
		f.end()
		if err := f.writeTo(output, 0); err != nil {
			return err
		}
		if err := output.write(inner); err != nil {
			return err
		}
	}
	for key, value := range records.Slice(to, records.Len()).All() {
		f.add(key, value)
	}
	return f.writeTo(output, stageSize)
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
