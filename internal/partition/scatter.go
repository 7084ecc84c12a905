package partition

import (
	"iter"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Scatterer groups the lines of blocks by their parts. Each thread needs its own.
type Scatterer struct {
	Hasher
	// Encode, if not nil, turns the lines into the format of the parts.
	Encode record.Stage

	table          record.Table
	placed         []placement
	order          []uint64
	plain, encoded record.Block
}

type placement struct{ row, part uint32 }

// Scattered is the lines of one block, part after part, in input order within each.
type Scattered struct {
	data []byte
	ends []int
}

// Scatter copies the records of a block into result, unchanged.
func (s *Scatterer) Scatter(block *record.Block, result *Scattered) error {
	t := &s.table
	t.Scan(block, s.Key.Need())
	result.ends = append(result.ends[:0], make([]int, s.Parts)...)
	next, placed := result.ends, s.placed[:0]
	for row := range t.Len() {
		if ok, err := t.Accept(row); err != nil {
			return err
		} else if ok {
			part := s.Part(t, row)
			next[part] += len(t.Original(row)) + 1
			placed = append(placed, placement{uint32(row), uint32(part)})
		}
	}
	total := 0
	for part, size := range next {
		next[part], total = total, total+size
	}
	s.placed, result.data = placed, slices.Grow(result.data[:0], total)[:total]
	for _, p := range placed {
		line := t.Original(int(p.row))
		next[p.part] += copy(result.data[next[p.part]:], line[:len(line)+1])
	}
	if s.Encode != nil {
		return s.encode(block, result)
	}
	return nil
}

func (s *Scatterer) encode(block *record.Block, result *Scattered) error {
	s.order = s.order[:0]
	for _, p := range s.placed {
		s.order = append(s.order, uint64(p.part)<<32|uint64(p.row))
	}
	slices.Sort(s.order)
	in, out, order, start := &s.plain, &s.encoded, s.order, 0
	in.Origin, in.Parent, out.Data = block.Origin, block, out.Data[:0]
	for part, end := range result.ends {
		if end > start {
			in.ParentRows, out.ParentRows = in.ParentRows[:0], out.ParentRows[:0]
			for ; len(order) > 0 && order[0]>>32 == uint64(part); order = order[1:] {
				in.ParentRows = append(in.ParentRows, uint32(order[0]))
			}
			in.Data = slices.Grow(append(in.Data[:0], result.data[start:end]...), 2*memory.Padding)
			if err := s.Encode(in, out); err != nil {
				return err
			}
		}
		start, result.ends[part] = end, len(out.Data)
	}
	result.data, out.Data = out.Data, result.data
	return nil
}

// All yields each part that has lines, and those lines.
func (s *Scattered) All() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start := 0
		for part, end := range s.ends {
			if end > start && !yield(part, s.data[start:end]) {
				return
			}
			start = end
		}
	}
}
