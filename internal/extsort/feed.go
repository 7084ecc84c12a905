package extsort

import (
	"errors"
	"io"
	"sync/atomic"

	"mrtools/internal/memory"
)

// batchesPerFeed allows two being cut, one being delivered, and one being read.
const batchesPerFeed = 4

// feed reads a source ahead, on a goroutine of its own.
type feed struct {
	ready, free chan *sharedBatch
	err         error // valid once ready is closed

	ended bool
	held  [2]*sharedBatch
	from  int // the first record of held[0] that is in no window yet
	size  int // how many are in none
	share int // how many belong to the window being cut
}

type sharedBatch struct {
	Batch
	users atomic.Int32 // windows, and the feed while it holds it
	home  chan *sharedBatch
}

func (b *sharedBatch) release() {
	if b.users.Add(-1) == 0 {
		b.home <- b
	}
}

func startFeed(source Source, batches int, abort <-chan struct{}) *feed {
	f := &feed{ready: make(chan *sharedBatch, batches), free: make(chan *sharedBatch, batches)}
	for range batches {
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

// refill makes sure that the feed holds two batches if it has them, or returns io.EOF. With only one,
// some feed would always be about to run dry, and windows would be tiny.
func (f *feed) refill(abort <-chan struct{}) error {
	last := min(len(f.held), cap(f.free)) - 1
	for !f.ended && f.held[last] == nil {
		var batch *sharedBatch
		select {
		case batch = <-f.ready:
		case <-abort:
			return io.ErrClosedPipe
		}
		switch {
		case batch == nil && !errors.Is(f.err, io.EOF):
			return f.err
		case batch == nil:
			f.ended = true
		case batch.Len() == 0:
			batch.release()
		case f.held[0] == nil:
			f.held[0], f.size = batch, batch.Len()
		default:
			f.held[1], f.size = batch, f.size+batch.Len()
		}
	}
	if f.size == 0 {
		return io.EOF
	}
	return nil
}

// record returns the nth record that is in no window yet.
func (f *feed) record(n int) (key, value []byte) {
	n += f.from
	if n >= f.held[0].Len() {
		return f.held[1].Record(n - f.held[0].Len())
	}
	return f.held[0].Record(n)
}

// take appends the feed's share of a window.
func (f *feed) take(shares []share) []share {
	for f.size -= f.share; f.share > 0; {
		batch := f.held[0]
		items := batch.items[f.from:min(f.from+f.share, batch.Len())]
		batch.users.Add(1)
		shares = append(shares, share{batch, items})
		f.from, f.share = f.from+len(items), f.share-len(items)
		if f.from == batch.Len() {
			batch.release()
			f.held, f.from = [2]*sharedBatch{f.held[1]}, 0
		}
	}
	return shares
}
