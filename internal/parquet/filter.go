package parquet

import (
	"slices"

	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// filter is one thread's way to apply a condition. If that has one column, it compares stored integers or tests
// each entry of a dictionary once; all else is left to the tool's own test.
type filter struct {
	test   record.Test
	limits *limits // nil if the condition sets none in this file

	dictionary uint64 // that marks are for
	marked     effort
	marks      []uint8 // 1 for each code that meets the condition

	store vector.Store
	kept  []uint32
}

func (f *filter) apply(r *reader, columns []int, rows []uint32) ([]uint32, error) {
	if len(columns) != 1 {
		return f.test(r.block, rows)
	}
	c := &r.columns[columns[0]]
	p, kept := c.pool, vector.Resize(&f.kept, len(rows))
	comparesIntegers := f.limits != nil && f.limits.isExact && p.isInteger()
	if p.dictionary != 0 && f.mark(r, p, len(rows), comparesIntegers) {
		return keepMarked(kept, rows, c.codesOf(r.base, rows, &f.store), f.marks), nil
	} else if !comparesIntegers {
		return f.test(r.block, rows)
	}
	kept = f.limits.keep(kept, rows, choose(&f.store.Units, p.integers, c.codesOf(r.base, rows, &f.store)))
	if c.hasNulls {
		kept = slices.DeleteFunc(kept, func(row uint32) bool { return int(c.codes[r.base+int64(row)-c.from]) == p.count })
	}
	return kept, nil
}

// mark tests a whole dictionary, once that will be repaid. It gives up if an entry is bad input, since the
// fault belongs to the first row that has it, and there may be none.
func (f *filter) mark(r *reader, p *pool, rows int, comparesIntegers bool) bool {
	if f.dictionary != p.dictionary {
		f.dictionary, f.marked = p.dictionary, untried
	}
	if f.marked != untried || !p.repaysWholeWork(rows) {
		return f.marked == done
	}
	f.marks = vector.Resize(&f.marks, p.size())
	clear(f.marks)
	var codes []uint32
	var fault error
	if !comparesIntegers {
		codes, fault = f.test(r.dictionary.block(r.block.Origin, p), countTo(p.size()))
	} else {
		codes = f.limits.keep(vector.Resize(&f.store.Codes, p.count), countTo(p.count), p.integers)
	}
	for _, code := range codes {
		f.marks[code] = 1
	}
	f.marked = done
	if fault != nil {
		f.marked = impossible
	}
	return f.marked == done
}

// dictionaryRows is a vector.Source whose rows are the entries of a dictionary, in whichever column is asked for.
type dictionaryRows struct {
	*pool
	origin record.Origin
	rows   record.Block
}

func (d *dictionaryRows) block(origin *record.Origin, p *pool) *record.Block {
	d.pool, d.origin = p, *origin
	d.origin.Skips = nil // so that a bad entry is an error, and is not counted
	d.rows = record.Block{Origin: &d.origin, Vectors: d}
	return &d.rows
}

func (d *dictionaryRows) Next() ([]uint32, error) { return nil, nil }

func (d *dictionaryRows) Texts(_ int, codes []uint32, store *vector.Store) vector.Texts {
	return d.textsOf(codes, store)
}

func (d *dictionaryRows) Numbers(_ int, codes []uint32, store *vector.Store) (vector.Numbers, bool) {
	return d.numbersOf(codes, len(codes) > 0 && int(codes[len(codes)-1]) == d.count, store)
}

func (d *dictionaryRows) Codes(int, []uint32, *vector.Store) (vector.Codes, bool) {
	return vector.Codes{}, false
}

func (d *dictionaryRows) Integers(int, []uint32, *vector.Store) (vector.Integers, bool) {
	return vector.Integers{}, false
}
