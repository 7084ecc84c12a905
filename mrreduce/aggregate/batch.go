package aggregate

import (
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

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

// canAppend reports whether the numbers of more can be held as the batch's own are.
func (b *Batch) canAppend(more *Batch) bool {
	return len(b.Keys.Spans) == 0 || slices.EqualFunc(b.Numbers, more.Numbers, func(x, y expr.Numbers) bool {
		return x.Wide != nil || y.Wide == nil && x.Scale == y.Scale
	})
}

// append copies in the records of more, without their times, and takes its Base. It returns their size.
func (b *Batch) append(more *Batch) (size int) {
	if b.Numbers == nil {
		b.Texts, b.Numbers = make([]expr.Texts, len(more.Texts)), make([]expr.Numbers, len(more.Numbers))
	}
	before, added := len(b.Keys.Spans), len(more.Keys.Spans)
	b.Base, b.Rows = more.Base, append(b.Rows, more.Rows...)
	size = appendTexts(&b.Keys, &more.Keys)
	for i := range more.Texts {
		size += appendTexts(&b.Texts[i], &more.Texts[i])
	}
	for i, from := range more.Numbers {
		to := &b.Numbers[i]
		switch {
		case from.Wide != nil:
			to.Wide = append(to.Wide, from.Wide[:added]...)
		case len(to.Wide) > 0:
			for j := range added {
				to.Wide = append(to.Wide, from.At(j))
			}
		default:
			to.Wide, to.Units, to.Scale, to.Bound = nil, append(to.Units, from.Units[:added]...), from.Scale, max(to.Bound, from.Bound)
		}
		if from.Empty != nil || to.Empty != nil {
			to.Empty = append(to.Empty, make([]bool, before+added-len(to.Empty))...)
			copy(to.Empty[before:], from.Empty)
		}
	}
	return size + 8*added*(1+len(more.Texts)+len(more.Numbers))
}

// appendTexts returns the length of all that it has copied.
func appendTexts(to, from *expr.Texts) (size int) {
	for _, span := range from.Spans {
		size += int(span.To - span.From)
	}
	at, count := len(to.Data), len(to.Spans)
	to.Data = slices.Grow(to.Data, size+memory.Padding)[:at+size]
	to.Spans = slices.Grow(to.Spans, len(from.Spans))[:count+len(from.Spans)]
	data, spans := to.Data, to.Spans[count:]
	for i, span := range from.Spans {
		end := at + int(span.To-span.From)
		if end-at <= 32 {
			memory.Move32(data, at, from.Data, int(span.From))
		} else {
			copy(data[at:], within(from.Data, span))
		}
		spans[i], at = expr.Span{From: uint32(at), To: uint32(end)}, end
	}
	return size
}

// reset empties a batch that append has filled.
func (b *Batch) reset() {
	b.Rows, b.Keys = b.Rows[:0], expr.Texts{Data: b.Keys.Data[:0], Spans: b.Keys.Spans[:0]}
	for i, texts := range b.Texts {
		b.Texts[i] = expr.Texts{Data: texts.Data[:0], Spans: texts.Spans[:0]}
	}
	for i, numbers := range b.Numbers {
		b.Numbers[i] = expr.Numbers{Units: numbers.Units[:0], Wide: numbers.Wide[:0]}
	}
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

// isEmpty is for the marks of expr.Numbers.
func isEmpty(marks []bool, i int) bool { return i < len(marks) && marks[i] }
