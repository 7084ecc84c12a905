package aggregate

import (
	"slices"
	"strings"
)

// op is a kind of aggregate. A new one takes a row in ops, and a file with its cell or its listReader.
type op struct {
	name       string
	result     resultKind
	ordered    bool   // it depends on the order of the input
	addsUp     bool   // its result is its one cell, which is summable
	takesTimes bool   // in place of numbers
	forText    string // the op that does the same for text, if there is one

	// placeCells, for an op of fixed size, adds its cells to a plan. Stored states depend on their order.
	placeCells func(p *Plan, spec Spec) printer

	// Any other op keeps a list of this kind. Unless it is a joinedResult, a reader makes the result of it.
	values    listKind
	newReader func(spec Spec) listReader
}

type resultKind uint8

const (
	numberResult resultKind = iota
	textResult
	joinedResult // the list's values, with a separator between them
)

// listKind says what a list keeps. By default that is each different text once, in byte order.
type listKind struct {
	Numbers    bool // the values are numbers, in numeric order, and their count is known before the first
	Repeats    bool // each value comes with how often it occurred
	InputOrder bool // every value is kept, in the order of the input
	OnlySize   bool // a row needs to know only how many values differ
}

const (
	countName      = "count" // the only op with no field
	percentileName = "pNN"   // stands for p0 to p100
)

var ops = []op{
	{name: countName, addsUp: true, placeCells: placeCount},
	{name: "sum", addsUp: true, placeCells: placeSum},
	{name: "mean", placeCells: placeMean},
	{name: "min", takesTimes: true, forText: "mintext", placeCells: placeExtreme(-1)},
	{name: "max", takesTimes: true, forText: "maxtext", placeCells: placeExtreme(1)},
	{name: "stddev", placeCells: placeDeviation},
	{name: "median", values: listKind{Numbers: true, Repeats: true}, newReader: newMedian},
	{name: percentileName, values: listKind{Numbers: true, Repeats: true}, newReader: newPercentile},
	{name: "first", result: textResult, ordered: true, placeCells: placeText(textCell{byOrder: true})},
	{name: "last", result: textResult, ordered: true, placeCells: placeText(textCell{byOrder: true, greatest: true})},
	{name: "mintext", result: textResult, placeCells: placeText(textCell{})},
	{name: "maxtext", result: textResult, placeCells: placeText(textCell{greatest: true})},
	{name: "distinct", values: listKind{OnlySize: true}, newReader: newDistinctCount},
	{name: "collect", result: joinedResult, ordered: true, values: listKind{InputOrder: true}},
	{name: "unique", result: joinedResult},
}

// findOp returns nil for a name that no op has.
func findOp(name string) *op {
	if _, ok := percentileShare(name); ok {
		name = percentileName
	} else if name == percentileName {
		return nil
	}
	if i := slices.IndexFunc(ops, func(o op) bool { return o.name == name }); i >= 0 {
		return &ops[i]
	}
	return nil
}

// FieldOps names the aggregates that take a field, with spaces between them.
func FieldOps() string {
	var names []string
	for _, o := range ops {
		if o.name != countName {
			names = append(names, o.name)
		}
	}
	return strings.Join(names, " ")
}
