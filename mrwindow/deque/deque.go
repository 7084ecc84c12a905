// Package deque is a double-ended queue that may outgrow memory.
package deque

import (
	"io"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/spool"
)

// Codec says how the values of a queue are stored.
type Codec[T any] struct {
	// Size returns about how much memory a value takes.
	Size func(*T) int
	// Append encodes a value, which the queue then forgets.
	Append func(dst []byte, value *T) []byte
	// Cut decodes what Append wrote. The value must not share the data's memory.
	Cut func(data []byte, value *T) (rest []byte)
}

// Deque keeps the values at its two ends as they are. Those between are encoded in pages, which lie in memory as
// far as the budget allows, and otherwise in a temporary file.
//
// A failure of that file is kept for Err. From then on the values are arbitrary, but their number is right.
type Deque[T any] struct {
	codec    Codec[T]
	pageSize int

	front, back []T
	first       int // of front's values, the first that has not been taken
	backSize    int
	middle      []page
	length      int

	room   int64 // for pages in memory
	spill  *spool.File
	buffer []byte
	err    error
}

// page is some encoded values, in data or else in stream.
type page struct {
	count  int
	data   []byte
	stream *spool.Stream
}

// New returns an empty queue, which the caller must close.
func New[T any](codec Codec[T], resources memory.Resources) *Deque[T] {
	const ends = 8 // pages' worth of values, allowing for slices that grow by doubling
	pageSize := min(max(resources.Budget/2/ends, 4*memory.KiB), 8*memory.MiB)
	return &Deque[T]{codec: codec, pageSize: int(pageSize), room: resources.Budget - ends*pageSize, spill: spool.NewSpill(resources.TempDir)}
}

// Len returns the number of values.
func (d *Deque[T]) Len() int { return d.length }

// Err returns the first failure.
func (d *Deque[T]) Err() error { return d.err }

// PushBack adds a value at the end.
func (d *Deque[T]) PushBack(value T) {
	d.back = append(d.back, value)
	d.length++
	d.backSize += d.codec.Size(&d.back[len(d.back)-1])
	if d.backSize > 2*d.pageSize && len(d.back) > 1 {
		d.storeOlderHalf()
	}
}

// Front returns the first value, of which there must be one. It is valid until the queue changes.
func (d *Deque[T]) Front() *T {
	if d.first == len(d.front) {
		d.refillFront()
	}
	return &d.front[d.first]
}

// PopFront removes the first value, and returns it.
func (d *Deque[T]) PopFront() T {
	value := *d.Front()
	d.DropFront()
	return value
}

// DropFront removes the value that Front has just returned.
func (d *Deque[T]) DropFront() {
	d.first++
	d.length--
}

// Back is Front for the last value.
func (d *Deque[T]) Back() *T {
	if last := len(d.middle) - 1; len(d.back) == 0 && last >= 0 {
		d.back, d.middle = d.load(d.back, &d.middle[last]), d.middle[:last]
		for i := range d.back {
			d.backSize += d.codec.Size(&d.back[i])
		}
	}
	if len(d.back) == 0 {
		return &d.front[len(d.front)-1]
	}
	return &d.back[len(d.back)-1]
}

// DropBack removes the last value.
func (d *Deque[T]) DropBack() {
	if last := d.Back(); len(d.back) > 0 {
		d.back, d.backSize = d.back[:len(d.back)-1], d.backSize-d.codec.Size(last)
	} else {
		d.front = d.front[:len(d.front)-1]
	}
	d.length--
}

// Clear removes all values.
func (d *Deque[T]) Clear() {
	for i := range d.middle {
		d.free(&d.middle[i])
	}
	d.front, d.back, d.middle = d.front[:0], d.back[:0], d.middle[:0]
	d.first, d.backSize, d.length = 0, 0, 0
}

// Close frees the temporary file.
func (d *Deque[T]) Close() { d.spill.Close() }

func (d *Deque[T]) refillFront() {
	d.first = 0
	if len(d.middle) == 0 {
		d.front, d.back, d.backSize = d.back, d.front[:0], 0
		return
	}
	d.front, d.middle = d.load(d.front, &d.middle[0]), d.middle[1:]
}

// storeOlderHalf leaves the newer half, so that a few values dropped from the back do not load the page again.
func (d *Deque[T]) storeOlderHalf() {
	p := page{count: len(d.back) / 2}
	d.buffer = d.buffer[:0]
	for i := range p.count {
		d.backSize -= d.codec.Size(&d.back[i])
		d.buffer = d.codec.Append(d.buffer, &d.back[i])
	}
	d.back = slices.Delete(d.back, 0, p.count)
	if size := int64(len(d.buffer)); size <= d.room {
		p.data, d.room = slices.Clone(d.buffer), d.room-size
	} else if d.err == nil {
		p.stream = d.spill.NewStream()
		_, d.err = p.stream.Write(d.buffer)
	}
	d.middle = append(d.middle, p)
}

// load returns a page's values in the memory of others, and frees the page.
func (d *Deque[T]) load(values []T, p *page) []T {
	defer d.free(p)
	values = slices.Grow(values[:0], p.count)[:p.count]
	data := p.data
	if p.stream != nil && d.err == nil {
		size := int(p.stream.Size())
		d.buffer = slices.Grow(d.buffer[:0], size)[:size]
		_, d.err = io.ReadFull(p.stream.Reader(), d.buffer)
		data = d.buffer
	}
	for i := 0; i < p.count && d.err == nil; i++ {
		data = d.codec.Cut(data, &values[i])
	}
	return values
}

func (d *Deque[T]) free(p *page) {
	if p.stream != nil {
		p.stream.Discard()
	}
	d.room += int64(len(p.data))
	*p = page{}
}
