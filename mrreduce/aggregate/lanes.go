package aggregate

import (
	"bytes"
	"encoding/binary"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/extsort"
	"mrtools/internal/memory"
)

// laneValues holds the values of a table's lanes, and sorts them by row, lane and value. A small hash
// table in front of the sorter counts repeats, so that a few distinct values take little memory.
// Once that proves of little use, short values go to a shortList instead.
type laneValues struct {
	lanes  []lane
	recent hashTable
	sorter *extsort.Sorter
	budget int
	size   int // of what the sorter and the lists hold

	unsorted     []unsortedList // for each lane
	sortsNumbers bool           // some numbers are not in those

	lists   []shortList // for each lane
	scratch arena       // for sorting them

	data   []byte
	staged []expr.Span
	counts []uint64
	found  []uint32
	number []byte
}

const (
	valueAt = 5 // after the row and the lane
	// placeSize is what a collected value has in front while it is being sorted: its ordinal, and its
	// index among the values that share that.
	placeSize  = 12
	recentSize = 768 * memory.KiB
	sortCost   = 30 // of a record in a sorter, besides its bytes
)

func newLaneValues(lanes []lane, resources memory.Resources, huge bool) *laneValues {
	v := &laneValues{
		lanes: lanes, recent: hashTable{width: 1}, budget: int(resources.Budget), scratch: newArena(int(resources.Budget)),
		sorter: extsort.New(extsort.Config{Resources: resources}), lists: make([]shortList, len(lanes)), number: memory.Scratch(),
	}
	v.unsorted = make([]unsortedList, len(lanes))
	for i := range v.lists {
		empty := arena{most: v.budget, huge: huge && v.budget/len(lanes) >= 16*memory.HugePage}
		v.lists[i].arena, v.unsorted[i].rows, v.unsorted[i].units = empty, empty, empty
	}
	return v
}

func (v *laneValues) release() {
	v.sorter.Close()
	v.scratch.release()
	for i := range v.lists {
		v.lists[i].release()
		v.unsorted[i].release()
	}
}

func (v *laneValues) full() bool { return v.size > max(v.budget-2*recentSize, 0) }

// addBatch is told how many keys the table has.
func (v *laneValues) addBatch(rows []uint32, b *Batch, keys int) (err error) {
	for index, lane := range v.lanes {
		if lane.kind == numberLane {
			err = v.addNumbers(rows, index, &b.Numbers[lane.input], keys)
		} else {
			err = v.addTexts(rows, index, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *laneValues) addTexts(rows []uint32, lane int, b *Batch) error {
	texts := &b.Texts[v.lanes[lane].input]
	if v.lists[lane].inUse && !slices.ContainsFunc(texts.Spans, func(s expr.Span) bool { return s.To-s.From > shortValue }) {
		shorts := v.lists[lane].extend(len(rows))
		for i, row := range rows {
			shorts[i] = newShort(row, texts.At(i))
		}
		v.size += 2 * shortSize * len(rows)
		return nil
	}
	for i, row := range rows {
		if err := v.add(row, &item{lane: lane, value: texts.At(i), count: 1}, b.Base+uint64(b.Rows[i]), 0); err != nil {
			return err
		}
	}
	return nil
}

func (v *laneValues) addNumbers(rows []uint32, lane int, numbers *expr.Numbers, keys int) error {
	list := &v.unsorted[lane]
	if before := list.count; (!v.sortsNumbers || list.counted) && list.add(rows, numbers) {
		v.size += unsortedCost * (list.count - before)
		if list.mustRepeat(keys) {
			return v.countRepeats(lane)
		}
		return nil
	}
	err := v.startSorting()
	for i := 0; i < len(rows) && err == nil; i++ {
		if !isEmpty(numbers.Empty, i) {
			err = v.addNumber(rows[i], lane, numbers.At(i), 1)
		}
	}
	return err
}

func (v *laneValues) addNumber(row uint32, lane int, n decimal.Number, count uint64) error {
	v.number = n.AppendOrdered(v.number[:0])
	return v.add(row, &item{lane: lane, value: v.number, count: count}, 0, 0)
}

func (v *laneValues) add(row uint32, next *item, ordinal uint64, index uint32) error {
	if list := &v.lists[next.lane]; list.inUse && len(next.value) <= shortValue && next.count == 1 {
		list.extend(1)[0] = newShort(row, next.value)
		v.size += 2 * shortSize
		return nil
	}
	start := len(v.data)
	v.data = append(binary.BigEndian.AppendUint32(v.data, row), byte(next.lane))
	if v.lanes[next.lane].kind == collectLane {
		v.data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(v.data, ordinal), index)
	}
	v.data = append(v.data, next.value...)
	v.staged, v.counts = append(v.staged, expr.Span{From: uint32(start), To: uint32(len(v.data))}), append(v.counts, next.count)
	if len(v.staged) < BatchRows && len(v.data) < stageSize {
		return nil
	}
	v.countStaged()
	if v.recent.size(BatchRows) < recentSize {
		return nil
	}
	v.chooseLists()
	return v.sortRecent()
}

// chooseLists turns to the lists of those lanes whose recent values were mostly new.
func (v *laneValues) chooseLists() {
	surplus := make([]int64, len(v.lanes))
	for row, key := range v.recent.all() {
		const worthCounting = 4 // occurrences of a value
		surplus[key[valueAt-1]] += worthCounting - int64(v.recent.rows.words[row])
	}
	for i, lane := range v.lanes {
		v.lists[i].inUse = v.lists[i].inUse || surplus[i] > 0 && lane.kind != collectLane
	}
}

func (v *laneValues) countStaged() {
	v.data, v.found = slices.Grow(v.data, memory.Padding), slices.Grow(v.found[:0], len(v.staged))[:len(v.staged)]
	v.recent.find(v.found, v.data, v.staged)
	for i, row := range v.found {
		v.recent.rows.words[row] += v.counts[i]
	}
	v.data, v.staged, v.counts = v.data[:0], v.staged[:0], v.counts[:0]
}

func (v *laneValues) sortRecent() error {
	defer v.recent.reset()
	for row, key := range v.recent.all() {
		v.number = binary.AppendUvarint(v.number[:0], v.recent.rows.words[row])
		v.size += sortCost + len(key) + len(v.number)
		if err := v.sorter.Add(key, v.number); err != nil {
			return err
		}
	}
	return nil
}

// drain passes on every value. They come in a few sorted stretches, and end is called after each. If bulk is
// set, the short values of distinct lanes are left in their lists instead.
func (v *laneValues) drain(bulk bool, use func(row uint32, next *item) error, end func() error) error {
	stays := func(lane int) bool { return bulk && v.lanes[lane].kind == distinctLane }
	for lane := range v.lists {
		if stays(lane) {
			continue
		}
		if err := v.lists[lane].drain(lane, &v.scratch, use); err != nil {
			return err
		}
		if err := end(); err != nil {
			return err
		}
	}
	v.scratch.release()
	err := v.drainSorter(func(row uint32, next *item) error {
		if !stays(next.lane) || len(next.value) > shortValue {
			return use(row, next)
		}
		v.lists[next.lane].extend(1)[0] = newShort(row, next.value)
		return nil
	})
	if err != nil {
		return err
	}
	return end()
}

func (v *laneValues) drainSorter(use func(row uint32, next *item) error) error {
	v.countStaged()
	if err := v.sortRecent(); err != nil {
		return err
	}
	v.size = 0
	var last []byte
	var done item
	pass := func() error {
		if len(last) == 0 {
			return nil
		}
		done.lane, done.value = int(last[valueAt-1]), last[valueAt:]
		return use(binary.BigEndian.Uint32(last), &done)
	}
	err := v.sorter.Drain(extsort.Each(func(key, value []byte) (err error) {
		if !bytes.Equal(key, last) {
			err = pass()
			last, done.count = slices.Grow(append(last[:0], key...), memory.Padding), 0
		}
		more, _ := binary.Uvarint(value)
		done.count += more
		return err
	}))
	if err != nil {
		return err
	}
	return pass()
}
