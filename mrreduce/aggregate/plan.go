// Package aggregate keeps one mergeable state for each key.
//
// The aggregates are listed in ops.go. Each is made of the two parts of a state. Cells are of fixed size:
// counts, sums, extremes (cells.go). Lanes hold the values themselves, for percentiles, distinct and lists;
// they can outgrow memory, so they are only ever streamed.
//
// Each thread adds records to a Table or, once many keys are in several tables, to shards that all threads
// share (shards.go). A table that is full, and every table at the end, is emptied into one external sorter
// (flush.go): a head record for each key's cells, and chunks of sorted values for its lanes. A folder merges
// the sorted records of each key and passes the result to a writer, which prints a row (rows.go) or encodes
// the state again (state.go). That encoding is what partial lines, panes of sliding windows and saved states
// hold, and a table absorbs it as it does records.
package aggregate

import (
	"fmt"
	"slices"
)

// Plan lays out the state for some aggregates. It depends on their text alone, never on the input,
// so that states made from different inputs fit together.
type Plan struct {
	_ linePad
	Keys
	// NumberFields and TextFields name the columns of a Batch.
	NumberFields, TextFields []string

	cells   []cell
	lanes   []lane
	columns []column
	width   int // of the cells, in words
	offsets map[cellID]int
	ordered bool
	_       linePad
}

type cellID struct{ op, field string }

// laneKind is also the order in which lanes are streamed. Lists come last and in the order of their
// columns, so that a row can be printed without holding them.
type laneKind uint8

const (
	numberLane   laneKind = iota // for percentiles
	distinctLane                 // only counted
	uniqueLane
	collectLane // in input order, with repeats
)

type lane struct {
	kind  laneKind
	input int
	tally int // for a numberLane, the cell that counts its values
}

func (l *lane) isList() bool { return l.kind >= uniqueLane }

const maxLanes = 250

// column says where an aggregate comes from: from cells, from a reader of a lane or, with neither
// function, from a lane that is printed as a list.
type column struct {
	print     func(dst []byte, state cellView) []byte
	lane      int
	newReader func() laneReader
	// appendIndexes, if not nil, names the only values that the reader needs of a lane that has so many.
	appendIndexes func(indexes []uint64, count uint64) []uint64
}

// NewPlan returns the plan for some aggregates.
func NewPlan(specs []Spec, keys Keys) (*Plan, error) {
	p := &Plan{Keys: keys, offsets: map[cellID]int{}, columns: make([]column, len(specs))}
	if keys.Windowed {
		p.place(cellID{op: "newest"}, 1, func(at int) cell { return newestCell{at} })
	}
	if keys.Sessions {
		p.place(cellID{op: "oldest"}, 1, func(at int) cell { return oldestCell{at} })
	}
	for _, lists := range []bool{false, true} { // the lanes of lists come last
		for i, spec := range specs {
			if op := findOp(spec.Op); spec.IsList() == lists {
				p.columns[i] = op.layout(p, spec)
				p.ordered = p.ordered || op.ordered
			}
		}
	}
	if len(p.lanes) > maxLanes {
		return nil, fmt.Errorf("more than the limit of %d fields have percentiles, distinct, unique or collect", maxLanes)
	}
	return p, nil
}

// place returns the offset of a cell, which columns with the same needs share.
func (p *Plan) place(id cellID, words int, create func(at int) cell) int {
	if _, ok := p.offsets[id]; !ok {
		p.offsets[id], p.cells = p.width, append(p.cells, create(p.width))
		p.width += words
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

// picksNumbers reports whether a row needs only a few values of each lane of numbers.
func (p *Plan) picksNumbers() bool {
	return !slices.ContainsFunc(p.columns, func(c column) bool {
		return c.newReader != nil && p.lanes[c.lane].kind == numberLane && c.appendIndexes == nil
	})
}

// NeedsOrder reports whether any aggregate depends on the order of the input.
func (p *Plan) NeedsOrder() bool { return p.ordered }
