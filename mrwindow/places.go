package mrwindow

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// place is where a record stands in the input: the number of its file, and below that its line.
type place uint64

const (
	lineBits  = 40
	placeSize = 8
)

func (p place) line() int64 { return int64(p & (1<<lineBits - 1)) }

// files numbers the inputs as they are read. It is their pipeline.Source.
type files struct {
	*input.Reader
	failure context.Context // nil unless a failure of the later stages must end the wait for input

	mu      sync.RWMutex
	origins []*record.Origin
	firsts  []int64 // the first block of each
	latest  time.Time
}

func (f *files) Claim(slot *pipeline.Slot) error {
	err := f.claim(slot)
	f.mu.Lock()
	defer f.mu.Unlock()
	if count := len(f.origins); err != nil || count > 0 && f.origins[count-1] == slot.Origin {
		return err
	}
	if len(f.origins) == 1<<(64-lineBits) {
		return fmt.Errorf("there are more than the limit of %d inputs", len(f.origins))
	}
	f.origins, f.firsts = append(f.origins, slot.Origin), append(f.firsts, slot.Seq)
	if slot.Origin.Changed.After(f.latest) {
		f.latest = slot.Origin.Changed
	}
	return nil
}

func (f *files) claim(slot *pipeline.Slot) error {
	if f.failure == nil || !f.Live() {
		return f.Reader.Claim(slot)
	}
	own, claimed := *slot, make(chan error, 1)
	go func() { claimed <- f.Reader.Claim(&own) }()
	select {
	case err := <-claimed:
		*slot = own
		return err
	case <-f.failure.Done():
		return context.Cause(f.failure)
	}
}

// start returns the place of line 0 of a block's file.
func (f *files) start(block *record.Block) place {
	f.mu.RLock()
	defer f.mu.RUnlock()
	after, _ := slices.BinarySearch(f.firsts, block.Seq+1)
	return place(after-1) << lineBits
}

func (f *files) origin(p place) *record.Origin {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.origins[p>>lineBits]
}

// changed returns when any file so far was last written. Once records are mixed, times with no year count back from it.
func (f *files) changed() time.Time {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.latest
}
