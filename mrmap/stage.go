package mrmap

import (
	"cmp"
	"errors"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// errMore, from a stage, asks for out to be passed on and for the stage to be called again with the same in.
var errMore = errors.New("there is more output")

// step is a stage in a plan. Each thread makes its own stage from it.
type step struct {
	newStage func() record.Stage
	origin   *record.Origin // describes the output; nil if the input's does
}

// chain is one thread's stages, with the block before each and the block after the last.
type chain[T any] struct {
	steps  []step
	stages []record.Stage
	blocks []*record.Block
	finish func(*record.Block, *T) error

	paused []int // the stages that have more to give, in order
	fault  error
	idle   chan *chain[T] // where its thread looks for it
}

// release lets the chain's thread use it again, unless that has made another.
func (c *chain[T]) release() {
	select {
	case c.idle <- c:
	default:
	}
}

func newChain[T any](steps []step, finish func(*record.Block, *T) error, idle chan *chain[T]) *chain[T] {
	c := &chain[T]{steps: steps, finish: finish, idle: idle, blocks: []*record.Block{nil}}
	for _, s := range steps {
		c.stages, c.blocks = append(c.stages, s.newStage()), append(c.blocks, new(record.Block))
	}
	return c
}

// advance runs the stages from the last that has paused. A later stage sees only earlier records, so its fault wins.
func (c *chain[T]) advance(result *T) {
	from := 0
	if last := len(c.paused) - 1; last >= 0 {
		from, c.paused = c.paused[last], c.paused[:last]
	}
	for i := from; i < len(c.stages); i++ {
		in, out := c.blocks[i], c.blocks[i+1]
		*out = record.Block{Origin: c.steps[i].origin, Parent: in, Data: out.Data[:0], ParentRows: out.ParentRows[:0]}
		if out.Origin == nil {
			out.Origin = in.Origin
		}
		if err := c.stages[i](in, out); errors.Is(err, errMore) {
			c.paused = append(c.paused, i)
		} else if err != nil {
			c.paused, c.fault = nil, err
		}
		out.Data = slices.Grow(out.Data, memory.Padding)
	}
	if err := c.finish(c.blocks[len(c.stages)], result); err != nil {
		c.paused, c.fault = nil, err
	}
}

// runPlan passes each block through the stages and a finish, in parallel, and then to deliver, in order.
func runPlan[T any](p *plan, newFinish func() func(*record.Block, *T) error, deliver func(*T) error) error {
	type outcome struct {
		result     T
		fault      error
		unfinished *chain[T] // output too large to hold is made bit by bit, when its turn has come
	}
	err := pipeline.Run(p.source, p.Threads, func() pipeline.Work[outcome] {
		idle := make(chan *chain[T], 1)
		return func(block *record.Block, o *outcome) error {
			var c *chain[T]
			select {
			case c = <-idle:
			default:
				c = newChain(p.steps, newFinish(), idle)
			}
			c.blocks[0] = block
			c.advance(&o.result)
			o.fault, o.unfinished = c.fault, nil
			if len(c.paused) > 0 || c.fault != nil { // after a fault, a stage may be left in the middle of its block
				o.unfinished = c
			} else {
				c.release()
			}
			return nil
		}
	}, func(_ *record.Block, o *outcome) error {
		err := deliver(&o.result)
		for c := o.unfinished; err == nil && c != nil && len(c.paused) > 0; {
			c.advance(&o.result)
			o.fault, err = c.fault, deliver(&o.result)
			if len(c.paused) == 0 && c.fault == nil {
				c.release()
				break
			}
		}
		return cmp.Or(err, o.fault)
	})
	if err == nil && p.embedded != nil {
		return p.embedded.Check()
	}
	return err
}
