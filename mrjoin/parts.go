package mrjoin

import (
	"encoding/binary"
	"slices"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/spool"
)

// On disk a row ends in its ordinal: its place in the output, big-endian. Seven bytes sort fastest.
const (
	ordinalSize       = 7
	firstRightOrdinal = 1 << (8*ordinalSize - 1)
)

func ordinalOf(text []byte) []byte { return text[len(text):][:ordinalSize] }

func putOrdinal(ordinal []byte, n uint64) {
	binary.BigEndian.PutUint32(ordinal, uint32(n>>24))
	binary.BigEndian.PutUint32(ordinal[3:], uint32(n))
}

func ordinalValue(ordinal []byte) uint64 {
	return uint64(binary.BigEndian.Uint32(ordinal))<<24 | uint64(binary.BigEndian.Uint32(ordinal[3:]))
}

const (
	minFanOut, maxFanOut = 8, 256
	minExtent            = 16 * memory.KiB
)

// bufferBudget returns the memory for the buffers of the parts.
func bufferBudget(budget int64) int64 {
	return min(budget/4, max(budget/8, 16*memory.MiB), 2*maxFanOut*extsort.DefaultExtent)
}

// part is one side's rows with some of the hashes.
type part struct {
	spill  *spool.File
	stream *spool.Stream
	run    *extsort.RunWriter
	rows   int
}

// cost returns the room that the part needs in a table.
func (p *part) cost() int64 { return cost(p.rows, p.stream.Size()) }

// each passes the part's rows to use, some at a time. Each row's text is followed by its ordinal.
func (p *part) each(h *hasher, use func([]row) error) error {
	var list []row
	return extsort.NewRunReader(p.stream.Reader()).EachBatch(func(batch *extsort.Batch) error {
		list = slices.Grow(list[:0], batch.Len())[:batch.Len()]
		for i := range list {
			key, value := batch.Record(i)
			list[i].text, list[i].keyLen = value[:len(value)-ordinalSize], uint32(len(key))
		}
		h.hashAll(list)
		return use(list)
	})
}

// parts is one side, cut by hash.
type parts []part

// newParts makes as many parts as have room for extents of a fair size. Small tables are the fastest.
func newParts(budget int64, spills ...*spool.File) parts {
	count := int(min(max(bufferBudget(budget)/(4*minExtent), minFanOut), maxFanOut))
	list := make(parts, count)
	for i := range list {
		p := &list[i]
		p.spill = spills[i%len(spills)]
		p.stream = p.spill.NewStream()
		p.run = extsort.NewRunWriter(p.stream, max(int(bufferBudget(budget))/2/count, minExtent))
	}
	return list
}

func (p parts) indexOf(hash uint32) int { return int(uint64(hash) * uint64(len(p)) >> 32) }

// add adds a row's text and ordinal.
func (p *part) add(stored []byte, keyLen uint32) error {
	p.rows++
	return p.run.Add(stored[:keyLen], stored)
}

// close ends the parts, and frees their buffers.
func (p parts) close() error {
	for i := range p {
		if err := p[i].run.Close(); err != nil {
			return err
		}
		p[i].run = nil
	}
	return nil
}

// resplit cuts a part again, by another hash.
func (p parts) resplit(whole *part, h *hasher) error {
	err := whole.each(h, func(list []row) error {
		for _, r := range list {
			if err := p[p.indexOf(r.hash)].add(r.text[:len(r.text)+ordinalSize], r.keyLen); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	whole.stream.Discard()
	return p.close()
}
