package vector

// Source is the records of a block that is stored column by column, so that its values need not become lines.
//
// The rows that are asked for must be ascending, and among those of the latest batch. A result lasts until the
// next batch, or the next use of its store.
type Source interface {
	// Next returns the rows of the next batch, or none at the end.
	Next() (rows []uint32, err error)
	// Texts returns a column's values as they would be in a line.
	Texts(column int, rows []uint32, store *Store) Texts
	// Numbers returns what those texts would be read as, unless only reading them can tell.
	Numbers(column int, rows []uint32, store *Store) (_ Numbers, ok bool)
	// Integers returns the values, if their texts are those of whole numbers.
	Integers(column int, rows []uint32, store *Store) (_ Integers, ok bool)
	// Codes returns the places of a column's values in their dictionary, if they have one.
	Codes(column int, rows []uint32, store *Store) (_ Codes, ok bool)
}

// Store is the memory in which a Source makes one result.
type Store struct {
	Codes []uint32
	Units []int64
	Empty []bool
	Spans []Span
	Data  []byte
}

// Integers is a whole number for each row.
type Integers struct {
	Values []int64
	Empty  []bool // may be nil if none is; an empty value is 0
}

// Codes is a small number for each row. Rows of one code have one value.
type Codes struct {
	Codes      []uint32
	Count      int    // all codes are less
	Dictionary uint64 // codes have the same meaning for as long as this stays the same; it is never 0
}

// Resize returns the start of a store, with any content.
func Resize[T any](store *[]T, count int) []T {
	if cap(*store) < count || *store == nil {
		*store = make([]T, count+count/4)
	}
	return (*store)[:count]
}

// Gather sets each of out to the value at its index.
func Gather[T any](out, values []T, indexes []uint32) []T {
	out = out[:len(indexes)]
	for i, index := range indexes {
		out[i] = values[index]
	}
	return out
}
