package collect

import (
	"bytes"
	"sort"
	"sync"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
)

// merge drains a sorter of heads and chunks. If scales is not nil, numbers are unsorted, and it has the scale of each list.
func merge(plan *aggregate.Plan, sorter *extsort.Sorter, output aggregate.Output, scales []int) error {
	makeMerger := func() *merger {
		m := newMerger(plan, output)
		if scales != nil {
			m.picker = &picker{plan: plan, scales: scales, readers: plan.IndexReaders()}
		}
		return m
	}
	serial := makeMerger()
	mergers := sync.Pool{New: func() any { return makeMerger() }}
	// A key at either end of some records may go on in their neighbours, so it is merged in turn.
	// The keys between are merged side by side.
	err := sorter.Drain(extsort.Sink{
		Encode: func(dst []byte, records extsort.Records) []byte {
			m, _ := mergers.Get().(*merger)
			defer mergers.Put(m)
			m.out = dst
			m.addWhole(records.Slice(innerKeys(records)))
			dst, m.out = m.out, nil
			return dst
		},
		Write: func(inner []byte, records extsort.Records) error { return serial.addEnds(records, inner) },
	})
	if err != nil {
		return err
	}
	serial.end()
	return serial.passOn(0)
}

// innerKeys returns the stretch of records that have neither the first one's key nor the last one's.
func innerKeys(records extsort.Records) (from, to int) {
	n := records.Len()
	first, last := keyOf(records.At(0)), keyOf(records.At(n-1))
	has := func(i int, key []byte) bool { return bytes.Equal(keyOf(records.At(i)), key) }
	from = sort.Search(n, func(i int) bool { return !has(i, first) })
	return from, max(from, sort.Search(n, func(i int) bool { return has(i, last) }))
}

// addWhole merges records that are all that their keys have.
func (m *merger) addWhole(records extsort.Records) {
	if !m.output.OnlyCells {
		for key, value := range records.All() {
			m.add(key, value)
		}
		m.end()
		return
	}
	// Rows of cells alone need no writer, and no copy of their keys.
	var current []byte
	for key, value := range records.All() {
		if string(key) != string(current) {
			m.printCells(current)
			current = key
		}
		m.src.Rest = value
		m.plan.MergeHead(m.state, &m.src, 0)
	}
	m.printCells(current)
}

func (m *merger) printCells(sortKey []byte) {
	if sortKey == nil {
		return
	}
	m.out = m.plan.AppendCells(appendPlain(&m.plan.Keys, m.out, sortKey), m.state)
	m.clear()
}

// addEnds merges the records at both ends, and between them writes what was made of the others.
func (m *merger) addEnds(records extsort.Records, inner []byte) error {
	from, to := innerKeys(records)
	for key, value := range records.Slice(0, from).All() {
		m.add(key, value)
	}
	if len(inner) > 0 {
		m.end()
		if err := m.passOn(0); err != nil {
			return err
		}
		if err := m.output.Write(inner); err != nil {
			return err
		}
	}
	for key, value := range records.Slice(to, records.Len()).All() {
		m.add(key, value)
	}
	return m.passOn(aggregate.StageSize)
}
