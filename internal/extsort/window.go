package extsort

import (
	"errors"
	"io"
	"slices"
	"sort"
	"sync/atomic"

	"mrtools/internal/memory"
)

// batchesPerFeed allows one being cut, one being delivered, and one being read.
const batchesPerFeed = 3

// feed reads a source ahead, on a goroutine of its own.
type feed struct {
	ready, free chan *sharedBatch
	err         error // valid once ready is closed

	current *sharedBatch
	from    int // the first record of current that is in no window yet
	to      int // the end of its share of the window being cut
}

type sharedBatch struct {
	Batch
	users atomic.Int32 // windows, and the feed while it is current
	home  chan *sharedBatch
}

func (b *sharedBatch) release() {
	if b.users.Add(-1) == 0 {
		b.home <- b
	}
}

func startFeed(source Source, abort <-chan struct{}) *feed {
	f := &feed{ready: make(chan *sharedBatch, batchesPerFeed), free: make(chan *sharedBatch, batchesPerFeed)}
	for range batchesPerFeed {
		f.free <- &sharedBatch{home: f.free}
	}
	go func() {
		defer close(f.ready)
		for f.err == nil {
			select {
			case batch := <-f.free:
				if f.err = memory.Guard(func() error { return source.Next(&batch.Batch) }); f.err == nil {
					batch.users.Store(1)
					f.ready <- batch
				}
			case <-abort:
				f.err = io.ErrClosedPipe
			}
		}
	}()
	return f
}

// refill makes sure that the feed has a record, or returns io.EOF.
func (f *feed) refill(abort <-chan struct{}) error {
	for f.current == nil || f.from == f.current.Len() {
		if f.current != nil {
			f.current.release()
		}
		select {
		case f.current = <-f.ready:
		case <-abort:
			return io.ErrClosedPipe
		}
		if f.from = 0; f.current == nil {
			return f.err
		}
	}
	return nil
}

// cutter cuts feeds into windows: all of their records up to some bound, which together make a leaf.
type cutter struct {
	Order
	feeds []*feed
	step  int // how far into each feed to look for the bound; it adapts to how the feeds interleave
	abort chan struct{}
}

func (c *cutter) next() (leaf, error) {
	for i := 0; i < len(c.feeds); i++ {
		if err := c.feeds[i].refill(c.abort); errors.Is(err, io.EOF) {
			c.feeds = slices.Delete(c.feeds, i, i+1)
			i--
		} else if err != nil {
			return nil, err
		}
	}
	if len(c.feeds) == 0 {
		return nil, nil
	}
	sample := c.feeds[0].current
	target := leafSize(len(sample.data), sample.Len())
	size := c.measure()
	for ; size > target+target/4 && c.step > 1; size = c.measure() {
		c.step = max(1, min(c.step-1, c.step*target/size))
	}
	if size < target/2 {
		c.step = min(c.step+c.step/4+1, target)
	}
	w := &window{size: size}
	for _, f := range c.feeds {
		if f.to > f.from {
			f.current.users.Add(1)
			w.shares = append(w.shares, share{f.current, f.current.items[f.from:f.to]})
			f.from = f.to
		}
	}
	return w, nil
}

// measure finds each feed's share of the next window. The bound is the least of the records one step
// into each feed, so all that comes before it has been read.
func (c *cutter) measure() (size int) {
	var boundKey, boundValue []byte
	bounding := -1
	for i, f := range c.feeds {
		f.to = min(f.from+c.step, f.current.Len())
		if key, value := f.current.Record(f.to - 1); bounding < 0 || c.Compare(key, value, boundKey, boundValue) < 0 {
			boundKey, boundValue, bounding = key, value, i
		}
	}
	for i, f := range c.feeds {
		// Later feeds keep their equal records, as the bounding one may have more to come. Under
		// FirstOnly it has none, and equal records must meet in one window.
		keepsEqual := i > bounding && c.Tie != FirstOnly
		if i != bounding {
			f.to = f.from + sort.Search(f.to-f.from, func(n int) bool {
				key, value := f.current.Record(f.from + n)
				order := c.Compare(key, value, boundKey, boundValue)
				return order > 0 || order == 0 && keepsEqual
			})
		}
		size += f.to - f.from
	}
	return size
}

type window struct {
	shares []share
	size   int
	spans  memory.Spans
}

type share struct {
	batch *sharedBatch
	items []item
}

func (w *window) sorted(c *courier) []entry {
	c.window = slices.Grow(c.window[:0], w.size)[:w.size]
	rest := c.window
	for _, s := range w.shares {
		fillEntries(rest[:len(s.items)], s.items, s.batch.keyBuffer(), s.batch.data, c.flip(keySide), &w.spans)
		rest = rest[len(s.items):]
	}
	if len(w.shares) == 1 {
		return c.window
	}
	return c.sort(c.window, cursor{})
}

func (w *window) delivered() {
	for _, s := range w.shares {
		s.batch.release()
	}
}
