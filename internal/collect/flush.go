package collect

import (
	"encoding/binary"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/memory"
)

// shortcuts are what the last flush may do if only rows are wanted, and no flush has come before.
type shortcuts struct {
	unsorted bool   // numbers go as they are (unsorted.go)
	bulk     bool   // so do short distinct values (distinct.go)
	hasTexts []bool // for each list, with bulk; without any, its integers need never be printed
}

// finish is the last flush before a drain.
func (t *Table) finish(may shortcuts) error {
	if t.groups.Count == 0 {
		return nil
	}
	defer t.empty()
	return t.flush(may)
}

// flush passes every state to the collector. Lists go first, as they fill in the tallies.
func (t *Table) flush(may shortcuts) error {
	t.collector.isScattered.Store(true)
	if t.groups.IsLarge() {
		t.groups.ReleaseIndex() // the sorter can have its pages
	}
	if watch := t.collector.watch; watch != nil {
		if err := watch(t.keys); err != nil {
			return err
		}
	}
	if t.values != nil {
		if err := t.flushLists(may); err != nil {
			return err
		}
	}
	if t.collector.fill != nil {
		if err := t.emitKeyList(); err != nil {
			return err
		}
	}
	plan := t.collector.plan
	for row, key := range t.toFlush() {
		t.Rows.Consume(8 * int(row-hashtable.KeyWords))
		data := t.appendSortKey(t.records.Data(), row, key)
		t.records.AddAppended(plan.AppendHead(data, t.State(row), false), len(data))
		if err := t.passRecords(); err != nil {
			return err
		}
	}
	return t.collector.receive(&t.records)
}

func (t *Table) keys(yield func(key []byte) bool) {
	for _, key := range t.groups.All() {
		if !yield(t.textOf(key)) {
			return
		}
	}
}

func (t *Table) appendSortKey(dst []byte, row uint32, key []byte) []byte {
	plan := t.collector.plan
	if t.collector.sessionGap == 0 {
		return appendSortable(&plan.Keys, dst, t.textOf(key))
	}
	return aggregate.AppendWindow(appendSortableFields(&plan.Keys, dst, key[aggregate.WindowSize:]), aggregate.FirstTime(t.State(row)))
}

func (t *Table) setSortKey(row uint32, key []byte) {
	t.sortKey = t.appendSortKey(t.sortKey[:0], row, key)
}

// flushLists cuts each list of each key into chunks. A chunk sorts by its key, its list and its first
// value. It holds the length of that key, and then its items.
func (t *Table) flushLists(may shortcuts) error {
	for list := 0; may.unsorted && list < len(t.values.lists); list++ {
		if err := t.flushUnsorted(list); err != nil {
			return err
		}
	}
	for list := range t.values.lists {
		if t.values.mayHoldIntegers(list) && (!may.bulk || may.hasTexts[list]) {
			held := &t.values.shorts[list]
			printShorts(memory.View[short](held.Bytes[:held.Used]))
		}
	}
	if err := t.values.startSorting(); err != nil {
		return err
	}
	plan, chunkSize := t.collector.plan, t.collector.nextChunkSize()
	var lastRow uint32
	var lastList, keyLength int
	endChunk := func() (err error) {
		if len(t.value) > 0 {
			err = t.emit()
		}
		t.value = t.value[:0]
		return err
	}
	t.value = t.value[:0]
	err := t.values.drain(may.bulk, func(row uint32, next *aggregate.Item) (err error) {
		if row != lastRow || next.List != lastList || len(t.value)+len(next.Value) > chunkSize {
			err = endChunk()
		}
		if row != lastRow {
			t.setSortKey(row, t.groups.Key(row))
			keyLength = len(t.sortKey)
		}
		if len(t.value) == 0 {
			t.sortKey = append(append(t.sortKey[:keyLength], byte(next.List)), next.Value...)
			t.value = binary.AppendUvarint(t.value, uint64(keyLength))
		}
		t.value, lastRow, lastList = next.Append(t.value), row, next.List
		if list := &plan.Lists[next.List]; list.Numbers {
			t.Rows.Words[int(row)+list.Tally] += next.Count
		}
		return err
	}, endChunk)
	for list := 0; may.bulk && err == nil && list < len(plan.Lists); list++ {
		err = t.flushBulk(list)
	}
	return err
}

func (t *Table) emit() error {
	t.records.Add(t.sortKey, t.value)
	return t.passRecords()
}

// passRecords hands the records on, if there are enough.
func (t *Table) passRecords() error {
	if t.records.Size() < aggregate.StageSize {
		return nil
	}
	return t.collector.receive(&t.records)
}
