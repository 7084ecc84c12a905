package collect

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync"

	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
)

// If only the rows with the greatest counts or sums are wanted, few keys need to be sorted and merged. The totals of
// any so many keys show a total that all of the best reach. A key can reach that only if it has its share of it in one
// of the tables.

// chooseBest leaves each table only the keys that can be among the best. It may leave all.
func (c *Collector) chooseBest(wanted int64) {
	const worthwhile = 8 // keys for each that is chosen
	tables := slices.DeleteFunc(slices.Clone(c.tables), func(t *Table) bool { return t.groups.Count == 0 })
	if len(tables) == 0 || c.isScattered.Load() || !c.plan.LeadAddsUp() {
		return
	}
	largest := slices.MaxFunc(tables, func(a, b *Table) int { return a.groups.Count - b.groups.Count })
	mostKeys := largest.groups.Count / worthwhile
	if wanted > int64(mostKeys) {
		return
	}
	share := c.leastTotal(tables, largest.bestKeys(int(wanted))) / float64(len(tables))
	share *= 1 - 1e-9
	if !(share > 0) { // floats have rounded
		return
	}
	var firstKey []byte
	for _, firstKey = range largest.groups.All() {
		break
	}
	candidates, known := make([][][]byte, len(tables)), make([]bool, len(tables))
	var finding, choosing sync.WaitGroup
	for i, t := range tables {
		finding.Go(func() { candidates[i], known[i] = t.keysReaching(share, mostKeys/len(tables), t.keyIsPacked(firstKey)) })
	}
	finding.Wait()
	if slices.Contains(known, false) {
		return
	}
	keys := slices.Concat(candidates...)
	for _, t := range tables {
		choosing.Go(func() { t.choose(keys) })
	}
	choosing.Wait()
}

// bestKeys returns so many of the table's keys, with the greatest leads.
func (t *Table) bestKeys(count int) (keys [][]byte) {
	type entry struct {
		lead float64
		row  uint32
	}
	var best []entry
	isTrimmed := false
	trim := func() {
		slices.SortFunc(best, func(a, b entry) int { return cmp.Compare(b.lead, a.lead) })
		best, isTrimmed = best[:count], true
	}
	for row := range t.groups.All() {
		if lead := t.collector.plan.Lead(t.State(row)); !isTrimmed || lead > best[count-1].lead {
			if best = append(best, entry{lead, row}); len(best) == 2*count {
				trim()
			}
		}
	}
	trim()
	for _, e := range best {
		keys = append(keys, t.groups.Key(e.row))
	}
	return keys
}

// leastTotal returns the least lead that any of some keys has, once its states are merged.
func (c *Collector) leastTotal(tables []*Table, keys [][]byte) float64 {
	least, total := math.Inf(1), aggregate.NewLoneState(c.plan)
	var head []byte
	for _, key := range keys {
		for _, t := range tables {
			if row := t.groups.RowOf(key); row != 0 {
				head = slices.Grow(c.plan.AppendHead(head[:0], t.State(row), false), memory.Padding)
				c.plan.MergeHead(total, &aggregate.Decoder{Rest: head}, 0)
			}
		}
		least = min(least, c.plan.Lead(total))
		total.Clear(c.plan)
	}
	return least
}

// keysReaching returns the keys whose leads are at least so great. It gives up if they are too many, or if keys are
// both packed and not, since one key may then have two rows.
func (t *Table) keysReaching(lead float64, most int, packed bool) (keys [][]byte, ok bool) {
	for row, key := range t.groups.All() {
		if t.keyIsPacked(key) != packed || len(keys) > most {
			return nil, false
		} else if t.collector.plan.Lead(t.State(row)) >= lead {
			keys = append(keys, key)
		}
	}
	return keys, true
}

// choose limits the next flush to some keys, which may repeat.
func (t *Table) choose(keys [][]byte) {
	t.chosen = []uint32{}
	for _, key := range keys {
		if row := t.groups.RowOf(key); row != 0 {
			t.chosen = append(t.chosen, row)
		}
	}
	slices.Sort(t.chosen)
	t.chosen = slices.Compact(t.chosen)
}

// toFlush yields the rows that have been chosen, or else all.
func (t *Table) toFlush() iter.Seq2[uint32, []byte] {
	if t.chosen == nil {
		return t.groups.All()
	}
	return func(yield func(uint32, []byte) bool) {
		for _, row := range t.chosen {
			if !yield(row, t.groups.Key(row)) {
				return
			}
		}
	}
}
