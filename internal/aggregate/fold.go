package aggregate

import (
	"bytes"
	"cmp"
	"container/heap"
)

// writer turns merged states into bytes. The key and the state stay valid until end.
type writer interface {
	begin(key []byte, state cellView)
	item(item) // in order of lane and value, once each
	end()
}

// Output is where merged states go. Writers encode them side by side, and write gets the bytes in order.
type Output struct {
	newWriter func(out *[]byte) writer
	write     func([]byte) error
	finish    func() error // may be nil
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

// folder merges the sorted records of each key, and gives the result to a writer.
//
// Heads come first. Chunks come in the order of their first values, so on meeting one, the folder can
// pass on all that lies before it. It then holds at most one chunk from each flush of a table.
type folder struct {
	plan   *Plan
	writer writer
	out    []byte

	sortKey, key []byte // sortKey is empty between keys
	state        cellView
	src          decoder
	begun        bool
	open         chunks
	spare        []*chunk
	pending      item // the last value, until it is known that no more of it will come
}

type chunk struct {
	item
	decoder
	data []byte
}

func (a *item) compare(b *item) int {
	if a.lane != b.lane {
		return cmp.Compare(a.lane, b.lane)
	}
	return bytes.Compare(a.value, b.value)
}

func newFolder(plan *Plan, output Output) *folder {
	f := &folder{plan: plan, state: newLoneState(plan)}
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
		f.addChunk(f.src.rest)
		return
	}
	if !bytes.Equal(sortKey, f.sortKey) {
		f.end()
		f.sortKey = append(f.sortKey, sortKey...)
	}
	f.plan.mergeHead(f.state, &f.src, 0)
}

func (f *folder) begin() {
	if !f.begun {
		f.key, f.begun = f.plan.appendPlain(f.key[:0], f.sortKey), true
		f.writer.begin(f.key, f.state)
	}
}

func (f *folder) addChunk(items []byte) {
	f.begin()
	first := f.plan.decodeItem(&f.src)
	f.passOpen(&first)
	f.pass(&first)
	if len(f.src.rest) == 0 {
		return
	}
	if len(f.spare) == 0 {
		f.spare = append(f.spare, new(chunk))
	}
	c := f.spare[len(f.spare)-1]
	f.spare = f.spare[:len(f.spare)-1]
	c.data = append(c.data[:0], items[len(items)-len(f.src.rest):]...)
	c.rest = c.data
	c.item = f.plan.decodeItem(&c.decoder)
	heap.Push(&f.open, c)
}

// passOpen passes on the items of open chunks up to limit, or all of them if that is nil.
func (f *folder) passOpen(limit *item) {
	for len(f.open) > 0 && (limit == nil || f.open[0].compare(limit) <= 0) {
		c := f.open[0]
		if f.pass(&c.item); len(c.rest) == 0 {
			f.spare = append(f.spare, c)
			heap.Pop(&f.open)
		} else if c.item = f.plan.decodeItem(&c.decoder); len(f.open) > 1 {
			heap.Fix(&f.open, 0)
		}
	}
}

func (f *folder) pass(next *item) {
	if f.pending.count == 0 || f.pending.lane != next.lane || !bytes.Equal(f.pending.value, next.value) {
		f.passPending()
		f.pending.lane, f.pending.value = next.lane, append(f.pending.value[:0], next.value...)
	}
	f.pending.count += next.count
}

func (f *folder) passPending() {
	if done := f.pending; done.count > 0 {
		if f.plan.lanes[done.lane].kind == collectLane {
			done.value = done.value[placeSize:]
		}
		f.writer.item(done)
		f.pending.count = 0
	}
}

// end finishes the current key, if there is one.
func (f *folder) end() {
	if len(f.sortKey) == 0 {
		return
	}
	f.begin()
	f.passOpen(nil)
	f.passPending()
	f.writer.end()
	f.sortKey, f.begun = f.sortKey[:0], false
	f.clear()
}

func (f *folder) clear() {
	clear(f.state.rows.words[:f.plan.width])
	f.state.reset()
}

// writeTo hands on the bytes so far, if there are at least so many.
func (f *folder) writeTo(output Output, least int) error {
	if len(f.out) < max(least, 1) {
		return nil
	}
	written := f.out
	f.out = f.out[:0]
	return output.write(written)
}

// chunks is a heap.Interface.
type chunks []*chunk

func (h chunks) Len() int           { return len(h) }
func (h chunks) Less(i, j int) bool { return h[i].compare(&h[j].item) < 0 }
func (h chunks) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *chunks) Push(c any)        { *h = append(*h, c.(*chunk)) }
func (h *chunks) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }
