package mrjoin

import (
	"bufio"
	"io"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// outputLimit is how much output is gathered before it is written.
const outputLimit = 3 * record.BlockSize

// hashJoin is a join of inputs in any order.
type hashJoin struct {
	*join
	table   table
	preview preview
	parts   *partitioned // once RIGHT has outgrown the table
}

func (j *join) hash(out io.Writer) error {
	h := &hashJoin{join: j, preview: preview{join: j}}
	defer h.close()
	// The rest of the budget is for a preview of LEFT, and then for the parts' buffers.
	if err := h.table.reserve(j.Resources.Budget - h.preview.limit() - bufferBudget(j.Resources.Budget)); err != nil {
		return err
	}
	if err := pipeline.Run(j.right, j.Resources.Threads, h.newRightWork, h.addRight); err != nil {
		return err
	}
	if h.parts != nil {
		return h.parts.finish(&h.preview, out)
	}
	h.table.index()
	if err := h.streamLeft(out); err != nil || !j.keepsRight {
		return err
	}
	buffered := bufio.NewWriterSize(out, record.BlockSize)
	err := h.table.each(func(r *row, matched bool) (err error) {
		if !matched {
			_, err = buffered.Write(j.appendUnmatchedRight(buffered.AvailableBuffer(), r))
		}
		return err
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

func (h *hashJoin) close() {
	if h.table.release(); h.parts != nil {
		h.parts.spill.Close()
	}
}

func (h *hashJoin) newRightWork() pipeline.Work[rows] {
	parser := h.right.newParser()
	return func(block *record.Block, r *rows) error {
		if err := parser.parse(block, r); err != nil || h.keepsRight {
			return err
		}
		kept, wanted := r.list[:0], h.preview.keys.Load()
		for i := range r.list {
			if right := &r.list[i]; (wanted == nil || wanted.mayHave(right.hash)) && h.canMatch(right.key()) {
				kept = append(kept, *right)
			}
		}
		r.list = kept
		return nil
	}
}

func (h *hashJoin) addRight(_ *record.Block, r *rows) error {
	if int64(h.table.end) > min(4*memory.MiB, int64(len(h.table.region))/8) {
		h.preview.take()
	}
	list := r.list
	for h.parts == nil && len(list) > 0 && h.table.add(&list[0]) {
		list = list[1:]
	}
	if len(list) == 0 {
		h.table.warmer.Reach(h.table.region, h.table.end, 0)
		return nil
	}
	if h.parts == nil {
		h.parts = h.newPartitioned()
		if err := h.table.each(func(r *row, _ bool) error { return h.parts.right.addNext(r) }); err != nil {
			return err
		}
		h.table.release()
	}
	return h.parts.right.addAll(list)
}

// streamLeft joins each block in parallel, as far as outputLimit allows, and the rest of it in order.
func (h *hashJoin) streamLeft(out io.Writer) error {
	type joined struct {
		rows
		probe
		lines []byte
	}
	advance := func(b *joined) {
		lines := b.lines[:0]
		for !b.done() && len(lines) <= outputLimit {
			left := &b.probe.rows[b.at]
			var finished, found bool
			if lines, finished, found = h.appendMatches(lines, outputLimit, &b.probe, &h.table); finished {
				lines = h.appendAlone(lines, left, found)
			}
		}
		b.lines = lines
	}
	return pipeline.Run(&h.preview, h.Resources.Threads, func() pipeline.Work[joined] {
		parser := h.left.newParser()
		return func(block *record.Block, b *joined) error {
			err := parser.parse(block, &b.rows)
			b.start(b.list)
			advance(b)
			return err
		}
	}, func(_ *record.Block, b *joined) error {
		for ; ; advance(b) {
			if _, err := out.Write(b.lines); err != nil || b.done() {
				return err
			}
		}
	})
}
