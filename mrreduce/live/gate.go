package live

import (
	"sync"
	"time"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
)

// gate lets a tick pause the loading between two blocks, and see whether the reader is waiting for input.
type gate struct {
	pipeline.Source
	turn sync.Mutex // a tick holds it to keep further blocks out

	mu      sync.Mutex
	changed sync.Cond
	loading int
	arrived bool // there are new blocks since the last pause
	ended   bool
	bulk    int // the bytes that came in large blocks, less those in small ones, since the last look
}

func newGate(source pipeline.Source) *gate {
	g := &gate{Source: source}
	g.changed.L = &g.mu
	return g
}

func (g *gate) Claim(slot *pipeline.Slot) error {
	if err := g.Source.Claim(slot); err != nil {
		return err
	}
	g.turn.Lock()
	defer g.turn.Unlock()
	g.update(func() {
		if size := len(slot.Data); size > 0 && size < 24*memory.KiB {
			g.bulk -= size
		} else {
			g.bulk += max(size, int(slot.To-slot.From))
		}
		g.loading, g.arrived = g.loading+1, true
	})
	return nil
}

func (g *gate) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	g.changed.Broadcast()
}

func (g *gate) loaded() { g.update(func() { g.loading-- }) }

// look reports whether the reader is waiting, and whether input has mostly come in bulk since the last look.
func (g *gate) look() (waiting, bulk bool) {
	g.update(func() { waiting, bulk, g.bulk = g.loading == 0, g.bulk > 0, 0 })
	return waiting, bulk
}

// pause runs tick once the blocks that have been claimed are loaded, unless the input ends first.
func (g *gate) pause(tick func(arrived bool) error) error {
	g.turn.Lock()
	defer g.turn.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.loading > 0 && !g.ended {
		g.changed.Wait()
	}
	if g.ended {
		return nil
	}
	arrived := g.arrived
	g.arrived = false
	return tick(arrived)
}

// awaitCaughtUp returns when the reader has caught up, or ended closes. An empty pipe alone proves nothing,
// as the writer of a backlog is often a moment behind. But a backlog comes in large blocks, where live
// input that is read in time comes in small ones. Large ones pass for live once the reader has had time
// to spare for some seconds.
func (g *gate) awaitCaughtUp(ended <-chan struct{}) {
	const probe, patience = 50 * time.Millisecond, 60
	g.look()
	for spare := 0; spare < patience; {
		select {
		case <-ended:
			return
		case <-time.After(probe):
		}
		switch waiting, bulk := g.look(); {
		case waiting && !bulk:
			return
		case waiting:
			spare++
		default:
			spare = max(spare-1, 0)
		}
	}
}
