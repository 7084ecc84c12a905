package collect

import (
	"encoding/binary"
	"math/bits"

	"mrtools/internal/aggregate"
	"mrtools/internal/aggregate/arena"
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// A row of percentiles needs only a few of a key's numbers, and picking those is several times faster than
// sorting all. So while a list's numbers fit in memory, and in an int64 at one scale, they are kept as they
// came. If that holds in every table to the end, they pass through the sorter in unsorted chunks, and a
// merger picks from them (pick.go). Otherwise they take the way of all other values.

// unsortedNumbers holds the numbers of one list, each with its row.
type unsortedNumbers struct {
	rows, units arena.Arena
	count       int
	scale       int
	bound       uint64 // no less than the magnitude of any of the units
	counted     bool   // they are only gathered for countRepeats
}

// unsortedCost is what a number will take if it has to be sorted after all.
const unsortedCost = 2 * shortSize

func (l *unsortedNumbers) entries() (rows []uint32, units []int64) {
	if l.count == 0 {
		return nil, nil
	}
	return memory.View[uint32](l.rows.Bytes)[:l.count], memory.View[int64](l.units.Bytes)[:l.count]
}

// widen returns a bound, and the factor for units, at a scale that has more digits.
func widen(bound uint64, digits int) (wider uint64, factor int64, ok bool) {
	factor = decimal.Power(digits)
	high, wider := bits.Mul64(bound, uint64(factor))
	return wider, factor, high == 0 && wider < 1<<62
}

// raiseScale reports whether the list now has at least the given scale.
func (l *unsortedNumbers) raiseScale(scale int) bool {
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
func (l *unsortedNumbers) add(rows []uint32, numbers *expr.Numbers) bool {
	if numbers.Wide != nil || !l.raiseScale(numbers.Scale) {
		return false
	}
	bound, factor, ok := widen(numbers.Bound, l.scale-numbers.Scale)
	if !ok {
		return false
	}
	n := l.count
	l.count, l.bound = n+len(rows), max(l.bound, bound)
	l.rows.Allocate(max(0, 4*l.count-l.rows.Used))
	l.units.Allocate(max(0, 8*l.count-l.units.Used))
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

func (l *unsortedNumbers) release() {
	l.rows.Release()
	l.units.Release()
	l.count, l.counted = 0, false
}

// startSorting moves the unsorted numbers to where all other values are. Later ones go straight there.
func (v *valueStore) startSorting() error {
	v.sortsNumbers = true
	for list := range v.unsorted {
		held := &v.unsorted[list]
		rows, units := held.entries()
		v.size -= unsortedCost * len(rows)
		for i, row := range rows {
			held.rows.Consume(4 * i)
			held.units.Consume(8 * i)
			if err := v.addNumber(row, list, decimal.New(units[i], held.scale), 1); err != nil {
				return err
			}
		}
		held.release()
	}
	return nil
}

// alignUnsorted gives each list one scale in all tables, and returns those. If some numbers are not
// unsorted, or do not fit, it returns nil.
func (c *Collector) alignUnsorted() []int {
	scales := make([]int, len(c.plan.Lists))
	for range 2 { // the first round finds the greatest scales
		for _, t := range c.tables {
			if t.values == nil || t.values.sortsNumbers {
				return nil
			}
			for list := range scales {
				held := &t.values.unsorted[list]
				if !held.raiseScale(scales[list]) {
					return nil
				}
				scales[list] = held.scale
			}
		}
	}
	return scales
}

// flushUnsorted emits the numbers of a list, key by key, and fills in their tallies. Each chunk has one
// item, whose value is the units as they lie in memory.
func (t *Table) flushUnsorted(list int) error {
	held := &t.values.unsorted[list]
	if held.count == 0 {
		return nil
	}
	t.values.size -= unsortedCost * held.count
	grouped := arena.New(8 * held.count)
	defer grouped.Release()
	grouped.Allocate(8 * held.count)

	rows, units := held.entries()
	places := t.newRowPlaces()
	for _, row := range rows {
		*places.of(row)++
	}
	places.accumulate()
	for from := 0; from < len(rows); from += placeBatch {
		held.rows.Consume(4 * from)
		held.units.Consume(8 * from)
		some := rows[from:min(from+placeBatch, len(rows))]
		places.take(some, grouped.Words, 1)
		for i, place := range some {
			grouped.Words[place] = uint64(units[from+i])
		}
	}
	held.release()

	const chunkNumbers = 2048
	tallies := t.Rows.Words[t.collector.plan.Lists[list].Tally:]
	var start uint64
	for row, key := range t.groups.All() {
		end := uint64(*places.of(row))
		tallies[row] = end - start
		t.setSortKey(row, key)
		keyLength := len(t.sortKey)
		t.sortKey = append(t.sortKey, byte(list))
		for ; start < end; start = min(start+chunkNumbers, end) {
			grouped.Consume(8 * int(start))
			next := aggregate.Item{List: list, Value: grouped.Bytes[8*start : 8*min(start+chunkNumbers, end)], Count: 1}
			t.value = next.Append(binary.AppendUvarint(t.value[:0], uint64(keyLength)))
			if err := t.emit(); err != nil {
				return err
			}
		}
	}
	return nil
}
