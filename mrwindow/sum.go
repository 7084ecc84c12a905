package mrwindow

import (
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrwindow/deque"
)

// summer keeps the sum of a frame and the count of its values. Sums are exact, so one that leaves can be subtracted.
type summer struct {
	frame
	arg, sums, counts int // counts is noColumn if they are not wanted

	sum    decimal.Number
	values int64
}

const noColumn = -1

// bindSum is for count, sum and mean. A count is the sum of 1 for each value that is not empty.
func bindSum(b *binder, call *expr.Call, op string, f frame, hasValue bool) (result expr.Result) {
	s := &summer{frame: f, counts: noColumn}
	switch {
	case !hasValue:
		s.arg = call.Ones()
	case op == "count":
		s.arg = call.Presence(0)
	default:
		s.arg = call.Numbers(0)
	}
	s.sums, result = call.NumberResult()
	if op == "mean" {
		var count expr.Result
		s.counts, count = call.NumberResult()
		result = call.Mean(result, count)
	}
	b.add(call, func(resources memory.Resources) function {
		s.entries = deque.New(entryCodec, resources)
		return s
	})
	return result
}

func (s *summer) compute(c *chunk) error {
	values := &c.columns[s.arg]
	sums, noSum := c.numberResult(s.sums)
	var counts []decimal.Number
	if s.counts != noColumn {
		counts, _ = c.numberResult(s.counts)
	}
	oldest := 0 // the chunk's first record in the frame; only those of earlier chunks are entries
	for i, row := range c.rows {
		if c.marks[row] == nextKey {
			s.sum, s.values, oldest = decimal.Number{}, 0, i
			s.entries.Clear()
		}
		if !values.Empty[row] {
			s.sum, s.values = s.sum.Add(values.Numbers[row]), s.values+1
		}
		if s.moves() {
			oldest = s.subtractLeftOut(c, oldest, s.place(c, i))
		}
		sums[row], noSum[row] = s.sum, s.values == 0
		if counts != nil {
			counts[row] = decimal.New(max(s.values, 1), 0)
		}
	}
	for i := oldest; i < len(c.rows) && s.moves(); i++ {
		if row := c.rows[i]; !values.Empty[row] {
			s.entries.PushBack(entry{at: s.place(c, i), value: values.Numbers[row]})
		}
	}
	s.seen += int64(len(c.rows))
	return s.entries.Err()
}

// subtractLeftOut moves the frame on to a place, and returns the chunk's first record that is then in it.
func (s *summer) subtractLeftOut(c *chunk, oldest int, at window.Time) int {
	for s.leavesOutOldest(at) {
		s.sum, s.values = s.sum.Sub(s.entries.Front().value), s.values-1
		s.entries.DropFront()
	}
	for values := &c.columns[s.arg]; s.leavesOut(at, s.place(c, oldest)); oldest++ {
		if row := c.rows[oldest]; !values.Empty[row] {
			s.sum, s.values = s.sum.Sub(values.Numbers[row]), s.values-1
		}
	}
	return oldest
}
