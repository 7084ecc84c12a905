package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// A row of percentiles needs only a few of a key's numbers, and picking those is several times faster than
// sorting all. So while a lane's numbers fit in memory, and in an int64 at one scale, they are kept as they
// came. If that holds in every table to the end, they pass through the sorter in unsorted chunks, and a
// folder picks from them (pick.go). Otherwise they take the way of all other values.

// unsortedList holds the numbers of one lane, each with its row.
type unsortedList struct {
	rows, units arena
	count       int
	scale       int
	bound       uint64 // no less than the magnitude of any of the units
	counted     bool   // it only gathers numbers for countRepeats
}

// unsortedCost is what a number will take if it has to be sorted after all.
const unsortedCost = 2 * shortSize

func (l *unsortedList) entries() (rows []uint32, units []int64) {
	if l.count == 0 {
		return nil, nil
	}
	return memory.View[uint32](l.rows.bytes)[:l.count], memory.View[int64](l.units.bytes)[:l.count]
}

// widen returns a bound, and the factor for units, at a scale that has more digits.
func widen(bound uint64, digits int) (wider uint64, factor int64, ok bool) {
	factor = decimal.Power(digits)
	high, wider := bits.Mul64(bound, uint64(factor))
	return wider, factor, high == 0 && wider < 1<<62
}

// raiseScale reports whether the list now has at least the given scale.
func (l *unsortedList) raiseScale(scale int) bool {
	if scale <= l.scale {
		return true
	}
	bound, factor, ok := widen(l.bound, scale-l.scale)
	if ok {
		_, units := l.entries()
		for i := range units {
			units[i] *= factor
		}
		l.scale, l.bound = scale, bound
	}
	return ok
}

// add reports whether the numbers could be added.
func (l *unsortedList) add(rows []uint32, numbers *expr.Numbers) bool {
	if numbers.Wide != nil || !l.raiseScale(numbers.Scale) {
		return false
	}
	bound, factor, ok := widen(numbers.Bound, l.scale-numbers.Scale)
	if !ok {
		return false
	}
	n := l.count
	l.count, l.bound = n+len(rows), max(l.bound, bound)
	l.rows.allot(max(0, 4*l.count-l.rows.used))
	l.units.allot(max(0, 8*l.count-l.units.used))
	allRows, allUnits := l.entries()
	for i, row := range rows {
		allRows[n], allUnits[n] = row, numbers.Units[i]*factor
		if numbers.Empty == nil || !numbers.Empty[i] {
			n++
		}
	}
	l.count = n
	return true
}

// mustRepeat reports whether the list is so long for the range of its numbers that counting them takes far
// less memory.
func (l *unsortedList) mustRepeat(keys int) bool {
	return l.count > 1<<16 && l.bound <= math.MaxInt32 && (l.counted || uint64(l.count/keys/8) > l.bound)
}

// countRepeats moves the numbers of a list that mustRepeat to where all other values are, once each.
func (v *laneValues) countRepeats(lane int) error {
	type pair struct{ rowAndUnits, count uint64 }
	list := &v.unsorted[lane]
	rows, units := list.entries()
	v.size -= unsortedCost * list.count
	v.sortsNumbers, list.counted, list.count = true, true, 0

	// A pair that loses its place is passed on early, and merged later.
	const placeBits = 14
	pairs := make([]pair, 1<<placeBits)
	pass := func(p pair) error {
		return v.addNumber(uint32(p.rowAndUnits>>32), lane, decimal.New(int64(int32(p.rowAndUnits)), list.scale), p.count)
	}
	for i, row := range rows {
		next := uint64(row)<<32 | uint64(uint32(units[i]))
		p := &pairs[(uint64(row)*goldenRatio>>(64-placeBits)+uint64(units[i]))%(1<<placeBits)]
		if p.rowAndUnits != next {
			if p.count > 0 {
				if err := pass(*p); err != nil {
					return err
				}
			}
			*p = pair{rowAndUnits: next}
		}
		p.count++
	}
	for _, p := range pairs {
		if p.count > 0 {
			if err := pass(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *unsortedList) release() {
	l.rows.release()
	l.units.release()
	l.count, l.counted = 0, false
}

// startSorting moves the unsorted numbers to where all other values are. Later ones go straight there.
func (v *laneValues) startSorting() error {
	v.sortsNumbers = true
	for lane := range v.unsorted {
		list := &v.unsorted[lane]
		rows, units := list.entries()
		v.size -= unsortedCost * len(rows)
		for i, row := range rows {
			list.rows.consume(4 * i)
			list.units.consume(8 * i)
			if err := v.addNumber(row, lane, decimal.New(units[i], list.scale), 1); err != nil {
				return err
			}
		}
		list.release()
	}
	return nil
}

// alignUnsorted gives each lane one scale in all tables, and returns those. If some numbers are not
// unsorted, or do not fit, it returns nil.
func (c *Collector) alignUnsorted() []int {
	scales := make([]int, len(c.plan.lanes))
	for range 2 { // the first round finds the greatest scales
		for _, t := range c.tables {
			if t.values == nil || t.values.sortsNumbers {
				return nil
			}
			for lane := range scales {
				list := &t.values.unsorted[lane]
				if !list.raiseScale(scales[lane]) {
					return nil
				}
				scales[lane] = list.scale
			}
		}
	}
	return scales
}

// flushUnsorted emits the numbers of a lane, key by key, and fills in their tallies. Each chunk has one
// item, whose value is the units as they lie in memory.
func (t *Table) flushUnsorted(lane int) error {
	list := &t.values.unsorted[lane]
	if list.count == 0 {
		return nil
	}
	t.values.size -= unsortedCost * list.count
	grouped := newArena(8 * list.count)
	defer grouped.release()
	grouped.allot(8 * list.count)

	rows, units := list.entries()
	places := t.newRowPlaces()
	for _, row := range rows {
		*places.of(row)++
	}
	places.accumulate()
	for from := 0; from < len(rows); from += placeBatch {
		list.rows.consume(4 * from)
		list.units.consume(8 * from)
		some := rows[from:min(from+placeBatch, len(rows))]
		places.take(some, grouped.words, 1)
		for i, place := range some {
			grouped.words[place] = uint64(units[from+i])
		}
	}
	list.release()

	const chunkNumbers = 2048
	tallies := t.rows.words[t.collector.plan.lanes[lane].tally:]
	var start uint64
	for row, key := range t.groups.all() {
		end := uint64(*places.of(row))
		tallies[row] = end - start
		t.setSortKey(row, key)
		keyLength := len(t.sortKey)
		t.sortKey = append(t.sortKey, byte(lane))
		for ; start < end; start = min(start+chunkNumbers, end) {
			grouped.consume(8 * int(start))
			next := item{lane: lane, value: grouped.bytes[8*start : 8*min(start+chunkNumbers, end)], count: 1}
			t.value = next.append(binary.AppendUvarint(t.value[:0], uint64(keyLength)))
			if err := t.emit(); err != nil {
				return err
			}
		}
	}
	return nil
}
