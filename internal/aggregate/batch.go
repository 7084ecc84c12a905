package aggregate

import (
	"slices"

	"mrtools/internal/expr"
)

// BatchRows is how many records a batch should hold: enough for cache misses to overlap.
const BatchRows = expr.BatchRows

// Batch is some records, column by column. Padding must follow the data of each text column.
type Batch struct {
	Keys    expr.Texts
	Texts   []expr.Texts
	Numbers []expr.Numbers
	Times   []int64

	// A record's ordinal, its place in the input, is Base plus its entry in Rows. Ordinals start at 1.
	Base uint64
	Rows []uint32
}

// Selector makes batches of some of the records of others.
type Selector struct {
	batch  Batch
	stores []expr.Numbers // for each column, since nil has a meaning in the batch
}

// Select returns the records at the indexes, which may repeat, without their times. It is valid until the next call.
func (s *Selector) Select(from *Batch, indexes []uint32) *Batch {
	b := &s.batch
	if s.stores == nil {
		b.Texts, b.Numbers, s.stores = make([]expr.Texts, len(from.Texts)), make([]expr.Numbers, len(from.Numbers)), make([]expr.Numbers, len(from.Numbers))
	}
	b.Base, b.Keys.Data = from.Base, from.Keys.Data
	gather(&b.Rows, from.Rows, indexes)
	gather(&b.Keys.Spans, from.Keys.Spans, indexes)
	for i, texts := range from.Texts {
		b.Texts[i].Data = texts.Data
		gather(&b.Texts[i].Spans, texts.Spans, indexes)
	}
	for i, numbers := range from.Numbers {
		store := &s.stores[i]
		numbers.Empty = gather(&store.Empty, numbers.Empty, indexes)
		if numbers.Wide != nil {
			numbers.Wide = gather(&store.Wide, numbers.Wide, indexes)
		} else {
			numbers.Units = gather(&store.Units, numbers.Units, indexes)
		}
		b.Numbers[i] = numbers
	}
	return b
}

// gather replaces the store's values by those at the indexes, and returns them. If there are none to choose from, it returns nil.
func gather[T any](store *[]T, values []T, indexes []uint32) []T {
	if values == nil {
		return nil
	}
	chosen := slices.Grow((*store)[:0], len(indexes))[:len(indexes)]
	for at, i := range indexes {
		chosen[at] = values[i]
	}
	*store = chosen
	return chosen
}

// IsEmpty is for the marks of expr.Numbers.
func IsEmpty(marks []bool, i int) bool { return i < len(marks) && marks[i] }
