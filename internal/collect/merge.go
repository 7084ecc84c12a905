package collect

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// merger merges the sorted records of each key, and gives the result to a writer.
//
// Heads come first. Chunks come in the order of their first values, so on meeting one, the merger can
// pass on all that lies before it. It then holds at most one chunk from each flush of a table.
type merger struct {
	_      aggregate.LinePad
	plan   *aggregate.Plan
	output aggregate.Output
	writer aggregate.Writer
	out    []byte

	sortKey, key []byte // sortKey is empty between keys
	state        aggregate.State
	src          aggregate.Decoder
	begun        bool
	open         []*chunk // a heap
	spare        []*chunk
	picker       *picker // nil unless numbers come unsorted
	counter      distinctCounter
	pending      ranked // the last value, until it is known that no more of it will come
	_            aggregate.LinePad
}

type chunk struct {
	ranked
	aggregate.Decoder
	data []byte
}

// ranked is an item with a number that decides most comparisons: its list and the start of its value.
type ranked struct {
	aggregate.Item
	rank uint64
}

// read decodes the next item of src, which must be followed by padding.
func (r *ranked) read(plan *aggregate.Plan, src *aggregate.Decoder) {
	r.Decode(plan, src)
	start := memory.Word(r.Value, 0) & key.Masks[min(len(r.Value), 7)][0]
	r.rank = uint64(r.List)<<56 | bits.ReverseBytes64(start)>>8
}

func (r *ranked) before(other *ranked) bool {
	if r.rank != other.rank {
		return r.rank < other.rank
	}
	return string(r.Value) < string(other.Value)
}

func newMerger(plan *aggregate.Plan, output aggregate.Output) *merger {
	m := &merger{plan: plan, output: output, state: aggregate.NewLoneState(plan), sortKey: memory.Scratch(), key: memory.Scratch()}
	m.pending.Value = memory.Scratch()
	m.writer = output.NewWriter(&m.out)
	return m
}

// keyOf returns the part of a record's sort key that all records of its key share.
func keyOf(sortKey, value []byte) []byte {
	src := aggregate.Decoder{Rest: value}
	if length := src.Uvarint(); length != aggregate.HeadTag {
		return sortKey[:length]
	}
	return sortKey
}

func (m *merger) add(sortKey, value []byte) {
	m.src.Rest = value
	if value[0] != aggregate.HeadTag {
		m.src.Uvarint()
		m.addChunk(sortKey)
		return
	}
	if !bytes.Equal(sortKey, m.sortKey) {
		m.end()
		m.sortKey, m.key = append(m.sortKey, sortKey...), appendPlain(&m.plan.Keys, m.key[:0], sortKey)
	}
	m.plan.MergeHead(m.state, &m.src, 0)
}

func (m *merger) begin() {
	if !m.begun {
		m.begun = true
		m.writer.Begin(m.key, m.state)
	}
}

// addChunk takes the items in m.src.
func (m *merger) addChunk(sortKey []byte) {
	m.begin()
	if chunk := m.src.Rest; chunk[0] == bulkTag {
		if m.counter.list != int(chunk[1]) {
			m.counter.passTo(m.writer)
		}
		m.counter.gather(chunk[1:], int(binary.BigEndian.Uint16(sortKey[len(sortKey)-2:])))
		return
	}
	var first ranked
	first.read(m.plan, &m.src)
	if m.counter.list != first.List {
		m.counter.passTo(m.writer)
	}
	if m.picker != nil && m.picker.list != first.List {
		m.picker.passTo(m.writer)
	}
	if m.picker != nil && m.plan.Lists[first.List].Numbers {
		m.passOpen(nil)
		m.passPending()
		m.picker.gather(&first.Item, m.state)
		return
	}
	m.passOpen(&first)
	m.pass(&first)
	if len(m.src.Rest) == 0 {
		return
	}
	if len(m.spare) == 0 {
		m.spare = append(m.spare, &chunk{data: memory.Scratch()})
	}
	c := m.spare[len(m.spare)-1]
	m.spare = m.spare[:len(m.spare)-1]
	c.data = slices.Grow(append(c.data[:0], m.src.Rest...), memory.Padding)
	c.Rest = c.data
	c.read(m.plan, &c.Decoder)
	m.open = append(m.open, c)
	for i := len(m.open) - 1; i > 0 && c.before(&m.open[(i-1)/2].ranked); i = (i - 1) / 2 {
		m.open[i], m.open[(i-1)/2] = m.open[(i-1)/2], c
	}
}

// passOpen passes on the items of open chunks up to limit, or all of them if that is nil.
func (m *merger) passOpen(limit *ranked) {
	for len(m.open) > 0 && (limit == nil || !limit.before(&m.open[0].ranked)) {
		c := m.open[0]
		m.pass(&c.ranked)
		if len(c.Rest) == 0 {
			last := len(m.open) - 1
			m.spare, m.open[0] = append(m.spare, c), m.open[last]
			m.open = m.open[:last]
		} else {
			c.read(m.plan, &c.Decoder)
		}
		siftDown(m.open)
	}
}

func siftDown(heap []*chunk) {
	for parent, child := 0, 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child].ranked) {
			child++
		}
		if !heap[child].before(&heap[parent].ranked) {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}

func (m *merger) pass(next *ranked) {
	if m.pending.Count == 0 || m.pending.rank != next.rank || !bytes.Equal(m.pending.Value, next.Value) {
		m.passPending()
		m.pending.rank = next.rank
		m.pending.List = next.List
		m.pending.Value = append(m.pending.Value[:0], next.Value...)
	}
	m.pending.Count += next.Count
}

func (m *merger) passPending() {
	if done := &m.pending.Item; done.Count > 0 {
		if m.plan.Lists[done.List].InputOrder {
			done.Value = append(done.Value[:0], done.Value[placeSize:]...)
		}
		m.writer.Item(done)
		done.Count = 0
	}
}

// end finishes the current key, if there is one.
func (m *merger) end() {
	if len(m.sortKey) == 0 {
		return
	}
	m.begin()
	if m.picker != nil {
		m.picker.passTo(m.writer)
	}
	if len(m.plan.Lists) > 0 {
		m.counter.passTo(m.writer)
		m.passOpen(nil)
		m.passPending()
	}
	m.writer.End()
	m.sortKey, m.begun = m.sortKey[:0], false
	m.clear()
}

func (m *merger) clear() { m.state.Clear(m.plan) }

// passOn writes the bytes so far, if there are at least so many.
func (m *merger) passOn(least int) error { return m.output.PassOn(&m.out, least) }
