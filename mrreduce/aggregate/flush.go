package aggregate

import "encoding/binary"

// flush passes every state to the collector. Lanes go first, as they fill in the tallies.
// unsorted says that numbers are to go as they are.
func (t *Table) flush(unsorted bool) error {
	t.added = 0
	if len(t.groups.slots) > cachedSlots {
		t.groups.releaseIndex() // the sorter can have its pages
	}
	if t.values != nil {
		if err := t.flushLanes(unsorted); err != nil {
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
		t.setSortKey(row, key)
		t.value = plan.appendHead(t.value[:0], cellView{&t.storage, int(row)}, false)
		if err := t.emit(); err != nil {
			return err
		}
	}
	return t.collector.receive(&t.records)
}

func (t *Table) setSortKey(row uint32, key []byte) {
	plan := t.collector.plan
	if t.collector.sessionGap == 0 {
		t.sortKey = plan.appendSortable(t.sortKey[:0], key)
		return
	}
	t.sortKey = AppendWindow(plan.appendSortableFields(t.sortKey[:0], key[WindowSize:]), firstTime(cellView{&t.storage, int(row)}))
}

// flushLanes cuts each lane of each key into chunks. A chunk sorts by its key, its lane and its first
// value. It holds the length of that key, and then its items.
func (t *Table) flushLanes(unsorted bool) error {
	for lane := 0; unsorted && lane < len(t.values.lanes); lane++ {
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
	return t.values.drain(func(row uint32, next *item) (err error) {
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
}

func (t *Table) emit() error {
	if t.records.Add(t.sortKey, t.value); t.records.Size() < stageSize {
		return nil
	}
	return t.collector.receive(&t.records)
}
