package aggregate

import (
	"slices"
	"strings"
)

// op is a kind of aggregate. A new one takes a row in ops, and a file with its layout function and
// whatever cell or laneReader that needs.
type op struct {
	name    string
	result  resultKind
	ordered bool   // it depends on the order of the input
	forText string // the op that does the same for text, if there is one
	// layout gives the aggregate its cells and lanes. Stored states depend on their order.
	layout func(p *Plan, spec Spec) column
}

type resultKind uint8

const (
	numberResult resultKind = iota
	textResult
	listResult
)

const (
	countName      = "count" // the only op with no field
	percentileName = "pNN"   // stands for p0 to p100
)

var ops = []op{
	{name: countName, layout: layoutCount},
	{name: "sum", layout: layoutSum},
	{name: "mean", layout: layoutMean},
	{name: "min", forText: "mintext", layout: layoutExtreme(-1)},
	{name: "max", forText: "maxtext", layout: layoutExtreme(1)},
	{name: "stddev", layout: layoutDeviation},
	{name: "median", layout: layoutPercentile},
	{name: percentileName, layout: layoutPercentile},
	{name: "first", result: textResult, ordered: true, layout: layoutText(textCell{byOrder: true})},
	{name: "last", result: textResult, ordered: true, layout: layoutText(textCell{byOrder: true, greatest: true})},
	{name: "mintext", result: textResult, layout: layoutText(textCell{})},
	{name: "maxtext", result: textResult, layout: layoutText(textCell{greatest: true})},
	{name: "distinct", layout: layoutDistinct},
	{name: "collect", result: listResult, ordered: true, layout: layoutList(collectLane)},
	{name: "unique", result: listResult, layout: layoutList(uniqueLane)},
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
