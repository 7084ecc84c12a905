package aggregate

import "encoding/binary"

// shortcuts are what the last flush may do if only rows are wanted, and no flush has come before.
type shortcuts struct {
	unsorted bool // numbers go as they are (unsorted.go)
	bulk     bool // so do short distinct values (distinct.go)
}

// finish is the last flush before a drain.
func (t *Table) finish(may shortcuts) error {
	if t.groups.count == 0 {
		return nil
	}
	defer t.empty()
	return t.flush(may)
}

// flush passes every state to the collector. Lanes go first, as they fill in the tallies.
func (t *Table) flush(may shortcuts) error {
	t.added = 0
	if len(t.groups.slots) > cachedSlots {
		t.groups.releaseIndex() // the sorter can have its pages
	}
	if t.values != nil {
		if err := t.flushLanes(may); err != nil {
			return err
		}
	}
	if t.collector.fill != nil {
		if err := t.emitKeyList(); err != nil {
			return err
		}
	}
	plan := t.collector.plan
	for row, key := range t.groups.all() {
		t.rows.consume(8 * int(row-keyWords))
		data := t.appendSortKey(t.records.Data(), row, key)
		t.records.AddAppended(plan.appendHead(data, cellView{&t.storage, int(row)}, false), len(data))
		if err := t.passRecords(); err != nil {
			return err
		}
	}
	return t.collector.receive(&t.records)
}

func (t *Table) appendSortKey(dst []byte, row uint32, key []byte) []byte {
	plan := t.collector.plan
	if t.collector.sessionGap == 0 {
		return plan.appendSortable(dst, key)
	}
	return AppendWindow(plan.appendSortableFields(dst, key[WindowSize:]), firstTime(cellView{&t.storage, int(row)}))
}

func (t *Table) setSortKey(row uint32, key []byte) {
	t.sortKey = t.appendSortKey(t.sortKey[:0], row, key)
}

// flushLanes cuts each lane of each key into chunks. A chunk sorts by its key, its lane and its first
// value. It holds the length of that key, and then its items.
func (t *Table) flushLanes(may shortcuts) error {
	for lane := 0; may.unsorted && lane < len(t.values.lanes); lane++ {
		if err := t.flushUnsorted(lane); err != nil {
			return err
		}
	}
	if err := t.values.startSorting(); err != nil {
		return err
	}
	plan, chunkSize := t.collector.plan, t.collector.nextChunkSize()
	var lastRow uint32
	var lastLane, keyLength int
	endChunk := func() (err error) {
		if len(t.value) > 0 {
			err = t.emit()
		}
		t.value = t.value[:0]
		return err
	}
	t.value = t.value[:0]
	err := t.values.drain(may.bulk, func(row uint32, next *item) (err error) {
		if row != lastRow || next.lane != lastLane || len(t.value)+len(next.value) > chunkSize {
			err = endChunk()
		}
		if row != lastRow {
			t.setSortKey(row, t.groups.key(row))
			keyLength = len(t.sortKey)
		}
		if len(t.value) == 0 {
			t.sortKey = append(append(t.sortKey[:keyLength], byte(next.lane)), next.value...)
			t.value = binary.AppendUvarint(t.value, uint64(keyLength))
		}
		t.value, lastRow, lastLane = next.append(t.value), row, next.lane
		if lane := &plan.lanes[next.lane]; lane.kind == numberLane {
			t.rows.words[int(row)+lane.tally] += next.count
		}
		return err
	}, endChunk)
	for lane := 0; may.bulk && err == nil && lane < len(plan.lanes); lane++ {
		err = t.flushBulk(lane)
	}
	return err
}

func (t *Table) emit() error {
	t.records.Add(t.sortKey, t.value)
	return t.passRecords()
}

// passRecords hands the records on, if there are enough.
func (t *Table) passRecords() error {
	if t.records.Size() < stageSize {
		return nil
	}
	return t.collector.receive(&t.records)
}
