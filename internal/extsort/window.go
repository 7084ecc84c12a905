package extsort

import (
	"errors"
	"io"
	"slices"
	"sort"

	"mrtools/internal/memory"
)

// cutter cuts feeds into windows: all of their records up to some bound, which together make a leaf.
type cutter struct {
	Config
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
		return nil, io.EOF
	}
	sample := c.feeds[0].held[0]
	target := leafSize(len(sample.data), sample.Len(), c.Budget)
	size := c.measure()
	for ; size > target+target/4 && c.step > 1; size = c.measure() {
		c.step = max(1, min(c.step-1, c.step*target/size))
	}
	if size < target/2 {
		c.step = min(c.step+c.step/4+1, target)
	}
	w := &window{size: size, shares: make([]share, 0, 2*len(c.feeds))}
	for _, f := range c.feeds {
		if f.share > 0 {
			w.feeds++
			w.shares = f.take(w.shares)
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
		f.share = min(c.step, f.size)
		if key, value := f.record(f.share - 1); bounding < 0 || c.Compare(key, value, boundKey, boundValue) < 0 {
			boundKey, boundValue, bounding = key, value, i
		}
	}
	for i, f := range c.feeds {
		// Later feeds keep their equal records, as the bounding one may have more to come. Under
		// FirstOnly it has none, and equal records must meet in one window.
		keepsEqual := i > bounding && c.Tie != FirstOnly
		if i != bounding {
			f.share = sort.Search(f.share, func(n int) bool {
				key, value := f.record(n)
				order := c.Compare(key, value, boundKey, boundValue)
				return order > 0 || order == 0 && keepsEqual
			})
		}
		size += f.share
	}
	return size
}

type window struct {
	shares []share
	feeds  int
	size   int
	spans  memory.Spans
}

type share struct {
	batch *sharedBatch
	items []item
}

func (w *window) sorted(b *leafBuffer) []entry {
	b.window = slices.Grow(b.window[:0], w.size)[:w.size]
	rest := b.window
	for _, s := range w.shares {
		fillEntries(rest[:len(s.items)], s.items, s.batch.keyBuffer(), s.batch.data, b.flip(keySide), &w.spans)
		rest = rest[len(s.items):]
	}
	if w.feeds == 1 {
		return b.window
	}
	return b.sort(b.window, cursor{})
}

func (w *window) delivered() {
	for _, s := range w.shares {
		s.batch.release()
	}
}
