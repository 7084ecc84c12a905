package collect

import (
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/vector"
)

// codedRows remembers the row of each code of a dictionary, so that a key is hashed once for all of its records.
type codedRows struct {
	dictionary uint64   // 0 if there is none
	rows       []uint32 // 0 for a code that has not been met
	found      []uint32
	missed     []uint32
}

// TakesCodes reports whether AddCoded may be called. It may not while keys go to other tables, or are passed on at once.
func (t *Table) TakesCodes() bool {
	routes := t.mayRoute && t.collector.census.tablesOverlap.Load()
	return !routes && !t.findsNoRepeats()
}

// AddCoded is Add for a batch with no windows, whose keys have codes. It asks only for the keys at some of its indexes.
func (t *Table) AddCoded(b *aggregate.Batch, codes vector.Codes, keysAt func(indexes []uint32) vector.Texts) error {
	if err := t.makeRoom(len(b.Rows)); err != nil {
		return err
	}
	c := &t.coded
	if c.dictionary != codes.Dictionary {
		c.dictionary, c.rows = codes.Dictionary, vector.Resize(&c.rows, codes.Count)
		clear(c.rows)
	}
	found := vector.Gather(vector.Resize(&c.found, len(codes.Codes)), c.rows, codes.Codes)
	if first := slices.Index(found, 0); first >= 0 {
		missed, count := vector.Resize(&c.missed, len(found)), 0
		for i := first; i < len(found); i++ {
			missed[count] = uint32(i)
			count += int((uint64(found[i]) - 1) >> 63)
		}
		keys := keysAt(missed[:count])
		for i, row := range t.lookUp(keys.Data, keys.Spans) {
			found[missed[i]], c.rows[codes.Codes[missed[i]]] = row, row
		}
		t.unreported -= count
	}
	t.unreported += len(found)
	return t.addToRows(found, b)
}
