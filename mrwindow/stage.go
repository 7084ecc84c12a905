package mrwindow

import (
	"cmp"
	"slices"

	"mrtools/internal/memory"
	"mrtools/mrwindow/deque"
)

// consumer takes chunks in order, on one thread at a time. It owns each that it is given.
type consumer interface {
	// prepare does the part of the work that needs no other chunk. Calls are concurrent, and come before take.
	prepare(*chunk)
	take(*chunk) error
	// finish follows the last chunk.
	finish() error
}

// stage is the window functions that can be worked out together. It evaluates their arguments, has them compute
// their results, and passes the chunk on.
type stage struct {
	*evaluation
	functions  []function
	lookaheads []lookahead
	held       *deque.Deque[*chunk] // those that a lookahead is not ready for
	pending    mark                 // for the next row that is kept
	next       *relay
}

func (j *job) newStage(index int, resources memory.Resources, next *relay) *stage {
	starters := j.binder.stages[index]
	s := &stage{evaluation: j.newEvaluation(func() *worker { return &worker{StageEvaluator: j.program.NewStageEvaluator(index)} }), next: next}
	if holdsNothing := index == 0 && j.binder.top != nil; !holdsNothing {
		resources = resources.Share(2)
	}
	s.held = deque.New(chunkCodec(j.program.Columns()), resources)
	for _, start := range starters {
		f := start(resources.Share(len(starters)))
		s.functions = append(s.functions, f)
		if ahead, ok := f.(lookahead); ok {
			s.lookaheads = append(s.lookaheads, ahead)
		}
	}
	return s
}

func (s *stage) close() {
	s.held.Close()
	for _, f := range s.functions {
		f.close()
	}
}

func (s *stage) prepare(c *chunk) {
	w := s.borrow(c)
	defer s.giveBack(w)
	w.kept = w.kept[:0]
	for rest := c.rows; len(rest) > 0 && c.err == nil; {
		var kept []uint32
		kept, rest = s.run(w, c, rest)
		w.kept = append(w.kept, kept...)
		c.err = cmp.Or(c.err, w.StoreArguments(kept))
	}
	c.keep(w.kept)
}

func (s *stage) take(c *chunk) error {
	if err := s.settle(c); err != nil {
		return err
	}
	c.markFirst(s.pending)
	s.pending, c.dropped = c.dropped, tied
	if len(c.rows) == 0 {
		c.recycle()
		return nil
	}
	return s.advance(c)
}

// advance takes the next chunk, or nil after the last, and passes on those whose results are known.
func (s *stage) advance(c *chunk) error {
	for _, f := range s.lookaheads {
		if err := f.see(c); err != nil {
			return err
		}
	}
	if c != nil {
		s.held.PushBack(c)
	}
	for s.held.Len() > 0 {
		first := *s.held.Front()
		if err := s.held.Err(); err != nil {
			return err
		}
		if c != nil && slices.ContainsFunc(s.lookaheads, func(f lookahead) bool { return !f.ready(first) }) {
			return nil
		}
		s.held.DropFront()
		for _, f := range s.functions {
			if err := f.compute(first); err != nil {
				return err
			}
		}
		if err := s.next.send(first); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) finish() error {
	if err := s.advance(nil); err != nil {
		return err
	}
	return s.next.finish()
}
