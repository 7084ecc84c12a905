package live

import (
	"cmp"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/memory"
)

// keyMerger merges the portable states of one key at a time, in bounded memory. Small states are combined
// where they lie. Large ones go through a collector.
type keyMerger struct {
	plan      *aggregate.Plan
	resources memory.Resources

	key                  []byte
	older, newer, merged []byte
	combiner             *aggregate.Combiner
	large                *largeState // nil while the states are small
}

// newKeyMerger returns a merger, which the caller must close. It lives on what a collector's tables give up
// as that is drained.
func newKeyMerger(j *Job) *keyMerger {
	plan := j.Plan
	m := &keyMerger{plan: plan, resources: j.Own.Share(2)}
	bare := func(dst, _, piece []byte) []byte { return append(dst, piece...) }
	m.combiner = aggregate.NewCombiner(plan, aggregate.States(plan, bare, func(pieces []byte) error {
		m.merged = append(m.merged, pieces...)
		return nil
	}))
	return m
}

// begin starts on a key, which must not change before end.
func (m *keyMerger) begin(key []byte) { m.key, m.older, m.newer = key, m.older[:0], m.newer[:0] }

// add takes the next piece of the key's states, oldest first.
func (m *keyMerger) add(piece []byte) error {
	const copies = 16 // a state is in several buffers, each of which grows by doubling
	if m.large != nil || int64(len(m.older)+len(m.newer)+len(piece)) > max(m.resources.Budget/copies, aggregate.StageSize) {
		return m.addUnsorted(piece)
	}
	if len(piece) > 0 && piece[0] == aggregate.HeadTag {
		if err := m.combine(); err != nil {
			return err
		}
	}
	m.newer = append(m.newer, piece...)
	return nil
}

// addUnsorted is add for a piece whose items need not follow those before it.
func (m *keyMerger) addUnsorted(piece []byte) error {
	if m.large == nil {
		m.large = m.newLargeState()
		if err := cmp.Or(m.combiner.Cut(m.older, m.large.add), m.combiner.Cut(m.newer, m.large.add)); err != nil {
			return err
		}
	}
	return m.combiner.Cut(piece, m.large.add)
}

// combine leaves all that has been added in older.
func (m *keyMerger) combine() (err error) {
	switch {
	case len(m.newer) == 0:
	case len(m.older) == 0:
		m.older, m.newer = m.newer, m.older
	default:
		m.merged = m.merged[:0]
		err = cmp.Or(m.combiner.Write(nil, m.older, m.newer), m.combiner.Flush())
		m.older, m.newer, m.merged = m.merged, m.newer[:0], m.older
	}
	return err
}

// end passes the merged state to keep, in pieces, and to printer. Either may be nil.
func (m *keyMerger) end(keep func(piece []byte) error, printer *aggregate.Combiner) error {
	if m.large != nil {
		return m.endLarge(keep, printer)
	}
	if keep == nil && printer != nil && len(m.older)+len(m.newer) > 0 {
		return printer.Write(m.key, m.older, m.newer)
	}
	if err := m.combine(); err != nil || len(m.older) == 0 || keep == nil {
		return err
	}
	if err := m.combiner.Cut(m.older, keep); err != nil || printer == nil {
		return err
	}
	return printer.Write(m.key, m.older, nil)
}

func (m *keyMerger) endLarge(keep func(piece []byte) error, printer *aggregate.Combiner) error {
	defer m.close()
	if keep != nil {
		first, again := m.large, m.newLargeState() // a collector can be drained only once
		m.large = again
		defer first.Close()
		err := first.Drain(aggregate.Entries(m.plan, func(_, piece []byte) error {
			if err := keep(piece); err != nil || printer == nil {
				return err
			}
			return again.add(piece)
		}))
		if err != nil {
			return err
		}
	}
	if printer == nil {
		return nil
	}
	if err := printer.Flush(); err != nil {
		return err
	}
	return m.large.Drain(printer.Output)
}

// close frees what an unfinished key holds.
func (m *keyMerger) close() {
	if m.large != nil {
		m.large.Close()
		m.large = nil
	}
}

// largeState is a collector for one key.
type largeState struct {
	*collect.Collector
	table  *collect.Table
	key    []byte
	pieces uint64
}

func (m *keyMerger) newLargeState() *largeState {
	collector := collect.NewCollector(m.plan, m.resources.Share(2), 1)
	return &largeState{Collector: collector, table: collector.NewTable(), key: m.key}
}

func (s *largeState) add(piece []byte) error {
	s.pieces++
	return s.table.Absorb(s.key, piece, s.pieces)
}
