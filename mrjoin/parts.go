package mrjoin

import (
	"encoding/binary"
	"hash/maphash"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
)

// On disk a row ends in its ordinal: its place in the output, big-endian. Seven bytes sort fastest.
const (
	ordinalSize       = 7
	firstRightOrdinal = 1 << (8*ordinalSize - 1)
)

func ordinalOf(text []byte) []byte { return text[len(text):][:ordinalSize] }

const (
	minFanOut, maxFanOut = 8, 64
	minExtent            = 16 * memory.KiB
)

// bufferBudget returns the memory for the buffers of the parts.
func bufferBudget(budget int64) int64 { return min(budget/4, 2*maxFanOut*extsort.DefaultExtent) }

// part is one side's rows with some of the hashes.
type part struct {
	stream *extsort.Stream
	run    *extsort.RunWriter
	rows   int
}

// cost returns the room that the part needs in a table.
func (p *part) cost() int64 { return cost(p.rows, p.stream.Size()) }

// each passes the part's rows to use, some at a time. Each row's text is followed by its ordinal.
func (p *part) each(use func([]row) error) error {
	var list []row
	return extsort.NewRunReader(p.stream.Reader()).EachBatch(func(batch *extsort.Batch) error {
		list = list[:0]
		for i := range batch.Len() {
			key, value := batch.Record(i)
			list = append(list, newRow(value[:len(value)-ordinalSize], len(key)))
		}
		return use(list)
	})
}

// splitter cuts one side into parts.
type splitter struct {
	seed    maphash.Seed
	parts   []part
	next    uint64 // the ordinal of the next row
	scratch []byte
}

func newSplitter(spill *extsort.Spill, seed maphash.Seed, budget int64, firstOrdinal uint64) *splitter {
	fanOut := min(max(bufferBudget(budget)/(2*minExtent), minFanOut), maxFanOut)
	s := &splitter{seed: seed, parts: make([]part, fanOut), next: firstOrdinal}
	for i := range s.parts {
		stream := spill.NewStream()
		s.parts[i] = part{stream: stream, run: extsort.NewRunWriter(stream, int(max(bufferBudget(budget)/2/fanOut, minExtent)))}
	}
	return s
}

// addNext adds a row that comes straight from an input.
func (s *splitter) addNext(r *row) error {
	s.scratch = binary.BigEndian.AppendUint64(append(s.scratch[:0], r.text...), s.next<<8)
	s.next++
	return s.add(&row{text: s.scratch[:len(r.text)], keyLen: r.keyLen})
}

func (s *splitter) addAll(list []row) error {
	for i := range list {
		if err := s.addNext(&list[i]); err != nil {
			return err
		}
	}
	return nil
}

// add adds a row that is followed by its ordinal.
func (s *splitter) add(r *row) error {
	p := &s.parts[maphash.Bytes(s.seed, r.key())>>32*uint64(len(s.parts))>>32]
	p.rows++
	return p.run.Add(r.key(), r.text[:len(r.text)+ordinalSize])
}

// close ends the parts, and frees their buffers.
func (s *splitter) close() error {
	for i := range s.parts {
		if err := s.parts[i].run.Close(); err != nil {
			return err
		}
		s.parts[i].run = nil
	}
	return nil
}

// resplit cuts a part again, by another seed.
func (s *splitter) resplit(p *part) error {
	err := p.each(func(list []row) error {
		for i := range list {
			if err := s.add(&list[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.stream.Discard()
	return s.close()
}
