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
	if h.table.release(); h.parts != nil {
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
		if b.parcel = nil; h.parts != nil {
			b.parcel = h.parts.right.pack(b.list)
		} else {
			b.slots, b.stored = h.table.store(b.slots[:0], b.list)
		}
		return nil
	}
}

// dropUseless leaves out rows that can match nothing.
func (h *hashJoin) dropUseless(list []row) []row {
	kept, wanted := 0, h.preview.keys.Load()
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
	if h.read += int64(len(block.Data)); h.read > min(4*memory.MiB, h.Resources.Budget/16) {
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
		if list, size = append(list, *r), size+h.table.sizeOf(r); size < record.BlockSize {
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
