package mrmap

import (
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

	resumeAt int // the stage that has more to give, or -1
	fault    error
}

func newChain[T any](steps []step, finish func(*record.Block, *T) error) *chain[T] {
	c := &chain[T]{steps: steps, finish: finish, blocks: []*record.Block{nil}}
	for _, s := range steps {
		c.stages, c.blocks = append(c.stages, s.newStage()), append(c.blocks, new(record.Block))
	}
	return c
}

// advance runs the stages from resumeAt on. A later stage sees only earlier records, so its fault wins.
func (c *chain[T]) advance(result *T) {
	from := c.resumeAt
	c.resumeAt = -1
	for i := from; i < len(c.stages); i++ {
		in, out := c.blocks[i], c.blocks[i+1]
		*out = record.Block{Origin: c.steps[i].origin, Parent: in, Data: out.Data[:0], ParentRows: out.ParentRows[:0]}
		if out.Origin == nil {
			out.Origin = in.Origin
		}
		if err := c.stages[i](in, out); errors.Is(err, errMore) {
			c.resumeAt = i
		} else if err != nil {
			c.resumeAt, c.fault = -1, err
		}
		out.Data = slices.Grow(out.Data, memory.Padding)
	}
	if err := c.finish(c.blocks[len(c.stages)], result); err != nil {
		c.resumeAt, c.fault = -1, err
	}
}

// runPlan passes each block through the stages and a finish, in parallel, and then to deliver, in order.
func runPlan[T any](p *plan, newFinish func() func(*record.Block, *T) error, deliver func(*T) error) error {
	type outcome struct {
		result     T
		fault      error
		unfinished *chain[T] // output too large to hold is made bit by bit, when its turn has come
	}
	return pipeline.Run(p.source, p.Threads, func() pipeline.Work[outcome] {
		var c *chain[T]
		return func(block *record.Block, o *outcome) error {
			if c == nil {
				c = newChain(p.steps, newFinish())
			}
			c.blocks[0], c.resumeAt, c.fault = block, 0, nil
			c.advance(&o.result)
			o.fault, o.unfinished = c.fault, nil
			if c.resumeAt >= 0 {
				o.unfinished, c = c, nil
			}
			return nil
		}
	}, func(_ *record.Block, o *outcome) error {
		err := deliver(&o.result)
		for c := o.unfinished; err == nil && c != nil && c.resumeAt >= 0; {
			c.advance(&o.result)
			o.fault, err = c.fault, deliver(&o.result)
		}
		if err != nil {
			return err
		}
		return o.fault
	})
}
