package pipeline

import (
	"cmp"
	"sync"
	"sync/atomic"

	"mrtools/internal/record"
)

// Puller reads a source block by block on the caller's goroutine, for tools that walk several inputs in step.
type Puller struct {
	Source Source
	// Settling, if not nil, is shared by pullers that run side by side and count bad records in one place.
	Settling *sync.Mutex

	lines LineCounter
	seq   int64
}

// Next loads the next block into slot and runs use on it, or returns io.EOF.
func (p *Puller) Next(slot *Slot, use func(*record.Block) error) error {
	slot.Block, slot.Pending = record.Block{Seq: p.seq}, Pending{}
	slot.shrink = p.lines.shrink()
	p.seq++
	err := p.Source.Claim(slot)
	if err == nil {
		err = p.Source.Load(slot)
	}
	p.lines.Number(&slot.Block)
	if err == nil {
		err = cmp.Or(use(&slot.Block), slot.Fault)
	}
	if p.Settling != nil {
		p.Settling.Lock()
		defer p.Settling.Unlock()
	}
	return slot.Settle(err)
}

// LineCounter numbers the lines of blocks.
type LineCounter struct {
	origin *record.Origin
	next   int64
	length atomic.Int64 // of the latest block's average line
}

// shrink returns how much less than usual the next block should hold. Tools keep some tens of bytes for
// each line of a block, which for very short lines would outgrow both the cache and the budget.
func (c *LineCounter) shrink() int {
	const mostLines, guessedLength = 16 << 10, 4
	return int(max(0, record.BlockSize-mostLines*cmp.Or(c.length.Load(), guessedLength)))
}

// Number sets the FirstLine of each block in turn.
func (c *LineCounter) Number(block *record.Block) {
	if block.Origin != c.origin && block.Origin != nil {
		c.origin, c.next = block.Origin, block.Origin.Skipped+block.Origin.Gap+1
	}
	block.FirstLine = c.next
	c.next += int64(block.Lines)
	if block.Lines > 0 {
		c.length.Store(int64(len(block.Data) / block.Lines))
	}
}
