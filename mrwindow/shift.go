package mrwindow

import (
	"cmp"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/mrwindow/deque"
)

// shift is what lag and lead share. Most values come from the same chunk. The others pass through a queue, which has
// one for each record whose partner, n records away, is in another chunk.
type shift struct {
	n           int
	arg, result int
	queue       *deque.Deque[string]
	seen, inKey int // records so far: all, and those of the present key
}

func bindShift(b *binder, call *expr.Call, wrap func(shift) function) (expr.Result, error) {
	s := shift{n: 1}
	if call.Count() > 1 {
		n, ok := call.WholeConstant(1)
		if !ok || n < 0 {
			return expr.Result{}, call.Mistake(1, "", "want a whole number of records, from 0, that is the same for every record")
		}
		s.n = int(n)
	}
	var result expr.Result
	s.arg = call.Texts(0)
	s.result, result = call.ResultLike(0)
	b.add(call, func(resources memory.Resources) function {
		s.queue = deque.New(textCodec, resources)
		return wrap(s)
	})
	return result, nil
}

func (s *shift) close() { s.queue.Close() }

func bindLag(b *binder, call *expr.Call, _ string) (expr.Result, error) {
	return bindShift(b, call, func(s shift) function { return &lag{s} })
}

type lag struct{ shift }

func (l *lag) compute(c *chunk) error {
	values := &c.columns[l.arg].Texts
	out := c.textResult(l.result, values.Data)
	for i, row := range c.rows {
		if c.marks[row] == nextKey {
			l.inKey = 0
		}
		hasPartner := l.inKey >= l.n
		if i >= l.n && hasPartner {
			out.Spans[row] = values.Spans[c.rows[i-l.n]]
		} else if i < l.n && l.seen+i >= l.n {
			if text := l.queue.PopFront(); hasPartner {
				out.Spans[row] = appendText(out, text)
			}
		}
		l.inKey++
	}
	l.seen += len(c.rows)
	for _, row := range c.rows[max(0, len(c.rows)-l.n):] {
		l.queue.PushBack(string(values.At(int(row))))
	}
	return cmp.Or(l.queue.Err(), checkSize(out))
}

func bindLead(b *binder, call *expr.Call, _ string) (expr.Result, error) {
	b.needAllRecords(call)
	return bindShift(b, call, func(s shift) function { return &lead{s} })
}

type lead struct{ shift }

// see queues the values that earlier chunks wait for.
func (l *lead) see(c *chunk) error {
	if c == nil {
		return nil
	}
	values := &c.columns[l.arg].Texts
	for i, row := range c.rows {
		if c.marks[row] == nextKey {
			l.inKey = 0
		}
		if i < l.n && l.inKey >= l.n {
			l.queue.PushBack(string(values.At(int(row))))
		} else if i < l.n && l.seen+i >= l.n {
			l.queue.PushBack("")
		}
		l.inKey++
	}
	l.seen += len(c.rows)
	return l.queue.Err()
}

func (l *lead) ready(c *chunk) bool { return l.queue.Len() >= min(l.n, len(c.rows)) }

func (l *lead) compute(c *chunk) error {
	values := &c.columns[l.arg].Texts
	out := c.textResult(l.result, values.Data)
	keyStart := 0
	for i, row := range c.rows {
		if c.marks[row] == nextKey {
			keyStart = i
		}
		if i-keyStart >= l.n {
			out.Spans[c.rows[i-l.n]] = values.Spans[row]
		}
	}
	for _, row := range c.rows[max(0, len(c.rows)-l.n):] {
		if l.queue.Len() > 0 { // otherwise the input has ended
			out.Spans[row] = appendText(out, l.queue.PopFront())
		}
	}
	return cmp.Or(l.queue.Err(), checkSize(out))
}
