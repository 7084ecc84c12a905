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
	return Output{
		NewWriter: func(out *[]byte) Writer { return NewRowWriter(plan, format, out) },
		Write:     write,
		OnlyRows:  true,
		OnlyCells: format.NewMargins == nil && len(plan.Lists) == 0 && !plan.Windowed,
	}
}

// AppendCells ends a row after its key, for an output of onlyCells.
func (p *Plan) AppendCells(row []byte, state State) []byte {
	for i := range p.columns {
		row = p.columns[i].print(append(row, p.Separator), state)
	}
	return append(row, '\n')
}

// listReader works out one column from a list's values, which stream by in order.
type listReader interface {
	// Begin starts on a key. The count of its values is known only if they are Numbers.
	begin(count uint64)
	// read is given an item whose first value has the index start. It returns the index of the next value
	// that it wants, and may be spared the items before that.
	read(next *Item, start uint64) (wanted uint64)
	print(dst []byte, seen listProgress) []byte
}

// IndexReader is a reader that needs only a few of a list's numbers, so that they need not be sorted.
type IndexReader interface {
	// AppendIndexes names those, among so many in order.
	AppendIndexes(indexes []uint64, count uint64) []uint64
}

// noMoreValues is past every index in a list.
const noMoreValues = math.MaxUint64

// listProgress is how much of a key's list has gone by.
type listProgress struct {
	items, values uint64
	wanted        uint64 // the least index that a reader waits for
}

type RowWriter struct {
	_             LinePad
	plan          *Plan
	listSeparator string
	margins       Margins
	out           *[]byte
	readers       []listReader // for each column, or nil

	state      State
	session    []byte
	after      []byte
	KeepAll    bool
	column     int // the next to be printed
	joinedList int // the list that is being printed, or -1
	progress   []listProgress

	// The first aggregate's place in out, counting the bytes that were taken from out meanwhile.
	ValueStart, ValueEnd, Taken int
	_                           LinePad
}

func NewRowWriter(plan *Plan, format RowFormat, out *[]byte) *RowWriter {
	w := &RowWriter{plan: plan, listSeparator: format.ListSeparator, out: out, session: memory.Scratch(), readers: make([]listReader, len(plan.columns))}
	w.progress = make([]listProgress, len(plan.Lists), maxLists) // large enough to share no cache line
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

func (w *RowWriter) Begin(key []byte, state State) {
	window, fields := w.plan.Cut(key)
	if w.plan.Sessions {
		w.session = AppendWindow(append(w.session[:0], window...), lastTime(state))
		window = w.session
	}
	row := *w.out
	if w.margins != nil {
		var before []byte
		before, w.after, w.KeepAll = w.margins(window)
		row = append(row, before...)
	}
	if w.plan.Keyed {
		row = append(append(row, fields...), w.plan.Separator)
	}
	*w.out, w.state, w.column, w.joinedList = row, state, 0, -1
	w.ValueStart, w.Taken = len(row), 0
	if len(w.plan.Lists) == 0 {
		return
	}
	clear(w.progress)
	for i, reader := range w.readers {
		if reader == nil {
			continue
		}
		var count uint64
		if values := &w.plan.Lists[w.plan.columns[i].list]; values.Numbers {
			count = *state.Word(values.Tally)
		}
		reader.begin(count)
	}
}

func (w *RowWriter) Item(next *Item) {
	switch {
	case !w.plan.Lists[next.List].IsJoined:
		progress := &w.progress[next.List]
		progress.items += 1 + next.Others
		progress.values += next.Count
		if progress.values > progress.wanted {
			w.offer(next, progress)
		}
	case next.List == w.joinedList:
		*w.out = append(append(*w.out, w.listSeparator...), next.Value...)
	default:
		w.joinedList = next.List
		w.printUpTo(next.List)
		*w.out = append(*w.out, next.Value...)
	}
}

// offer gives an item to the readers of its list.
func (w *RowWriter) offer(next *Item, progress *listProgress) {
	progress.wanted = noMoreValues
	for i, reader := range w.readers {
		if reader != nil && w.plan.columns[i].list == next.List {
			progress.wanted = min(progress.wanted, reader.read(next, progress.values-next.Count))
		}
	}
}

// printUpTo prints columns until it has begun that of a joined list, or else to the end of the row.
func (w *RowWriter) printUpTo(joinedList int) {
	row := *w.out
	for w.column < len(w.plan.columns) {
		if w.column == 1 {
			w.ValueEnd = w.Taken + len(row)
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
			row = reader.print(row, w.progress[c.list])
		case c.list == joinedList:
			*w.out = row
			return
		}
	}
	*w.out = row
}

func (w *RowWriter) End() {
	w.printUpTo(-1)
	if w.column == 1 {
		w.ValueEnd = w.Taken + len(*w.out)
	}
	*w.out = append(append(*w.out, w.after...), '\n')
}

// FirstValue returns the first aggregate of the row just ended, none of which may have been taken.
func (w *RowWriter) FirstValue() []byte { return (*w.out)[w.ValueStart:w.ValueEnd] }

// RowOfNoRecords returns the aggregates, with an LF, of a key that has no record.
func (p *Plan) RowOfNoRecords() (row []byte) {
	unkeyed := *p
	unkeyed.Keys = Keys{Separator: p.Separator}
	w := NewRowWriter(&unkeyed, RowFormat{}, &row)
	w.Begin(nil, NewLoneState(p))
	w.End()
	return row
}
