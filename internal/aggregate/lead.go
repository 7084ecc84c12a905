package aggregate

import (
	"math"
	"strconv"
)

// A state's lead is its first aggregate, by which --top ranks rows.

// summable is a cell whose value for a key is the sum of its values in all of the key's states.
type summable interface {
	// roughly returns the value to 15 digits, or 0 if there is none.
	roughly(state State) float64
}

// LeadAddsUp reports whether Lead may be called, and a state is nothing but its cells.
func (p *Plan) LeadAddsUp() bool { return p.lead != nil && len(p.Lists) == 0 && !p.Windowed }

// Lead returns a state's first aggregate to 15 digits, or 0 if that is empty.
func (p *Plan) Lead(state State) float64 { return p.lead.roughly(state) }

func (c countCell) roughly(state State) float64 { return float64(int64(*state.Word(c.at))) }

func (c sumCell) roughly(state State) float64 {
	const ordinaryScale = 18
	if words := c.words(state); words[1]&wideScale <= ordinaryScale {
		return float64(int64(words[0])) * math.Pow10(-int(words[1]&wideScale))
	}
	sum, _ := c.get(state)
	rounded, _ := strconv.ParseFloat(sum.String(), 64) // beyond its range, the nearest will do
	return max(-math.MaxFloat64, min(rounded, math.MaxFloat64))
}
