package aggregate

import (
	"errors"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/extsort"
	"mrtools/internal/memory"
)

// BatchRows is how many records a batch should hold: enough for cache misses to overlap.
const BatchRows = expr.BatchRows

// stageSize is how many bytes are gathered before they are handed on.
const stageSize = 64 * memory.KiB

// ErrDamaged means that an encoded state is not one that this plan could have made.
var ErrDamaged = errors.New("an encoded state is damaged")

// Table holds the states of one thread. When it is full it empties itself into its collector.
type Table struct {
	collector *Collector
	groups    hashTable
	storage
	values  *laneValues // nil if the plan has no lanes
	limit   int
	found   []uint32
	added   int // records since the last flush
	passing int // how many more keys to hold only briefly

	unreported int // records that the census has not been told of
	mayRoute   bool
	router     *router // nil until the tables overlap

	window   int64 // of the last batch's first record
	wentBack bool  // the windows have not come in order

	absorbed struct {
		data         []byte
		keys, states []expr.Span
		ordinals     []uint64
		src          decoder
	}

	records        extsort.Batch
	sortKey, value []byte
}

func newTable(c *Collector, limit int) *Table {
	t := &Table{collector: c, limit: limit, window: NoTime, sortKey: memory.Scratch(), value: memory.Scratch()}
	// Each of many tables may well stay small, and would waste most of its huge pages.
	const fewWriters = 8
	huge := c.writers <= fewWriters
	if len(c.plan.lanes) > 0 {
		t.limit = limit / 4
		t.values = newLaneValues(c.plan.lanes, memory.Resources{Budget: int64(limit - t.limit), Threads: 1, TempDir: c.resources.TempDir}, huge)
	}
	t.groups = hashTable{width: c.plan.width, rows: newArena(t.limit)}
	t.storage = storage{rows: &t.groups.rows, extras: newArena(t.limit), newest: NoTime}
	t.rows.huge, t.extras.huge = t.rows.huge && huge, t.extras.huge && huge
	return t
}

// SetHorizon makes the collector's TakeNewest ignore the times after horizon that are added from now on.
func (t *Table) SetHorizon(horizon int64) { t.horizon = horizon }

// Add counts a batch of records. It takes effect by the next Settle.
func (t *Table) Add(b *Batch) error {
	census := &t.collector.census
	if !t.mayRoute || !census.tablesOverlap.Load() || t.findsNoRepeats() {
		return t.add(b)
	}
	if t.router == nil {
		if err := t.startRouting(); err != nil {
			return err
		}
	}
	return t.router.add(b)
}

// findsNoRepeats reports whether keys should be passed on at once. Lanes are better kept, since only the
// last flush can leave their numbers unsorted.
func (t *Table) findsNoRepeats() bool {
	return t.values == nil && t.collector.census.repeatsAreRare.Load()
}

func (t *Table) add(b *Batch) error {
	if t.collector.plan.Windowed && t.values == nil && len(b.Rows) > 0 {
		if err := t.leaveOldWindows(Window(b.Keys.At(0))); err != nil {
			return err
		}
	}
	rows, err := t.find(b.Keys.Data, b.Keys.Spans)
	if err != nil || len(rows) == 0 {
		return err
	}
	for _, cell := range t.collector.plan.cells {
		cell.add(&t.storage, rows, b)
	}
	if t.values != nil {
		return t.values.addBatch(rows, b, t.groups.count)
	}
	return nil
}

// leaveOldWindows keeps the table small enough for the cache, while the input is in order of time: the
// keys of earlier windows are then done with.
func (t *Table) leaveOldWindows(window int64) error {
	isLater := window > t.window
	t.window, t.wentBack = window, t.wentBack || window < t.window
	if !isLater || t.wentBack || t.groups.count < cachedSlots/8 {
		return nil
	}
	defer t.empty()
	return t.flush(shortcuts{})
}

func (t *Table) find(data []byte, keys []expr.Span) ([]uint32, error) {
	if err := t.makeRoom(len(keys)); err != nil {
		return nil, err
	}
	t.added += len(keys)
	t.found = slices.Grow(t.found[:0], len(keys))[:len(keys)]
	if t.findsNoRepeats() {
		t.groups.enter(t.found, data, keys)
	} else {
		t.groups.find(t.found, data, keys)
	}
	t.unreported += len(keys)
	if len(t.groups.fresh) > 0 {
		t.collector.census.note(t.groups.fresh, t.unreported, t.collector.writers)
		t.unreported = 0
	}
	return t.found, nil
}

// makeRoom flushes a table that is full. If hardly a key came twice, its size did no good, so for a
// while the table stays small enough for the cache.
func (t *Table) makeRoom(n int) error {
	count, added := t.groups.count, t.added
	full := t.groups.size(n)+t.extras.size() > t.limit || t.values != nil && t.values.full()
	passes := t.passing > 0 && count >= cachedSlots/4 || t.findsNoRepeats() && count >= 2*BatchRows
	if count == 0 || !full && !passes {
		return nil
	}
	if err := t.flush(shortcuts{}); err != nil {
		return err
	}
	t.passing -= count
	if !full {
		t.empty()
		return nil
	}
	t.release()
	if added < count+count/16 { // releasing lets the next keys divide the memory differently
		t.passing = 16 * count
	}
	return nil
}

// Absorb merges in a portable state, or a piece of one, that stands at ordinal in the input. Ordinals
// start at 1; where order matters, they differ for the pieces of a key. It takes effect by the next Settle.
func (t *Table) Absorb(key, state []byte, ordinal uint64) error {
	a := &t.absorbed
	start := uint32(len(a.data))
	middle := start + uint32(len(key))
	a.data = append(append(a.data, key...), state...)
	a.keys, a.states = append(a.keys, expr.Span{From: start, To: middle}), append(a.states, expr.Span{From: middle, To: uint32(len(a.data))})
	a.ordinals = append(a.ordinals, ordinal)
	if len(a.keys) < BatchRows && len(a.data) < stageSize {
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
		src.rest = within(a.data, a.states[i])
		err = t.absorb(rows[i], src, a.ordinals[i])
	}
	a.data, a.keys, a.states, a.ordinals = a.data[:0], a.keys[:0], a.states[:0], a.ordinals[:0]
	return err
}

func (t *Table) absorb(row uint32, src *decoder, ordinal uint64) error {
	plan := t.collector.plan
	plan.mergeHead(cellView{&t.storage, int(row)}, src, ordinal)
	var next item
	for i := uint32(0); len(src.rest) > 0; i++ {
		next.decode(plan, src)
		if src.bad {
			break
		}
		t.values.sortsNumbers = true
		if err := t.values.add(row, &next, ordinal, i); err != nil {
			return err
		}
	}
	if src.bad {
		return ErrDamaged
	}
	return nil
}

// empty forgets the states after a flush. A small table keeps its memory for the next round.
func (t *Table) empty() {
	if t.groups.size(0)+t.extras.size() > min(t.limit/2, 8*memory.MiB) {
		t.release()
	}
	t.groups.reset()
	t.extras.reset()
}

func (t *Table) release() {
	t.groups.release()
	t.extras.release()
	if t.values != nil {
		t.values.release()
	}
}
