package collect

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/decimal"
)

// picker gathers a key's unsorted numbers (unsorted.go), a list at a time. It passes on only those that the
// list's readers will use, each counted as often as is needed to give it its index.
type picker struct {
	plan    *aggregate.Plan
	scales  []int // of each list
	readers [][]aggregate.IndexReader

	list    int
	units   []int64
	indexes []uint64
	next    aggregate.Item
}

func (p *picker) gather(chunk *aggregate.Item, state aggregate.State) {
	if len(p.units) == 0 {
		p.list, p.units = chunk.List, slices.Grow(p.units, int(*state.Word(p.plan.Lists[chunk.List].Tally)))
	}
	for rest := chunk.Value; len(rest) >= 8; rest = rest[8:] {
		p.units = append(p.units, int64(binary.NativeEndian.Uint64(rest)))
	}
}

func (p *picker) passTo(w aggregate.Writer) {
	count := uint64(len(p.units))
	if count == 0 {
		return
	}
	p.indexes = p.indexes[:0]
	for _, reader := range p.readers[p.list] {
		p.indexes = reader.AppendIndexes(p.indexes, count)
	}
	slices.Sort(p.indexes)
	var passed uint64
	for _, index := range p.indexes {
		if index < passed || index >= count {
			continue
		}
		selectIndex(p.units[passed:], int(index-passed))
		p.next = aggregate.Item{List: p.list, Value: decimal.New(p.units[index], p.scales[p.list]).AppendOrdered(p.next.Value[:0]), Count: index + 1 - passed}
		w.Item(&p.next)
		passed = index + 1
	}
	p.units = p.units[:0]
}

// selectIndex puts at index the number that sorting would, with none greater before it and none less after.
// No number may be the greatest int64.
func selectIndex(units []int64, index int) {
	const few = 8
	for len(units) > few {
		if index == 0 {
			least := slices.Index(units, slices.Min(units))
			units[0], units[least] = units[least], units[0]
			return
		}
		pivot := units[rand.IntN(len(units))]
		cut := moveBelow(units, pivot)
		if cut == 0 {
			if cut = moveBelow(units, pivot+1); index < cut { // these all equal the pivot
				return
			}
		}
		if index < cut {
			units = units[:cut]
		} else {
			units, index = units[cut:], index-cut
		}
	}
	slices.Sort(units)
}

// moveBelow moves the numbers below limit to the front, and counts them. It swaps in any case, since a
// branch would be mispredicted half of the time.
func moveBelow(units []int64, limit int64) (count int) {
	for i, n := range units {
		units[i], units[count] = units[count], n
		below := 0
		if n < limit {
			below = 1
		}
		count += below
	}
	return count
}
