package pipeline

import (
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"testing"

	"mrtools/internal/record"
)

// counter yields blocks of ten lines, and then waits for ever if it is live.
type counter struct {
	origin  record.Origin
	blocks  int64
	live    bool
	claimed atomic.Int64
}

func (c *counter) Claim(slot *Slot) error {
	if slot.Seq == c.blocks {
		if c.live {
			select {}
		}
		return io.EOF
	}
	c.claimed.Add(1)
	slot.Origin, slot.Lines = &c.origin, 10
	return nil
}

func (c *counter) Load(*Slot) error { return nil }

func TestBlocksComeInOrderWithFewInFlight(t *testing.T) {
	const threads = 4
	source := &counter{blocks: 2000}
	var next int64
	err := Run(source, threads, func() Work[int64] {
		return func(block *record.Block, result *int64) error {
			for range block.Seq % 7 {
				runtime.Gosched()
			}
			*result = block.Seq
			return nil
		}
	}, func(block *record.Block, result *int64) error {
		if ahead := source.claimed.Load() - next; *result != next || block.FirstLine != 10*next+1 || ahead > 2*threads+1 {
			t.Errorf("block %d at line %d came as number %d, with %d in flight", *result, block.FirstLine, next, ahead)
		}
		next++
		return nil
	})
	if err != nil || next != source.blocks {
		t.Errorf("%d blocks, error %v", next, err)
	}
}

func TestTheEarliestErrorWinsEvenIfInputNeverEnds(t *testing.T) {
	laterFailed := make(chan struct{})
	err := Run(&counter{origin: record.Origin{Name: "f", Head: record.Head{Skipped: 2}}, blocks: 5, live: true}, 3, func() Work[struct{}] {
		return func(block *record.Block, _ *struct{}) error {
			switch block.Seq {
			case 3:
				<-laterFailed
				return block.At(4, errors.New("early"))
			case 4:
				close(laterFailed)
				return block.At(0, errors.New("late"))
			}
			return nil
		}
	}, nil)
	if err == nil || err.Error() != "f:37: early" {
		t.Errorf("the error is %v", err)
	}
}
