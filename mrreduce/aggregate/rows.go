package aggregate

import (
	"strconv"

	"mrtools/internal/decimal"
)

// RowFormat says what a row has besides its key fields and aggregates.
type RowFormat struct {
	ListSeparator string
	// NewMargins, if not nil, returns the margins for one thread.
	NewMargins func() Margins
}

// Margins returns what stands before and after the rows of a window, separators included, and whether
// Top is to keep all of those rows. The window is empty if there are none.
type Margins func(window []byte) (before, after []byte, keepAll bool)

// Rows returns the output that passes lines of text to write.
func Rows(plan *Plan, format RowFormat, write func([]byte) error) Output {
	return Output{write: write, newWriter: func(out *[]byte) writer { return newRowWriter(plan, format, out) }}
}

type rowWriter struct {
	plan          *Plan
	listSeparator string
	margins       Margins
	out           *[]byte

	state      cellView
	after      []byte
	keepAll    bool
	column     int // the next to be printed
	firstValue Span
	listLane   int      // the lane that is being printed, or -1
	seen       []uint64 // for each lane, its values so far
	picks      []pick   // for each column
	laneWants  []uint64 // for each lane of numbers, the least index that a pick still waits for
}

// pick is a percentile: it lies a share of the way from the value at an index to the next.
type pick struct {
	index     uint64
	share     decimal.Number
	low, high decimal.Number
}

func newRowWriter(plan *Plan, format RowFormat, out *[]byte) *rowWriter {
	w := &rowWriter{
		plan: plan, listSeparator: format.ListSeparator, out: out,
		seen: make([]uint64, len(plan.lanes), maxLanes), laneWants: make([]uint64, len(plan.lanes), maxLanes), picks: make([]pick, len(plan.columns)),
	}
	if format.NewMargins != nil {
		w.margins = format.NewMargins()
	}
	return w
}

func (w *rowWriter) begin(key []byte, state cellView) {
	window, fields := w.plan.Cut(key)
	row := *w.out
	if w.margins != nil {
		var before []byte
		before, w.after, w.keepAll = w.margins(window)
		row = append(row, before...)
	}
	if w.plan.Keyed {
		row = append(append(row, fields...), w.plan.Separator)
	}
	*w.out, w.state, w.column, w.listLane = row, state, 0, -1
	w.firstValue.Start = uint32(len(row))
	if len(w.plan.lanes) > 0 {
		w.aimPicks()
	}
}

func (w *rowWriter) isPercentile(c *column) bool {
	return c.print == nil && w.plan.lanes[c.lane].kind == numberLane
}

// aimPicks follows R's type 7: a percentile stands at (n - 1) × fraction, counting from 0.
func (w *rowWriter) aimPicks() {
	clear(w.seen)
	clear(w.laneWants)
	for i := range w.plan.columns {
		if c := &w.plan.columns[i]; w.isPercentile(c) {
			place := c.fraction.Mul(decimal.New(int64(*w.state.word(w.plan.lanes[c.lane].tally))-1, 0))
			index, _ := place.Floor()
			w.picks[i] = pick{index: uint64(index), share: place.Sub(decimal.New(index, 0))}
		}
	}
}

func (w *rowWriter) item(next *item) {
	switch kind := w.plan.lanes[next.lane].kind; {
	case kind == numberLane:
		if w.seen[next.lane] += next.count; w.seen[next.lane] > w.laneWants[next.lane] {
			w.offer(next)
		}
	case kind == distinctLane:
		w.seen[next.lane]++
	case next.lane == w.listLane:
		*w.out = append(append(*w.out, w.listSeparator...), next.value...)
	default:
		w.listLane = next.lane
		w.printUpTo(next.lane)
		*w.out = append(*w.out, next.value...)
	}
}

// offer gives a number to the picks whose indexes it covers.
func (w *rowWriter) offer(next *item) {
	end := w.seen[next.lane]
	start, wanted := end-next.count, ^uint64(0)
	for i := range w.plan.columns {
		if c := &w.plan.columns[i]; !w.isPercentile(c) || c.lane != next.lane {
			continue
		}
		p := &w.picks[i]
		for index, value := range [...]*decimal.Number{&p.low, &p.high} {
			if at := p.index + uint64(index); at >= end {
				wanted = min(wanted, at)
			} else if at >= start {
				*value, _ = decimal.FromOrdered(next.value)
			}
		}
	}
	w.laneWants[next.lane] = wanted
}

// printUpTo prints columns until it has begun that of a list's lane, or else to the end of the row.
func (w *rowWriter) printUpTo(listLane int) {
	row := *w.out
	for w.column < len(w.plan.columns) {
		if w.column == 1 {
			w.firstValue.End = uint32(len(row))
		}
		if w.column > 0 {
			row = append(row, w.plan.Separator)
		}
		c, p := &w.plan.columns[w.column], &w.picks[w.column]
		w.column++
		if c.print != nil {
			row = c.print(row, w.state)
		} else if kind := w.plan.lanes[c.lane].kind; kind == distinctLane {
			row = strconv.AppendUint(row, w.seen[c.lane], 10)
		} else if kind == numberLane && w.seen[c.lane] > 0 {
			row = p.low.Add(p.high.Sub(p.low).Mul(p.share)).Append(row)
		} else if c.lane == listLane {
			break
		}
	}
	*w.out = row
}

func (w *rowWriter) end() {
	if w.printUpTo(-1); w.column == 1 {
		w.firstValue.End = uint32(len(*w.out))
	}
	*w.out = append(append(*w.out, w.after...), '\n')
}
