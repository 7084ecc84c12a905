// Package aggregate keeps one mergeable state for each key.
//
// A state has two parts. Cells are of fixed size: counts, sums, extremes (cells.go). Lanes hold the values
// themselves, for percentiles, distinct and lists; they can outgrow memory, so they are only ever streamed.
//
// Each thread adds records to a Table. A table that is full, and every table at the end, is emptied into
// one external sorter (collector.go): a head record for each key's cells, and chunks of sorted values for
// its lanes. A folder merges the sorted records of each key and passes the result to a Writer, which
// prints a row (rows.go) or encodes the state again (state.go). That encoding is what partial lines, panes
// of sliding windows and saved states hold, and a table absorbs it as it does records.
package aggregate

import (
	"fmt"
	"slices"

	"mrtools/internal/decimal"
)

// Plan lays out the state for some aggregates. It depends on their text alone, never on the input,
// so that states made from different inputs fit together.
type Plan struct {
	Keys
	// NumberFields and TextFields name the columns of a Batch.
	NumberFields, TextFields []string

	cells   []cell
	lanes   []lane
	columns []column
	width   int // of the cells, in words
	offsets map[cellID]int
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

const maxLanes = 250

type column struct {
	print    func(dst []byte, state cellView) []byte // nil if the column comes from a lane
	lane     int
	fraction decimal.Number
}

// NewPlan returns the plan for some aggregates.
func NewPlan(specs []Spec, keys Keys) (*Plan, error) {
	p := &Plan{Keys: keys, offsets: map[cellID]int{}, columns: make([]column, len(specs))}
	if keys.Windowed {
		p.place(cellID{op: "newest"}, 1, func(at int) cell { return newestCell{at} })
	}
	for i, spec := range specs {
		p.columns[i] = p.summary(spec)
	}
	for i, spec := range specs {
		if spec.IsList() {
			kind := map[string]laneKind{"unique": uniqueLane, "collect": collectLane}[spec.Op]
			p.columns[i].lane = len(p.lanes)
			p.lanes = append(p.lanes, lane{kind: kind, input: indexOf(&p.TextFields, spec.Field)})
		}
	}
	if len(p.lanes) > maxLanes {
		return nil, fmt.Errorf("more than the limit of %d fields have percentiles, distinct, unique or collect", maxLanes)
	}
	return p, nil
}

// summary lays out any column but a list.
func (p *Plan) summary(spec Spec) column {
	if fraction, ok := spec.fraction(); ok {
		tally := p.place(cellID{"tally", spec.Field}, 1, func(at int) cell { return tallyCell{countCell{at}} })
		return column{lane: indexOf(&p.lanes, lane{numberLane, indexOf(&p.NumberFields, spec.Field), tally}), fraction: fraction}
	}
	switch spec.Op {
	case "count":
		at := p.place(cellID{op: spec.Op}, 1, func(at int) cell { return countCell{at} })
		return column{print: countCell{at}.print}
	case "sum", "min", "max":
		return column{print: p.numberCell(spec.Op, spec.Field).print}
	case "mean":
		return column{print: p.numberCell("sum", spec.Field).printMean}
	case "stddev":
		return column{print: deviation{p.numberCell("sum", spec.Field), p.numberCell("squares", spec.Field)}.print}
	case "first", "last", "mintext", "maxtext":
		c := textCell{input: indexOf(&p.TextFields, spec.Field), byOrder: spec.Op == "first" || spec.Op == "last", greatest: spec.Op == "last" || spec.Op == "maxtext"}
		c.at = p.place(cellID{spec.Op, spec.Field}, textWords, func(at int) cell { c.at = at; return c })
		return column{print: c.print}
	case "distinct":
		return column{lane: indexOf(&p.lanes, lane{kind: distinctLane, input: indexOf(&p.TextFields, spec.Field)})}
	}
	return column{}
}

func (p *Plan) numberCell(op, field string) numberCell {
	c := numberCell{input: indexOf(&p.NumberFields, field)}
	c.at = p.place(cellID{op, field}, numberWords, func(at int) cell {
		c.at = at
		return map[string]cell{"sum": sumCell{c}, "squares": squaresCell{sumCell{c}}, "min": extremeCell{c, -1}, "max": extremeCell{c, 1}}[op]
	})
	return c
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

// NeedsOrder reports whether any aggregate depends on the order of the input.
func (p *Plan) NeedsOrder() bool {
	return slices.ContainsFunc(p.lanes, func(l lane) bool { return l.kind == collectLane }) ||
		slices.ContainsFunc(p.cells, func(c cell) bool { text, ok := c.(textCell); return ok && text.byOrder })
}
