package pipeline

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"
)

// When a batch from a live input is passed on before it is full.
const (
	longestPause = 250 * time.Millisecond
	longestWait  = 2 * time.Second // for input that trickles without a pause
)

// A Batch is whole lines.
type Batch struct {
	Lines []byte
	Last  bool // the input has ended or paused
}

// Batcher gathers whole lines into batches of at most size bytes, or of one longer line.
// Unless the input pauses, they do not depend on how it arrived.
type Batcher struct {
	Batches chan Batch
	Fault   error // of the writer; set before Batches is closed

	size    int
	live    bool
	spare   chan []byte
	stopped context.Context

	mu             sync.Mutex
	pending        []byte
	timer          *time.Timer
	oldest, newest time.Time
}

// StartBatches runs write in the background, until it ends or ctx does. live says that its lines may pause, and
// threads is how many batches are used at a time.
func StartBatches(ctx context.Context, size, threads int, live bool, write func(io.Writer) error) *Batcher {
	b := &Batcher{Batches: make(chan Batch), size: size, live: live, spare: make(chan []byte, threads+1), stopped: ctx}
	go func() {
		fault := write(b)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.send(len(b.pending), true)
		b.Fault = fault
		close(b.Batches)
	}()
	return b
}

func (b *Batcher) Write(lines []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if isLongLine := len(b.pending) > b.size; isLongLine && len(lines) > 0 { // no buffer grows to hold two
		b.send(len(b.pending), false)
	}
	fresh := len(b.pending) == 0
	for b.pending = append(b.pending, lines...); len(b.pending) > b.size && len(lines) > 0; fresh = true {
		end := bytes.LastIndexByte(b.pending[:b.size], '\n') + 1
		if end == 0 {
			end = bytes.IndexByte(b.pending, '\n') + 1
		}
		if end == len(b.pending) { // kept, so that there is always a last batch
			break
		}
		b.send(end, false)
	}
	b.newest = time.Now()
	if fresh {
		b.oldest = b.newest
	}
	if b.live && b.timer == nil && len(b.pending) > 0 {
		b.timer = time.AfterFunc(longestPause, b.checkPause)
	}
	return len(lines), context.Cause(b.stopped)
}

func (b *Batcher) checkPause() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if left := min(longestPause-time.Since(b.newest), longestWait-time.Since(b.oldest)); left > 0 {
		b.timer.Reset(left)
		return
	}
	b.timer = nil
	b.send(len(b.pending), true)
}

// send passes on the first n pending bytes.
func (b *Batcher) send(n int, last bool) {
	if n == 0 {
		return
	}
	lines, rest := b.pending[:n], b.pending[n:]
	if len(rest) > n { // copying the rest each time would take quadratic time
		lines, b.pending = bytes.Clone(lines), rest
	} else {
		select {
		case b.pending = <-b.spare:
		default:
			b.pending = make([]byte, 0, min(cap(lines), 2*b.size))
		}
		b.pending = append(b.pending, rest...)
	}
	select {
	case b.Batches <- Batch{lines, last}:
	case <-b.stopped.Done():
	}
}

// Recycle takes back the lines of a batch.
func (b *Batcher) Recycle(lines []byte) {
	select {
	case b.spare <- lines[:0]:
	default:
	}
}
