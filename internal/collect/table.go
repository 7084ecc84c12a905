package collect

import (
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/arena"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/expr"
	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// Table holds the states of one thread. When it is full it empties itself into its collector.
type Table struct {
	collector *Collector
	groups    hashtable.Table
	aggregate.Storage
	values *valueStore // nil if the plan has no lists
	limit  int
	found  []uint32
	coded  codedRows
	chosen []uint32 // if not nil, the only rows that the output needs

	unreported int // records that the census has not been told of
	mayRoute   bool
	router     *router // nil until the tables overlap

	window   int64 // of the last batch's first record
	wentBack bool  // the windows have not come in order

	absorbed struct {
		data         []byte
		keys, states []expr.Span
		ordinals     []uint64
		src          aggregate.Decoder
	}

	records        extsort.Batch
	sortKey, value []byte
	printedKey     []byte
}

func newTable(c *Collector, limit int) *Table {
	t := &Table{collector: c, limit: limit, window: aggregate.NoTime, sortKey: memory.Scratch(), value: memory.Scratch(), printedKey: memory.Scratch()}
	// Each of many tables may well stay small, and would waste most of its huge pages.
	const fewWriters = 8
	huge := c.writers <= fewWriters
	if len(c.plan.Lists) > 0 {
		t.limit = limit / 4
		t.values = newValueStore(c.plan.Lists, memory.Resources{Budget: int64(limit - t.limit), Threads: 1, TempDir: c.resources.TempDir}, huge)
		t.values.hasIntegers = &c.hasIntegers
		if c.countsValuesOnce {
			t.values.forgetRepeats()
		}
	}
	t.groups = hashtable.Table{Width: c.plan.Width, Rows: arena.New(t.limit)}
	t.Storage = aggregate.Storage{Rows: &t.groups.Rows, Extras: arena.New(t.limit)}
	t.Rows.Huge, t.Extras.Huge = t.Rows.Huge && huge, t.Extras.Huge && huge
	return t
}

// Add counts a batch of records. It takes effect by the next Settle.
func (t *Table) Add(b *aggregate.Batch) error {
	census := &t.collector.census
	canBeStaged := len(b.Written) == 0
	if !t.mayRoute || !canBeStaged || !census.tablesOverlap.Load() || t.findsNoRepeats() {
		return t.add(b)
	}
	if t.router == nil {
		if err := t.startRouting(); err != nil {
			return err
		}
	}
	return t.router.add(b)
}

// findsNoRepeats reports whether keys should be passed on at once. Lists are better kept, since only the
// last flush can leave their numbers unsorted.
func (t *Table) findsNoRepeats() bool {
	return t.values == nil && t.collector.census.repeatsAreRare.Load()
}

func (t *Table) add(b *aggregate.Batch) error {
	if t.collector.plan.Windowed && t.values == nil && len(b.Rows) > 0 {
		if err := t.leaveOldWindows(aggregate.Window(b.Keys.At(0))); err != nil {
			return err
		}
	}
	keys, plan := b.Keys.Spans, t.collector.plan
	hasOneRow := !plan.Keyed && !plan.Windowed
	if hasOneRow {
		keys = keys[:min(len(keys), 1)]
		t.unreported += len(b.Rows) - len(keys)
	}
	rows, err := t.find(b.Keys.Data, keys)
	if err != nil || len(rows) == 0 {
		return err
	} else if hasOneRow {
		return t.addToOneRow(rows[0], b)
	}
	return t.addToRows(rows, b)
}

func (t *Table) addToOneRow(row uint32, b *aggregate.Batch) error {
	t.collector.plan.AddToOneRow(&t.Storage, row, b)
	if t.values == nil {
		return nil
	}
	rows := vector.Resize(&t.found, len(b.Rows))
	for i := range rows {
		rows[i] = row
	}
	return t.values.addBatch(rows, b, t.groups.Count)
}

func (t *Table) addToRows(rows []uint32, b *aggregate.Batch) error {
	t.collector.plan.AddToCells(&t.Storage, rows, b)
	if t.values != nil {
		return t.values.addBatch(rows, b, t.groups.Count)
	}
	return nil
}

// leaveOldWindows keeps the table small enough for the cache, while the input is in order of time: the
// keys of earlier windows are then done with.
func (t *Table) leaveOldWindows(window int64) error {
	isLater := window > t.window
	t.window, t.wentBack = window, t.wentBack || window < t.window
	if !isLater || t.wentBack || t.groups.Count < hashtable.CachedSlots/8 {
		return nil
	}
	defer t.empty()
	return t.flush(shortcuts{})
}

func (t *Table) find(data []byte, keys []expr.Span) ([]uint32, error) {
	if err := t.makeRoom(len(keys)); err != nil {
		return nil, err
	}
	return t.lookUp(data, keys), nil
}

func (t *Table) lookUp(data []byte, keys []expr.Span) []uint32 {
	t.found = slices.Grow(t.found[:0], len(keys))[:len(keys)]
	if t.findsNoRepeats() {
		t.collector.isScattered.Store(true)
		t.groups.AppendUnindexed(t.found, data, keys)
	} else {
		t.groups.Find(t.found, data, keys)
	}
	t.unreported += len(keys)
	if len(t.groups.Fresh) > 0 {
		t.collector.census.note(t.groups.Fresh, t.unreported, t.collector.writers)
		t.unreported = 0
	}
	return t.found
}

// makeRoom flushes a table that is full. While hardly a key comes twice, size would do no good, so the
// table then stays small enough for the cache.
func (t *Table) makeRoom(n int) error {
	isFull := t.groups.Size(n)+t.Extras.Size() > t.limit || t.values != nil && t.values.full()
	switch {
	case isFull && t.groups.Count > 0:
		defer t.release() // so that the next keys can divide the memory differently
	case t.findsNoRepeats() && t.groups.Count >= 2*aggregate.BatchRows:
		defer t.empty()
	default:
		return nil
	}
	return t.flush(shortcuts{})
}

// Absorb merges in a portable state, or a piece of one, that stands at ordinal in the input. Ordinals
// start at 1; where order matters, they differ for the pieces of a key. It takes effect by the next Settle.
func (t *Table) Absorb(key, state []byte, ordinal uint64) error {
	a := &t.absorbed
	start := uint32(len(a.data))
	middle := start + uint32(len(key))
	a.data = append(append(a.data, key...), state...)
	a.keys = append(a.keys, expr.Span{From: start, To: middle})
	a.states = append(a.states, expr.Span{From: middle, To: uint32(len(a.data))})
	a.ordinals = append(a.ordinals, ordinal)
	if len(a.keys) < aggregate.BatchRows && len(a.data) < aggregate.StageSize {
		return nil
	}
	return t.Settle()
}

// Settle finishes the work of Add and Absorb.
func (t *Table) Settle() error {
	if t.router != nil {
		if err := t.router.deliver(true); err != nil {
			return err
		}
	}
	a := &t.absorbed
	if len(a.keys) == 0 {
		return nil
	}
	a.data = slices.Grow(a.data, memory.Padding)
	rows, err := t.find(a.data, a.keys)
	src := &a.src
	for i := 0; i < len(rows) && err == nil; i++ {
		src.Rest = a.data[a.states[i].From:a.states[i].To]
		err = t.absorb(rows[i], src, a.ordinals[i])
	}
	a.data = a.data[:0]
	a.keys = a.keys[:0]
	a.states = a.states[:0]
	a.ordinals = a.ordinals[:0]
	return err
}

func (t *Table) absorb(row uint32, src *aggregate.Decoder, ordinal uint64) error {
	plan := t.collector.plan
	plan.MergeHead(t.State(row), src, ordinal)
	var next aggregate.Item
	for i := uint32(0); len(src.Rest) > 0; i++ {
		next.Decode(plan, src)
		if src.Err != nil {
			break
		}
		t.values.sortsNumbers = true
		if err := t.values.add(row, &next, ordinal, i); err != nil {
			return err
		}
	}
	return src.Err
}

// empty forgets the states after a flush. A small table keeps its memory for the next round.
func (t *Table) empty() {
	if t.groups.Size(0)+t.Extras.Size() > min(t.limit/2, 8*memory.MiB) {
		t.release()
	}
	t.groups.Reset()
	t.coded.dictionary, t.chosen = 0, nil
	t.Extras.Reset()
}

func (t *Table) release() {
	t.groups.Release()
	t.coded.dictionary = 0
	t.Extras.Release()
	if t.values != nil {
		t.values.release()
	}
}
