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
	// Written is empty unless some Numbers are the seconds of times. For those it then has their texts.
	Written []expr.Texts

	// A record's ordinal, its place in the input, is Base plus its entry in Rows. Ordinals start at 1.
	Base uint64
	Rows []uint32
}

// HoldsTimes reports whether a column of Numbers stands for times.
func (b *Batch) HoldsTimes(input int) bool {
	return input < len(b.Written) && b.Written[input].Spans != nil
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
		b.Texts = make([]expr.Texts, len(from.Texts))
		b.Numbers = make([]expr.Numbers, len(from.Numbers))
		s.stores = make([]expr.Numbers, len(from.Numbers))
	}
	b.Base, b.Keys.Data = from.Base, from.Keys.Data
	gather(&b.Rows, from.Rows, indexes)
	gather(&b.Keys.Spans, from.Keys.Spans, indexes)
	for i, texts := range from.Texts {
		b.Texts[i].Data = texts.Data
		gather(&b.Texts[i].Spans, texts.Spans, indexes)
	}
	b.Written = slices.Grow(b.Written[:0], len(from.Written))[:len(from.Written)]
	for i, texts := range from.Written {
		b.Written[i].Data = texts.Data
		b.Written[i].Spans = gather(&b.Written[i].Spans, texts.Spans, indexes)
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
