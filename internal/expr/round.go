package expr

import (
	"errors"

	"mrtools/internal/decimal"
)

var errDecimals = errors.New("needs a whole number of decimals, from -400 to 400")

func countOfDecimals(n decimal.Number) (int, error) {
	count, scale, small := n.Trim().Small()
	if !small || scale > 0 || magnitude(count) > decimal.MaxDigits {
		return 0, errDecimals
	}
	return int(count), nil
}

// checkRound checks round, floor and ceil.
func checkRound(c *call) (*value, error) {
	direction, decimals := decimal.Nearest, c.whole(0)
	switch {
	case c.name == "floor":
		direction = decimal.Down
	case c.name == "ceil":
		direction = decimal.Up
	case len(c.args) > 1:
		decimals = c.number(c.args[1])
		if _, err := countOfDecimals(decimals.number); err != nil {
			return nil, mistakef(c.args[1].at, "", "round %w", err)
		}
	}
	v := numeric(c.round(c.fraction(c.args[0]), decimals, direction))
	v.decimals = decimals
	return v, nil
}

func (c *call) round(exact fraction, decimals *node, direction decimal.Direction) *node {
	return c.apply(numberForm, func(s *step) {
		if !s.roundUnits(direction) {
			s.roundEach(direction)
		}
	}, exact.top, exact.bottom, decimals)
}

// roundUnits is the fast path, on which a row takes one division of two words.
func (s *step) roundUnits(direction decimal.Direction) (done bool) {
	tops, bottoms := &s.in[0].numbers, &s.in[1].numbers
	decimals, ok := wholeConstant(s.node.args[2])
	if !ok || decimals < 0 || decimals > maxScale {
		return false
	}
	if s.node.args[1].isOne() && tops.Wide == nil && int(decimals) >= tops.Scale {
		s.out.numbers = *tops
		return true
	}
	lastPlaces := *bottoms // how much of the top makes 1 in the last decimal
	lastPlaces.Scale += int(decimals)
	if lastPlaces.Scale > maxScale {
		return false
	}
	common, ok := align(tops, &lastPlaces)
	if !ok {
		return false
	}
	out, bound := s.newUnits(int(decimals), 0), uint64(0)
	for i, top := range tops.Units[:len(out)] {
		out[i] = decimal.RoundUnits(top*common.factors[0], max(bottoms.Units[i]*common.factors[1], 1), direction)
		bound |= magnitude(out[i])
	}
	s.out.numbers.Bound, s.out.numbers.Empty = bound, tops.Empty
	return true
}

func (s *step) roundEach(direction decimal.Direction) {
	tops := &s.in[0].numbers
	bottoms := &s.in[1].numbers
	counts := &s.in[2].numbers
	s.eachRow(func(i int) (decimal.Number, error) {
		decimals, err := countOfDecimals(counts.At(i))
		if bottoms.IsEmpty(i) { // it has met a fault of its own
			return decimal.Number{}, err
		}
		return tops.At(i).RoundQuo(bottoms.At(i), decimals, direction), err
	})
}
