package aggregate

import (
	"cmp"

	"mrtools/internal/memory"
)

// Merger merges the portable states of one key at a time, in bounded memory. Small states are combined
// where they lie. Large ones go through a collector.
type Merger struct {
	plan      *Plan
	resources memory.Resources

	key                  []byte
	older, newer, merged []byte
	combiner             *Combiner
	large                *largeState // nil while the states are small
}

// NewMerger returns a merger, which the caller must close.
func NewMerger(plan *Plan, resources memory.Resources) *Merger {
	m := &Merger{plan: plan, resources: resources}
	bare := func(dst, _, piece []byte) []byte { return append(dst, piece...) }
	m.combiner = NewCombiner(plan, States(plan, bare, func(pieces []byte) error {
		m.merged = append(m.merged, pieces...)
		return nil
	}))
	return m
}

// Begin starts on a key, which must not change before End.
func (m *Merger) Begin(key []byte) { m.key, m.older, m.newer = key, m.older[:0], m.newer[:0] }

// Add takes the next piece of the key's states, oldest first.
func (m *Merger) Add(piece []byte) error {
	const copies = 16 // a state is in several buffers, each of which grows by doubling
	if m.large != nil || int64(len(m.older)+len(m.newer)+len(piece)) > max(m.resources.Budget/copies, stageSize) {
		return m.AddUnsorted(piece)
	}
	if len(piece) > 0 && piece[0] == headTag {
		if err := m.combine(); err != nil {
			return err
		}
	}
	m.newer = append(m.newer, piece...)
	return nil
}

// AddUnsorted is Add for a piece whose items need not follow those before it.
func (m *Merger) AddUnsorted(piece []byte) error {
	if m.large == nil {
		m.large = m.newLargeState()
		if err := cmp.Or(m.cut(m.older, m.large.add), m.cut(m.newer, m.large.add)); err != nil {
			return err
		}
	}
	return m.cut(piece, m.large.add)
}

// combine leaves all that has been added in older.
func (m *Merger) combine() (err error) {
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

// cut passes a state to use, in pieces of a bounded size.
func (m *Merger) cut(state []byte, use func(piece []byte) error) error {
	if len(state) > pieceSize {
		src := decoder{rest: state}
		m.plan.mergeHead(m.combiner.state, &src, 1)
		m.combiner.clear()
		for next := new(item); len(src.rest) > 0; next.decode(m.plan, &src) {
			if size := len(state) - len(src.rest); size >= pieceSize {
				if err := use(state[:size]); err != nil {
					return err
				}
				state = state[size:]
			}
		}
	}
	if len(state) == 0 {
		return nil
	}
	return use(state)
}

// End passes the merged state to keep, in pieces, and to printer. Either may be nil.
func (m *Merger) End(keep func(piece []byte) error, printer *Combiner) error {
	if m.large != nil {
		return m.endLarge(keep, printer)
	}
	if keep == nil && printer != nil && len(m.older)+len(m.newer) > 0 {
		return printer.Write(m.key, m.older, m.newer)
	}
	if err := m.combine(); err != nil || len(m.older) == 0 || keep == nil {
		return err
	}
	if err := m.cut(m.older, keep); err != nil || printer == nil {
		return err
	}
	return printer.Write(m.key, m.older, nil)
}

func (m *Merger) endLarge(keep func(piece []byte) error, printer *Combiner) error {
	defer m.Close()
	if keep != nil {
		first, again := m.large, m.newLargeState() // a collector can be drained only once
		m.large = again
		defer first.Close()
		err := first.Drain(Entries(m.plan, func(_, piece []byte) error {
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
	return m.large.Drain(printer.output)
}

// Close frees what an unfinished key holds.
func (m *Merger) Close() {
	if m.large != nil {
		m.large.Close()
		m.large = nil
	}
}

// largeState is a collector for one key.
type largeState struct {
	*Collector
	table  *Table
	key    []byte
	pieces uint64
}

func (m *Merger) newLargeState() *largeState {
	collector := NewCollector(m.plan, m.resources.Share(2), 1)
	return &largeState{Collector: collector, table: collector.NewTable(), key: m.key}
}

func (s *largeState) add(piece []byte) error {
	s.pieces++
	return s.table.Absorb(s.key, piece, s.pieces)
}
