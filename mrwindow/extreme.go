package mrwindow

import (
	"cmp"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrwindow/deque"
)

// extreme keeps the least or the greatest value of a frame. Its entries are those that no later value beats, so the
// oldest is the best, and each comes and goes once, however wide the frame is.
type extreme struct {
	frame
	sign                   int // of a better value's difference from a worse one
	kind                   expr.OrderedKind
	numbers, texts, result int
}

func bindExtreme(b *binder, call *expr.Call, f frame, greatest bool) (result expr.Result) {
	e := &extreme{frame: f, sign: -1}
	e.numbers, e.texts = call.NumbersOrTimes(0, &e.kind)
	if greatest {
		e.sign = 1
	}
	e.result, result = call.ExtremeResult(0)
	b.add(call, func(resources memory.Resources) function {
		e.entries = deque.New(entryCodec, resources)
		return e
	})
	return result
}

func (e *extreme) compute(c *chunk) error {
	values, out := &c.columns[e.numbers], c.textResult(e.result, nil)
	var best expr.Span // empty once it must be printed anew
	for i, row := range c.rows {
		if c.marks[row] == nextKey {
			e.entries.Clear()
			best = expr.Span{}
		}
		at := e.place(c, i)
		for e.moves() && e.leavesOutOldest(at) {
			e.entries.DropFront()
			best = expr.Span{}
		}
		if !values.Empty[row] && e.offer(e.entryOf(c, row, at)) {
			best = expr.Span{}
		}
		if best.To == 0 && e.entries.Len() > 0 {
			best = e.printBest(out)
		}
		out.Spans[row] = best
	}
	e.seen += int64(len(c.rows))
	return e.entries.Err()
}

func (e *extreme) entryOf(c *chunk, row uint32, at window.Time) entry {
	next := entry{at: at, value: c.columns[e.numbers].Numbers[row]}
	if e.kind.HoldsTimes() {
		next.written = string(c.columns[e.texts].Texts.At(int(row)))
	}
	return next
}

// offer reports whether a value is the best. As in mrreduce, the bytes decide between two spellings of one time.
func (e *extreme) offer(next entry) (isBest bool) {
	for e.entries.Len() > 0 {
		last := e.entries.Back()
		if cmp.Or(last.value.Compare(next.value), strings.Compare(last.written, next.written)) == e.sign {
			break
		}
		e.entries.DropBack()
	}
	isBest = e.entries.Len() == 0
	if isBest || e.moves() { // a frame that only grows needs no runner-up
		e.entries.PushBack(next)
	}
	return isBest
}

func (e *extreme) printBest(out *expr.Texts) expr.Span {
	best := e.entries.Front()
	if best.written != "" {
		return appendText(out, best.written)
	}
	from := uint32(len(out.Data))
	out.Data = best.value.Append(out.Data)
	return expr.Span{From: from, To: uint32(len(out.Data))}
}
