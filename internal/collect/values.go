package collect

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/arena"
	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/vector"
)

// valueStore holds the values of a table's lists, and sorts them by row, list and value. A small hash
// table in front of the sorter counts repeats, so that a few distinct values take little memory.
// Once that proves of little use, short values go to shortValues instead.
type valueStore struct {
	lists       []aggregate.ValueList
	recent      hashtable.Table
	recentLimit int // in bytes
	sorter      *extsort.Sorter
	budget      int
	size        int // of what the sorter, unsorted and shorts hold

	unsorted     []unsortedNumbers // for each list
	sortsNumbers bool              // some numbers are not in those

	shorts   []shortValues // for each list
	seenSize int           // that each of those may spend on finding repeats
	scratch  arena.Arena   // for sorting them

	hasIntegers *atomic.Bool // the collector's

	data   []byte
	staged []expr.Span
	counts []uint64
	found  []uint32
	others []uint32 // the indexes in a batch of the values that are no shorts
	number []byte
}

const (
	valueAt = 5 // after the row and the list
	// placeSize is what a collected value has in front while it is being sorted: its ordinal, and its
	// index among the values that share that.
	placeSize  = 12
	recentSize = 768 * memory.KiB
	sortCost   = 30 // of a record in a sorter, besides its bytes
)

func newValueStore(lists []aggregate.ValueList, resources memory.Resources, huge bool) *valueStore {
	v := &valueStore{
		lists: lists, recentLimit: recentSize, recent: hashtable.Table{Width: 1}, budget: int(resources.Budget), scratch: arena.New(int(resources.Budget)),
		sorter: extsort.New(extsort.Config{Resources: resources}), shorts: make([]shortValues, len(lists)), number: memory.Scratch(),
	}
	v.unsorted = make([]unsortedNumbers, len(lists))
	for i := range v.shorts {
		empty := arena.Arena{Limit: v.budget, Huge: huge && v.budget/len(lists) >= 16*memory.HugePage}
		v.shorts[i].Arena = empty
		v.unsorted[i].rows = empty
		v.unsorted[i].units = empty
	}
	return v
}

// forgetRepeats gives a part of the budget to seenShorts.
func (v *valueStore) forgetRepeats() {
	v.seenSize = min(v.budget/16/len(v.lists), 16*memory.MiB)
	v.budget -= v.seenSize * len(v.lists)
}

func (v *valueStore) release() {
	v.sorter.Close()
	v.recent.Release()
	v.recentLimit, v.recent.Rows = recentSize, arena.Arena{}
	v.scratch.Release()
	for i := range v.shorts {
		v.shorts[i].Release()
		v.shorts[i].seen.release()
		v.unsorted[i].release()
	}
}

func (v *valueStore) full() bool { return v.size > max(v.budget-2*v.recentLimit, 0) }

// addBatch is told how many keys the table has.
func (v *valueStore) addBatch(rows []uint32, b *aggregate.Batch, keys int) (err error) {
	for index, list := range v.lists {
		if list.Numbers {
			err = v.addNumbers(rows, index, &b.Numbers[list.Input], keys)
		} else {
			err = v.addTexts(rows, index, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *valueStore) addTexts(rows []uint32, list int, b *aggregate.Batch) error {
	texts, held := &b.Texts[v.lists[list].Input], &v.shorts[list]
	others := vector.Resize(&v.others, len(rows))
	if held.inUse || v.mayHoldIntegers(list) {
		var shorts []short
		shorts, others = toShorts(held.extend(len(rows)), others, rows, texts)
		if v.lists[list].OnlySize {
			shorts = held.seen.dropRepeats(shorts, v.seenSize)
		}
		held.hasTexts = held.hasTexts || slices.ContainsFunc(shorts, func(s short) bool { return !s.holdsInteger() })
		held.Used -= shortSize * (len(rows) - len(shorts))
		v.size += 2 * shortSize * len(shorts)
	} else {
		for i := range others {
			others[i] = uint32(i)
		}
	}
	held.hasTexts = held.hasTexts || len(others) > 0
	for _, i := range others {
		v.stage(rows[i], list, texts.At(int(i)), 1, b.Base+uint64(b.Rows[i]), 0)
		if v.stageIsFull() {
			if err := v.passStaged(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *valueStore) addNumbers(rows []uint32, list int, numbers *expr.Numbers, keys int) error {
	held := &v.unsorted[list]
	if before := held.count; (!v.sortsNumbers || held.counted) && held.add(rows, numbers) {
		v.size += unsortedCost * (held.count - before)
		if held.mustRepeat(keys) {
			return v.countRepeats(list)
		}
		return nil
	}
	err := v.startSorting()
	for i := 0; i < len(rows) && err == nil; i++ {
		if !numbers.IsEmpty(i) {
			err = v.addNumber(rows[i], list, numbers.At(i), 1)
		}
	}
	return err
}

func (v *valueStore) addNumber(row uint32, list int, n decimal.Number, count uint64) error {
	v.number = n.AppendOrdered(v.number[:0])
	return v.add(row, &aggregate.Item{List: list, Value: v.number, Count: count}, 0, 0)
}

func (v *valueStore) add(row uint32, next *aggregate.Item, ordinal uint64, index uint32) error {
	held := &v.shorts[next.List]
	held.hasTexts = true
	if held.inUse && next.Count == 1 && held.take(row, next.Value) {
		v.size += 2 * shortSize
		return nil
	}
	v.stage(row, next.List, next.Value, next.Count, ordinal, index)
	if v.stageIsFull() {
		return v.passStaged()
	}
	return nil
}

// stage sends a value on its way to recent.
func (v *valueStore) stage(row uint32, list int, value []byte, count, ordinal uint64, index uint32) {
	data := append(binary.BigEndian.AppendUint32(v.data, row), byte(list))
	if v.lists[list].InputOrder {
		data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(data, ordinal), index)
	}
	data = append(data, value...)
	v.staged = append(v.staged, expr.Span{From: uint32(len(v.data)), To: uint32(len(data))})
	v.counts = append(v.counts, count)
	v.data = data
}

func (v *valueStore) stageIsFull() bool {
	return len(v.staged) >= aggregate.BatchRows || len(v.data) >= aggregate.StageSize
}

func (v *valueStore) passStaged() error {
	v.countStaged()
	if v.recent.Size(aggregate.BatchRows) < v.recentLimit {
		return nil
	}
	if v.chooseShorts() && v.growRecent() {
		return nil
	}
	return v.sortRecent()
}

// growRecent gives recent more room, if the budget has it.
func (v *valueStore) growRecent() bool {
	limit := v.budget / 4
	if v.recentLimit >= limit || v.size > v.budget/4 {
		return false
	}
	v.recentLimit, v.recent.Rows.Limit = min(limit, 8*v.recentLimit), limit
	return true
}

// chooseShorts turns to shortValues for the lists whose recent values were mostly new. It reports whether many of the
// others, which are too long for that, were repeats.
func (v *valueStore) chooseShorts() (longValuesRepeat bool) {
	surplus := make([]int64, len(v.lists))
	var longRepeats, all uint64
	for row, key := range v.recent.All() {
		const worthCounting = 4 // occurrences of a value
		surplus[key[valueAt-1]] += worthCounting - int64(v.recent.Rows.Words[row])
		all += v.recent.Rows.Words[row]
		if len(key) > valueAt+shortValue {
			longRepeats += v.recent.Rows.Words[row] - 1
		}
	}
	for i, list := range v.lists {
		v.shorts[i].inUse = v.shorts[i].inUse || surplus[i] > 0 && !list.InputOrder
	}
	return longRepeats > all/32
}

func (v *valueStore) countStaged() {
	v.data = slices.Grow(v.data, memory.Padding)
	v.found = slices.Grow(v.found[:0], len(v.staged))[:len(v.staged)]
	v.recent.Find(v.found, v.data, v.staged)
	for i, row := range v.found {
		v.recent.Rows.Words[row] += v.counts[i]
	}
	v.data, v.staged, v.counts = v.data[:0], v.staged[:0], v.counts[:0]
}

func (v *valueStore) sortRecent() error {
	defer v.recent.Reset()
	for row, key := range v.recent.All() {
		v.number = binary.AppendUvarint(v.number[:0], v.recent.Rows.Words[row])
		v.size += sortCost + len(key) + len(v.number)
		if err := v.sorter.Add(key, v.number); err != nil {
			return err
		}
	}
	return nil
}

// drain passes on every value. They come in a few sorted stretches, and end is called after each. If bulk is
// set, the short values of OnlySize lists are left in their shortValues instead.
func (v *valueStore) drain(bulk bool, use func(row uint32, next *aggregate.Item) error, end func() error) error {
	stays := func(list int) bool { return bulk && v.lists[list].OnlySize }
	for list := range v.shorts {
		v.shorts[list].seen.release()
		if stays(list) { // the rows will stand for other keys
			continue
		}
		if err := v.shorts[list].drain(list, &v.scratch, use, end); err != nil {
			return err
		}
	}
	v.scratch.Release()
	err := v.drainSorter(func(row uint32, next *aggregate.Item) error {
		if stays(next.List) && v.shorts[next.List].take(row, next.Value) {
			return nil
		}
		return use(row, next)
	})
	if err != nil {
		return err
	}
	return end()
}

func (v *valueStore) drainSorter(use func(row uint32, next *aggregate.Item) error) error {
	v.countStaged()
	if err := v.sortRecent(); err != nil {
		return err
	}
	v.size = 0
	var last []byte
	var done aggregate.Item
	pass := func() error {
		if len(last) == 0 {
			return nil
		}
		done.List, done.Value = int(last[valueAt-1]), last[valueAt:]
		return use(binary.BigEndian.Uint32(last), &done)
	}
	err := v.sorter.Drain(extsort.Each(func(key, value []byte) (err error) {
		if !bytes.Equal(key, last) {
			err = pass()
			last, done.Count = slices.Grow(append(last[:0], key...), memory.Padding), 0
		}
		more, _ := binary.Uvarint(value)
		done.Count += more
		return err
	}))
	if err != nil {
		return err
	}
	return pass()
}
