package mrjoin

import (
	"io"
	"slices"
	"sync"

	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// outputLimit is how much output is gathered before it is written.
const outputLimit = 3 * record.BlockSize

// joined is rows of LEFT on their way past the table, and the lines that have not been written yet.
type joined struct {
	probe
	lines []byte
}

// advance joins rows as far as outputLimit allows.
func (h *hashJoin) advance(b *joined) {
	lines := b.lines[:0]
	for !b.done() && len(lines) <= outputLimit {
		left := &b.rows[b.at]
		var finished, found bool
		if lines, finished, found = h.appendMatches(lines, outputLimit, &b.probe, &h.table); finished {
			lines = h.appendAlone(lines, left, found)
		}
	}
	b.lines = lines
}

// streamLeft joins blocks in parallel, and writes them in order.
func (h *hashJoin) streamLeft(out io.Writer) error {
	type joinedBlock struct {
		parsed rows
		joined
	}
	rest := remainder{hashJoin: h, out: out}
	return pipeline.Run(&h.preview, h.Resources.Threads, func() pipeline.Work[joinedBlock] {
		parser := h.left.newParser()
		return func(block *record.Block, b *joinedBlock) error {
			err := parser.parse(block, &b.parsed)
			b.start(b.parsed.list)
			b.lines = slices.Grow(b.lines[:0], min(2*len(block.Data), record.BlockSize*3/2))
			h.advance(&b.joined)
			return err
		}
	}, func(_ *record.Block, b *joinedBlock) error {
		if _, err := out.Write(b.lines); err != nil || b.done() {
			return err
		}
		return rest.finish(&b.joined)
	})
}

// remainder shares out the rows of a block whose output is too much for one thread to hold.
// It is the pipeline.Source of empty blocks, each of which stands for step rows.
type remainder struct {
	*hashJoin
	out   io.Writer
	rows  []row
	step  int
	spare sync.Pool // of *joined
}

func (r *remainder) finish(b *joined) error {
	const mostSteps = 256
	r.rows, r.step = b.rows[b.at+1:], max(b.at/3, len(b.rows)/mostSteps)+1
	b.rows = b.rows[:b.at+1]
	r.advance(b)
	if err := r.write(b); err != nil {
		return err
	}
	return pipeline.Run(r, r.Resources.Threads, func() pipeline.Work[*joined] { return r.joinStep }, func(_ *record.Block, some **joined) error {
		defer r.spare.Put(*some)
		return r.write(*some)
	})
}

func (r *remainder) joinStep(block *record.Block, result **joined) error {
	some, ok := r.spare.Get().(*joined)
	if !ok {
		some = new(joined)
	}
	list := r.rows[int(block.Seq)*r.step:]
	some.start(list[:min(r.step, len(list))])
	r.advance(some)
	*result = some
	return nil
}

// write writes the lines at hand, and all that are still to come.
func (r *remainder) write(b *joined) error {
	for ; ; r.advance(b) {
		if _, err := r.out.Write(b.lines); err != nil || b.done() {
			return err
		}
	}
}

// Claim implements pipeline.Source.
func (r *remainder) Claim(slot *pipeline.Slot) error {
	slot.Origin = r.left.first
	if int(slot.Seq)*r.step >= len(r.rows) {
		return io.EOF
	}
	return nil
}

// Load implements pipeline.Source.
func (r *remainder) Load(*pipeline.Slot) error { return nil }
