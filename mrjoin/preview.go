package mrjoin

import (
	"errors"
	"io"
	"math/bits"
	"slices"
	"sync/atomic"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// preview makes a small LEFT with a huge RIGHT cheap. Once RIGHT has proved not to be tiny, it reads
// LEFT ahead; if that ends soon, rows of RIGHT with other keys need not be kept at all.
// It is the pipeline.Source of LEFT, and gives out first what it has read ahead.
type preview struct {
	*join
	taken  bool
	blocks []pipeline.Slot
	err    error // what ended the reading ahead
	keys   atomic.Pointer[keyFilter]
}

// limit returns the memory that the preview may use.
func (p *preview) limit() int64 {
	limit := min(p.Resources.Budget/4, 256*memory.MiB)
	if p.keepsRight || p.left.size > limit || p.right.size >= 0 && p.left.size > p.right.size/8 {
		return 0
	}
	return limit
}

func (p *preview) take() {
	if p.taken {
		return
	}
	p.taken = true
	limit, lines := p.limit(), 0
	if p.right.size >= 0 && p.left.size < 0 {
		limit = min(limit, p.right.size/4)
	}
	for used := int64(0); used < limit && p.err == nil; {
		var slot pipeline.Slot
		if p.err = p.left.Claim(&slot); p.err == nil {
			p.err = p.left.Load(&slot)
		}
		p.blocks = append(p.blocks, slot)
		used += int64(cap(slot.Buffer) + slot.Lines*filterBytesPerKey)
		lines += slot.Lines
	}
	if errors.Is(p.err, io.EOF) {
		p.keys.Store(p.filter(lines))
	}
}

func (p *preview) filter(lines int) *keyFilter {
	filter := &keyFilter{make([]uint32, 1<<bits.Len(uint(lines)))}
	parser := p.left.newParser()
	var r rows
	for _, slot := range p.blocks[:len(p.blocks)-1] {
		// Bad records are reported when the join comes to them.
		origin := *slot.Origin
		origin.Skips = new(record.Skips)
		slot.Origin = &origin
		_ = parser.parse(&slot.Block, &r)
		for i := range r.list {
			word, mask := filter.place(r.list[i].hash)
			*word |= mask
		}
	}
	return filter
}

// Claim implements pipeline.Source.
func (p *preview) Claim(slot *pipeline.Slot) error {
	if len(p.blocks) == 0 {
		return p.left.Claim(slot)
	}
	seq := slot.Seq
	*slot, p.blocks[0] = p.blocks[0], pipeline.Slot{}
	slot.Seq, slot.File = seq, nil
	if p.blocks = p.blocks[1:]; len(p.blocks) == 0 {
		return p.err
	}
	return nil
}

// Load implements pipeline.Source. It does no harm to a block that is already loaded.
func (p *preview) Load(slot *pipeline.Slot) error { return p.left.Load(slot) }

// keyFilter is a Bloom filter with two bits a key, both in one word.
type keyFilter struct{ words []uint32 }

const filterBytesPerKey = 8

func (f *keyFilter) place(hash uint32) (word *uint32, mask uint32) {
	return &f.words[hash&uint32(len(f.words)-1)], 1<<(hash>>27) | 1<<(hash>>22&31)
}

func (f *keyFilter) mayHave(hash uint32) bool {
	word, mask := f.place(hash)
	return *word&mask == mask
}

func (f *keyFilter) mayHaveAll(list []row) bool {
	return !slices.ContainsFunc(list, func(r row) bool { return !f.mayHave(r.hash) })
}
