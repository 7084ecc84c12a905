package aggregate

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"mrtools/internal/key"
	"mrtools/internal/memory"
)

// writer turns merged states into bytes. The key and the state stay valid until end.
type writer interface {
	begin(key []byte, state cellView)
	item(*item) // in order of lane and value, once each
	end()
}

// Output is where merged states go. Writers encode them side by side, and write gets the bytes in order.
type Output struct {
	newWriter func(out *[]byte) writer
	write     func([]byte) error
	finish    func() error // may be nil
	onlyRows  bool         // no writer needs more of a state than its row shows
}

// Then returns the output with a further step after its last state.
func (o Output) Then(step func() error) Output {
	before := o
	o.finish = func() error {
		if err := before.Finish(); err != nil {
			return err
		}
		return step()
	}
	return o
}

// Finish is called after the last state.
func (o Output) Finish() error {
	if o.finish == nil {
		return nil
	}
	return o.finish()
}

// linePad at both ends keeps other objects out of the cache lines of a struct. Without it, one thread's
// writes can slow the others' reads severalfold.
type linePad [64]byte

// folder merges the sorted records of each key, and gives the result to a writer.
//
// Heads come first. Chunks come in the order of their first values, so on meeting one, the folder can
// pass on all that lies before it. It then holds at most one chunk from each flush of a table.
type folder struct {
	_      linePad
	plan   *Plan
	writer writer
	out    []byte

	sortKey, key []byte // sortKey is empty between keys
	state        cellView
	src          decoder
	begun        bool
	open         []*chunk // a heap
	spare        []*chunk
	picker       *picker // nil unless numbers come unsorted
	counter      distinctCounter
	pending      ranked // the last value, until it is known that no more of it will come
	_            linePad
}

type chunk struct {
	ranked
	decoder
	data []byte
}

// ranked is an item with a number that decides most comparisons: its lane and the start of its value.
type ranked struct {
	item
	rank uint64
}

// read decodes the next item of src, which must be followed by padding.
func (r *ranked) read(plan *Plan, src *decoder) {
	r.decode(plan, src)
	start := memory.Word(r.value, 0) & key.Masks[min(len(r.value), 7)][0]
	r.rank = uint64(r.lane)<<56 | bits.ReverseBytes64(start)>>8
}

func (r *ranked) before(other *ranked) bool {
	if r.rank != other.rank {
		return r.rank < other.rank
	}
	return string(r.value) < string(other.value)
}

func newFolder(plan *Plan, output Output) *folder {
	f := &folder{plan: plan, state: newLoneState(plan), sortKey: memory.Scratch(), key: memory.Scratch()}
	f.pending.value = memory.Scratch()
	f.writer = output.newWriter(&f.out)
	return f
}

// keyOf returns the part of a record's sort key that all records of its key share.
func keyOf(sortKey, value []byte) []byte {
	src := decoder{rest: value}
	if length := src.uvarint(); length != headTag {
		return sortKey[:length]
	}
	return sortKey
}

func (f *folder) add(sortKey, value []byte) {
	f.src.rest = value
	if value[0] != headTag {
		f.src.uvarint()
		f.addChunk(sortKey)
		return
	}
	if !bytes.Equal(sortKey, f.sortKey) {
		f.end()
		f.sortKey, f.key = append(f.sortKey, sortKey...), f.plan.appendPlain(f.key[:0], sortKey)
	}
	f.plan.mergeHead(f.state, &f.src, 0)
}

func (f *folder) begin() {
	if !f.begun {
		f.begun = true
		f.writer.begin(f.key, f.state)
	}
}

// addChunk takes the items in f.src.
func (f *folder) addChunk(sortKey []byte) {
	f.begin()
	if chunk := f.src.rest; chunk[0] == bulkTag {
		if f.counter.lane != int(chunk[1]) {
			f.counter.passTo(f.writer)
		}
		f.counter.gather(chunk[1:], int(binary.BigEndian.Uint16(sortKey[len(sortKey)-2:])))
		return
	}
	var first ranked
	first.read(f.plan, &f.src)
	if f.counter.lane != first.lane {
		f.counter.passTo(f.writer)
	}
	if f.picker != nil && f.picker.lane != first.lane {
		f.picker.passTo(f.writer)
	}
	if f.picker != nil && f.plan.lanes[first.lane].kind == numberLane {
		f.passOpen(nil)
		f.passPending()
		f.picker.gather(&first.item, f.state)
		return
	}
	f.passOpen(&first)
	f.pass(&first)
	if len(f.src.rest) == 0 {
		return
	}
	if len(f.spare) == 0 {
		f.spare = append(f.spare, &chunk{data: memory.Scratch()})
	}
	c := f.spare[len(f.spare)-1]
	f.spare = f.spare[:len(f.spare)-1]
	c.data = slices.Grow(append(c.data[:0], f.src.rest...), memory.Padding)
	c.rest = c.data
	c.read(f.plan, &c.decoder)
	f.open = append(f.open, c)
	for i := len(f.open) - 1; i > 0 && c.before(&f.open[(i-1)/2].ranked); i = (i - 1) / 2 {
		f.open[i], f.open[(i-1)/2] = f.open[(i-1)/2], c
	}
}

// passOpen passes on the items of open chunks up to limit, or all of them if that is nil.
func (f *folder) passOpen(limit *ranked) {
	for len(f.open) > 0 && (limit == nil || !limit.before(&f.open[0].ranked)) {
		c := f.open[0]
		f.pass(&c.ranked)
		if len(c.rest) == 0 {
			last := len(f.open) - 1
			f.spare, f.open[0] = append(f.spare, c), f.open[last]
			f.open = f.open[:last]
		} else {
			c.read(f.plan, &c.decoder)
		}
		siftDown(f.open)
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

func (f *folder) pass(next *ranked) {
	if f.pending.count == 0 || f.pending.rank != next.rank || !bytes.Equal(f.pending.value, next.value) {
		f.passPending()
		f.pending.rank, f.pending.lane, f.pending.value = next.rank, next.lane, append(f.pending.value[:0], next.value...)
	}
	f.pending.count += next.count
}

func (f *folder) passPending() {
	if done := &f.pending.item; done.count > 0 {
		if f.plan.lanes[done.lane].kind == collectLane {
			done.value = append(done.value[:0], done.value[placeSize:]...)
		}
		f.writer.item(done)
		done.count = 0
	}
}

// end finishes the current key, if there is one.
func (f *folder) end() {
	if len(f.sortKey) == 0 {
		return
	}
	f.begin()
	if f.picker != nil {
		f.picker.passTo(f.writer)
	}
	if len(f.plan.lanes) > 0 {
		f.counter.passTo(f.writer)
		f.passOpen(nil)
		f.passPending()
	}
	f.writer.end()
	f.sortKey, f.begun = f.sortKey[:0], false
	f.clear()
}

func (f *folder) clear() { f.state.clear(f.plan) }

// writeTo hands on the bytes so far, if there are at least so many.
func (f *folder) writeTo(output Output, least int) error {
	if len(f.out) < max(least, 1) {
		return nil
	}
	written := f.out
	f.out = f.out[:0]
	return output.write(written)
}
