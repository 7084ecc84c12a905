package aggregate

import (
	"bytes"
	"encoding/binary"
	"time"

	"mrtools/internal/extsort"
)

// For sessions, records are counted in buckets as long as the gap, so that those of a key in one bucket
// are always of one session. The states are sorted by their fields and their first time, which shows
// where each session starts. Under that start they are sorted again, and folded as any others are.

// JoinSessions makes Drain merge the buckets of each key that no pause over gap separates. The window of
// each state is then the first time of its session. It must be called before any table is in use.
func (c *Collector) JoinSessions(gap time.Duration) { c.sessionGap = gap.Milliseconds() }

// oldestCell holds the earliest event time, negated so that a cell with no time is zero.
type oldestCell struct{ at int }

func (c oldestCell) add(s *storage, rows []uint32, b *Batch) {
	words := s.rows.words[c.at:]
	for i, row := range rows {
		words[row] = max(words[row], uint64(oldestBias-b.Times[i]))
	}
}

const oldestBias = 1 << 48 // is after every time

func (c oldestCell) encode(dst []byte, state cellView, _ bool) []byte {
	return binary.AppendUvarint(dst, *state.word(c.at))
}

func (c oldestCell) merge(state cellView, src *decoder, _ uint64) {
	*state.word(c.at) = max(*state.word(c.at), src.uvarint())
}

// A plan for sessions starts with these cells.
const newestAt, oldestAt = 0, 1

func firstTime(state cellView) int64 { return oldestBias - int64(*state.word(oldestAt)) }
func lastTime(state cellView) int64  { return int64(*state.word(newestAt)) - timeBias }

// onlyTimes returns a state with no records, and the first and last time of another.
func onlyTimes(p *Plan, state cellView) cellView {
	empty := newLoneState(p)
	*empty.word(newestAt), *empty.word(oldestAt) = *state.word(newestAt), *state.word(oldestAt)
	return empty
}

// LastTime returns the latest time in a state with a window, from the piece that has its head.
func LastTime(piece []byte) int64 {
	biased, _ := binary.Uvarint(piece[1:])
	return int64(biased) - timeBias
}

// sessionFinder follows states that are sorted by their fields and their first time.
type sessionFinder struct {
	gap         int64
	fields      []byte
	first, last int64 // of the current session, so far
	sortKey     []byte
}

// rekey returns a record's sort key with the start of its session in front.
func (f *sessionFinder) rekey(sortKey, value []byte) []byte {
	keyLength := len(keyOf(sortKey, value))
	fields := sortKey[:keyLength-WindowSize]
	if value[0] == headTag {
		first, last := Window(sortKey[len(fields):]), LastTime(value)
		if !bytes.Equal(fields, f.fields) {
			f.fields, f.first, f.last = append(f.fields[:0], fields...), first, last
		} else if first-f.last > f.gap {
			f.first = first
		}
		f.last = max(f.last, last)
	}
	f.sortKey = append(append(AppendWindow(f.sortKey[:0], f.first), fields...), sortKey[keyLength:]...)
	return f.sortKey
}

func (c *Collector) drainSessions(output Output) error {
	for _, t := range c.tables {
		t.release() // their half of the budget goes to the second sorter
	}
	byStart := extsort.New(extsort.Config{Resources: c.resources.Share(2)})
	defer byStart.Close()
	finder := sessionFinder{gap: c.sessionGap}
	err := c.sorter.Drain(extsort.Each(func(sortKey, value []byte) error { return byStart.Add(finder.rekey(sortKey, value), value) }))
	if err != nil {
		return err
	}
	c.sorter.Close()
	return fold(c.plan, byStart, output, nil)
}
