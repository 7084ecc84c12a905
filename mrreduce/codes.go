package mrreduce

import (
	"mrtools/internal/collect"
	"mrtools/internal/schema"
	"mrtools/internal/vector"
)

// keyCoder gives the keys of a block of vectors as codes, where each of their columns has a dictionary.
type keyCoder struct {
	columns      []int // nil if the keys are not just columns
	stores       []vector.Store
	dictionaries []uint64 // of the columns, in the last batch
	codes        vector.Codes
	combined     []uint32
}

func newKeyCoder(keys choice) *keyCoder {
	columns := keys.storedColumns()
	return &keyCoder{columns: columns, stores: make([]vector.Store, len(columns)), dictionaries: make([]uint64, len(columns))}
}

// storedColumns returns nil unless the choice is of some of the input's own columns.
func (c choice) storedColumns() (columns []int) {
	for _, p := range c {
		if p.computed || p.End == schema.Open {
			return nil
		}
		columns = append(columns, schema.List{p.Range}.Columns(0)...)
	}
	return columns
}

// packer is a chooser whose texts only a table reads, so that integers need not be printed.
type packer struct {
	*chooser
	table    *collect.Table
	columns  []int // nil if they must be printed
	integers []vector.Integers
	stores   []vector.Store // for each column, and for the result
}

func newPacker(s *scanner, c choice, table *collect.Table, takesIntegers bool) *packer {
	p := &packer{chooser: newChooser(s, c), table: table}
	if takesIntegers {
		p.columns = c.storedColumns()
	}
	p.integers = make([]vector.Integers, len(p.columns))
	p.stores = make([]vector.Store, len(p.columns)+1)
	return p
}

func (p *packer) texts(rows []uint32) vector.Texts {
	source := p.scanner.table.Block.Vectors
	areIntegers := source != nil && p.columns != nil
	for i := 0; i < len(p.columns) && areIntegers; i++ {
		p.integers[i], areIntegers = source.Integers(p.columns[i], rows, &p.stores[i])
	}
	if !areIntegers {
		return p.chooser.texts(rows)
	}
	return p.table.PackIntegers(p.integers, &p.stores[len(p.columns)])
}

// codesOf numbers the combinations of several columns, if they are few enough for a list of all to stay in the cache.
func (k *keyCoder) codesOf(source vector.Source, rows []uint32) (_ vector.Codes, ok bool) {
	const mostCombinations = 64 << 10
	if source == nil || k.columns == nil {
		return k.codes, false
	}
	for i, column := range k.columns {
		own, ok := source.Codes(column, rows, &k.stores[i])
		if !ok || i > 0 && k.codes.Count*own.Count > mostCombinations {
			return own, false
		}
		if own.Dictionary != k.dictionaries[i] {
			k.dictionaries[i] = own.Dictionary
			k.codes.Dictionary++
		}
		if i == 0 {
			k.codes.Codes, k.codes.Count = own.Codes, own.Count
			continue
		}
		combined, before := vector.Resize(&k.combined, len(rows)), k.codes.Codes[:len(rows)]
		for at, code := range own.Codes[:len(combined)] {
			combined[at] = before[at]*uint32(own.Count) + code
		}
		k.codes.Codes, k.codes.Count = combined, k.codes.Count*own.Count
	}
	return k.codes, true
}
