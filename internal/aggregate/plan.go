// Package aggregate defines the aggregates, and their one mergeable state. Package collect keeps a state for each key.
//
// The aggregates are listed in ops.go. Each is made of the two parts of a state. Cells are of fixed size:
// counts, sums, extremes (cells.go). Value lists hold the values themselves, for percentiles, distinct, collect and
// unique; they can outgrow memory, so they are only ever streamed.
//
// A finished state goes to a Writer, which prints a row (rows.go) or encodes the state (state.go). That encoding
// is what partial lines, panes of sliding windows and saved states hold.
package aggregate

import (
	"fmt"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/window"
)

// Plan lays out the state for some aggregates. It depends on their text alone, never on the input,
// so that states made from different inputs fit together.
type Plan struct {
	_ LinePad
	Keys
	// NumberFields and TextFields name the columns of a Batch.
	NumberFields, TextFields []string
	// Picked says of each of TextFields that one of its values is a result, as it is. Any other feeds a list.
	Picked []bool

	cells       []cell
	Lists       []ValueList
	columns     []column
	Width       int // of the cells, in words
	offsets     map[cellID]int
	ordered     bool
	lead        summable                  // the cell of the first column, or nil
	kinds       map[int]*expr.OrderedKind // for the NumberFields of min and max
	onlyNumbers map[string]bool           // the fields that some other op reads as numbers
	_           LinePad
}

type cellID struct{ op, field string }

// ValueList is the values that a state keeps of one field.
type ValueList struct {
	listKind
	Input    int  // its column among a Batch's Numbers, or else its Texts
	Tally    int  // with Numbers, the cell that counts them
	IsJoined bool // it is printed as it streams by
}

// maxLists leaves room for a list's index in a byte.
const maxLists = 250

// printer appends an aggregate that is made of cells.
type printer func(dst []byte, state State) []byte

// column says where an aggregate comes from: from cells, from a reader of a list or, with neither
// function, from a list that is joined.
type column struct {
	print     printer
	list      int
	newReader func() listReader
}

// NewPlan returns the plan for some aggregates.
func NewPlan(specs []Spec, keys Keys) (*Plan, error) {
	p := &Plan{Keys: keys, offsets: map[cellID]int{}, kinds: map[int]*expr.OrderedKind{}, onlyNumbers: map[string]bool{}, columns: make([]column, len(specs))}
	if keys.Windowed {
		p.place(cellID{op: "newest"}, 1, func(at int) cell { return newestCell{at} })
	}
	if keys.Sessions {
		p.place(cellID{op: "oldest"}, 1, func(at int) cell { return oldestCell{at} })
	}
	// The joined lists come last and in the order of their columns, so that a row can be printed without holding them.
	for _, joined := range []bool{false, true} {
		for i, spec := range specs {
			if spec.IsList() == joined {
				p.columns[i] = p.addColumn(spec)
			}
		}
	}
	if len(specs) > 0 && findOp(specs[0].Op).addsUp { // with no windows, its cell is the first
		p.lead, _ = p.cells[0].(summable)
	}
	if len(p.Lists) > maxLists {
		return nil, fmt.Errorf("more than the limit of %d fields have percentiles, distinct, unique or collect", maxLists)
	}
	return p, nil
}

func (p *Plan) addColumn(spec Spec) column {
	op := findOp(spec.Op)
	p.ordered = p.ordered || op.ordered
	if readsNumbers := op.result == numberResult && !op.values.OnlySize; readsNumbers && !op.takesTimes {
		p.onlyNumbers[spec.Field] = true
	}
	if op.placeCells != nil {
		return column{print: op.placeCells(p, spec)}
	}
	values := ValueList{listKind: op.values, IsJoined: op.result == joinedResult}
	if values.Numbers {
		values.Input = indexOf(&p.NumberFields, spec.Field)
		values.Tally = p.place(cellID{"tally", spec.Field}, 1, func(at int) cell { return tallyCell{countCell{at}} })
	} else {
		values.Input = p.textInput(spec.Field, false)
	}
	if values.IsJoined { // it streams by only once, so no other column can share it
		p.Lists = append(p.Lists, values)
		return column{list: len(p.Lists) - 1}
	}
	return column{list: indexOf(&p.Lists, values), newReader: func() listReader { return op.newReader(spec) }}
}

// place returns the offset of a cell, which columns with the same needs share.
func (p *Plan) place(id cellID, words int, create func(at int) cell) int {
	if _, ok := p.offsets[id]; !ok {
		p.offsets[id], p.cells = p.Width, append(p.cells, create(p.Width))
		p.Width += words
	}
	return p.offsets[id]
}

// indexOf returns the place of item in list, to which it is added if it is new.
func indexOf[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

func (p *Plan) kindOf(input int) *expr.OrderedKind {
	if p.kinds[input] == nil {
		p.kinds[input] = new(expr.OrderedKind)
	}
	return p.kinds[input]
}

// Kind returns what one of the NumberFields has been found to hold, or nil if that must be numbers.
func (p *Plan) Kind(input int) *expr.OrderedKind {
	if p.onlyNumbers[p.NumberFields[input]] {
		return nil
	}
	return p.kinds[input]
}

// NeedsOrder reports whether any aggregate depends on the order of the input.
func (p *Plan) NeedsOrder() bool { return p.ordered }

// AddToCells counts the records of a batch, each in the state that starts at the row given for it.
func (p *Plan) AddToCells(s *Storage, rows []uint32, b *Batch) {
	for _, cell := range p.cells {
		cell.add(s, rows, b)
	}
}

// IndexReaders returns the readers of each list of numbers, or nil unless all of them need only some of its values.
func (p *Plan) IndexReaders() [][]IndexReader {
	readers := make([][]IndexReader, len(p.Lists))
	for _, c := range p.columns {
		if c.print != nil || !p.Lists[c.list].Numbers {
			continue
		}
		if c.newReader == nil {
			return nil
		}
		reader, ok := c.newReader().(IndexReader)
		if !ok {
			return nil
		}
		readers[c.list] = append(readers[c.list], reader)
	}
	return readers
}

// UsesPanes reports whether records are counted in panes, which are merged into windows later. Merging
// would lose the order of records in different panes, so where that matters, each record is counted in
// each of its windows.
func (p *Plan) UsesPanes(windows window.Spec) bool { return windows.Slides() && !p.ordered }

// textInput returns a place among TextFields.
func (p *Plan) textInput(field string, picked bool) int {
	for i, name := range p.TextFields {
		if name == field && p.Picked[i] == picked {
			return i
		}
	}
	p.TextFields, p.Picked = append(p.TextFields, field), append(p.Picked, picked)
	return len(p.TextFields) - 1
}
