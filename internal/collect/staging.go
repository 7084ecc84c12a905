package collect

import (
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// stagedBatch is a batch that owns its data.
type stagedBatch struct{ aggregate.Batch }

// canAppend reports whether the numbers of more can be held as the batch's own are.
func (b *stagedBatch) canAppend(more *aggregate.Batch) bool {
	return len(b.Keys.Spans) == 0 || slices.EqualFunc(b.Numbers, more.Numbers, func(x, y expr.Numbers) bool {
		return x.Wide != nil || y.Wide == nil && x.Scale == y.Scale
	})
}

// append copies in the records of more, without their times, and takes its Base. It returns their size.
func (b *stagedBatch) append(more *aggregate.Batch) (size int) {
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
			to.Wide = nil
			to.Units = append(to.Units, from.Units[:added]...)
			to.Scale = from.Scale
			to.Bound = max(to.Bound, from.Bound)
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
			copy(data[at:], from.Data[span.From:span.To])
		}
		spans[i], at = expr.Span{From: uint32(at), To: uint32(end)}, end
	}
	return size
}

func (b *stagedBatch) reset() {
	b.Rows, b.Keys = b.Rows[:0], expr.Texts{Data: b.Keys.Data[:0], Spans: b.Keys.Spans[:0]}
	for i, texts := range b.Texts {
		b.Texts[i] = expr.Texts{Data: texts.Data[:0], Spans: texts.Spans[:0]}
	}
	for i, numbers := range b.Numbers {
		b.Numbers[i] = expr.Numbers{Units: numbers.Units[:0], Wide: numbers.Wide[:0]}
	}
}
