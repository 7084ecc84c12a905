package aggregate

import (
	"math"

	"mrtools/internal/memory"
)

// RowFormat says what a row has besides its key fields and aggregates.
type RowFormat struct {
	ListSeparator string
	// NewMargins, if not nil, returns the margins for one thread.
	NewMargins func() Margins
}

// Margins returns what stands before and after the rows of a window, separators included, and whether
// Top is to keep all of those rows. The window is empty if there are none. For a session it is the first
// time and then the last.
type Margins func(window []byte) (before, after []byte, keepAll bool)

// Rows returns the output that passes lines of text to write.
func Rows(plan *Plan, format RowFormat, write func([]byte) error) Output {
	return Output{write: write, onlyRows: true, newWriter: func(out *[]byte) writer { return newRowWriter(plan, format, out) }}
}

// laneReader works out one column from a lane's values, which stream by in order.
type laneReader interface {
	begin(state cellView)
	// read is given an item whose first value has the index start. It returns the index of the next value
	// that it wants, and may be spared the items before that.
	read(next *item, start uint64) (wanted uint64)
	print(dst []byte, seen laneProgress) []byte
}

// noMoreValues is past every index in a lane.
const noMoreValues = math.MaxUint64

// laneProgress is how much of a key's lane has gone by.
type laneProgress struct {
	items, values uint64
	wanted        uint64 // the least index that a reader waits for
}

type rowWriter struct {
	_             linePad
	plan          *Plan
	listSeparator string
	margins       Margins
	out           *[]byte
	readers       []laneReader // for each column, or nil

	state    cellView
	session  []byte
	after    []byte
	keepAll  bool
	column   int // the next to be printed
	listLane int // the lane that is being printed, or -1
	progress []laneProgress

	// The first aggregate's place in out, counting the bytes that were taken from out meanwhile.
	valueStart, valueEnd, taken int
	_                           linePad
}

func newRowWriter(plan *Plan, format RowFormat, out *[]byte) *rowWriter {
	w := &rowWriter{plan: plan, listSeparator: format.ListSeparator, out: out, session: memory.Scratch(), readers: make([]laneReader, len(plan.columns))}
	w.progress = make([]laneProgress, len(plan.lanes), maxLanes) // large enough to share no cache line
	for i, c := range plan.columns {
		if c.newReader != nil {
			w.readers[i] = c.newReader()
		}
	}
	if format.NewMargins != nil {
		w.margins = format.NewMargins()
	}
	return w
}

func (w *rowWriter) begin(key []byte, state cellView) {
	window, fields := w.plan.Cut(key)
	if w.plan.Sessions {
		w.session = AppendWindow(append(w.session[:0], window...), lastTime(state))
		window = w.session
	}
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
	w.valueStart, w.taken = len(row), 0
	if len(w.plan.lanes) == 0 {
		return
	}
	clear(w.progress)
	for _, reader := range w.readers {
		if reader != nil {
			reader.begin(state)
		}
	}
}

func (w *rowWriter) item(next *item) {
	switch {
	case !w.plan.lanes[next.lane].isList():
		progress := &w.progress[next.lane]
		progress.items += 1 + next.others
		progress.values += next.count
		if progress.values > progress.wanted {
			w.offer(next, progress)
		}
	case next.lane == w.listLane:
		*w.out = append(append(*w.out, w.listSeparator...), next.value...)
	default:
		w.listLane = next.lane
		w.printUpTo(next.lane)
		*w.out = append(*w.out, next.value...)
	}
}

// offer gives an item to the readers of its lane.
func (w *rowWriter) offer(next *item, progress *laneProgress) {
	progress.wanted = noMoreValues
	for i, reader := range w.readers {
		if reader != nil && w.plan.columns[i].lane == next.lane {
			progress.wanted = min(progress.wanted, reader.read(next, progress.values-next.count))
		}
	}
}

// printUpTo prints columns until it has begun that of a list's lane, or else to the end of the row.
func (w *rowWriter) printUpTo(listLane int) {
	row := *w.out
	for w.column < len(w.plan.columns) {
		if w.column == 1 {
			w.valueEnd = w.taken + len(row)
		}
		if w.column > 0 {
			row = append(row, w.plan.Separator)
		}
		c, reader := &w.plan.columns[w.column], w.readers[w.column]
		w.column++
		switch {
		case c.print != nil:
			row = c.print(row, w.state)
		case reader != nil:
			row = reader.print(row, w.progress[c.lane])
		case c.lane == listLane:
			*w.out = row
			return
		}
	}
	*w.out = row
}

func (w *rowWriter) end() {
	w.printUpTo(-1)
	if w.column == 1 {
		w.valueEnd = w.taken + len(*w.out)
	}
	*w.out = append(append(*w.out, w.after...), '\n')
}

// firstValue returns the first aggregate of the row just ended, none of which may have been taken.
func (w *rowWriter) firstValue() []byte { return (*w.out)[w.valueStart:w.valueEnd] }
