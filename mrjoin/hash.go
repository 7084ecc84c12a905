package mrjoin

import (
	"bufio"
	"io"
	"sync"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// hashJoin is a join of inputs in any order.
type hashJoin struct {
	*join
	table   table
	preview preview
	read    int64 // bytes of RIGHT

	storing sync.RWMutex // threads share it while they use the table, which may be given up for parts
	parts   *partitioned
}

// mapRight returns a reader that maps RIGHT, if that may pay, or else nil. Rows that stay in the file take no fresh
// memory, but each match misses the cache once more. A tiny LEFT leaves few rows to keep in any case.
func (j *join) mapRight() *side {
	const leastSize, leastLine = 8 * memory.MiB, 32
	s := j.right
	if s.size < leastSize || s.size > j.Resources.Budget/4 || j.left.size > s.size || j.left.size < s.size/256 ||
		s.From != "" || len(s.first.First) < leastLine || len(s.others) == 0 || !s.newParser().inOrder() {
		return nil
	}
	return s.reopen(s.options, j.RightKey, s.size)
}

func (j *join) hash(out io.Writer) error {
	h := &hashJoin{join: j, preview: preview{join: j}}
	defer h.close()
	h.table.mapped = j.right.Mapped() > 0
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
	h.table.index(j.Resources.Threads)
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
	h.table.release()
	if h.parts != nil {
		h.parts.close()
	}
}

// rightBlock is a block of RIGHT, which is in the table or on its way to the parts, or else has yet to be either.
type rightBlock struct {
	rows
	slots  []slot
	stored bool
	parcel *parcel
}

func (h *hashJoin) newRightWork() pipeline.Work[rightBlock] {
	parser := h.right.newParser()
	return func(block *record.Block, b *rightBlock) error {
		if err := parser.parse(block, &b.rows); err != nil {
			return err
		}
		if !h.keepsRight {
			b.list = h.dropUseless(b.list)
		}
		h.storing.RLock()
		defer h.storing.RUnlock()
		b.parcel = nil
		if h.parts != nil {
			b.parcel = h.parts.right.pack(b.list)
		} else {
			b.slots, b.stored = h.table.store(b.slots[:0], b.list, block.Mapped)
		}
		return nil
	}
}

// dropUseless leaves out rows that can match nothing.
func (h *hashJoin) dropUseless(list []row) []row {
	kept, wanted := 0, h.preview.keys.Load()
	if wanted != nil && wanted.mayHaveAll(list[:min(len(list), 32)]) { // it would miss the cache for next to nothing
		wanted = nil
	}
	for i := range list {
		if right := &list[i]; (wanted == nil || wanted.mayHave(right.hash)) && h.canMatch(right.key()) {
			if kept < i {
				list[kept] = *right
			}
			kept++
		}
	}
	return list[:kept]
}

func (h *hashJoin) addRight(block *record.Block, b *rightBlock) error {
	h.read += int64(len(block.Data))
	if h.read > min(4*memory.MiB, h.Resources.Budget/16) {
		h.preview.take()
	}
	if h.parts == nil && b.stored {
		h.table.add(b.slots)
		return nil
	}
	if h.parts == nil {
		if err := h.partition(); err != nil {
			return err
		}
	}
	if b.parcel == nil {
		b.parcel = h.parts.right.pack(b.list)
	}
	return h.parts.right.send(b.parcel)
}

// partition moves the table's rows to parts.
func (h *hashJoin) partition() error {
	h.storing.Lock()
	defer h.storing.Unlock()
	defer h.table.release()
	h.parts = h.newPartitioned()
	var list []row
	size := 0
	err := h.table.each(func(r *row, _ bool) error {
		list, size = append(list, *r), size+h.table.sizeOf(r, false)
		if size < record.BlockSize {
			return nil
		}
		defer func() { list, size = list[:0], 0 }()
		return h.parts.right.send(h.parts.right.pack(list))
	})
	if err != nil {
		return err
	}
	return h.parts.right.send(h.parts.right.pack(list))
}
