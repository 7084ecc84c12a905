package parquet

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/decimal"
	"mrtools/internal/record"
)

// limits are what a condition says of a leaf's stored values: only those from low to high can meet it or, if it is
// inverted, only the others.
type limits struct {
	*leaf
	low, high  *big.Int
	isInverted bool
	isExact    bool // all of those values do meet it

	// For keepWithin, unless no 64-bit value is within the limits.
	first, span uint64
	someHold    bool

	// allowsBetween, if it is not nil, does the work of allows in place of all the above.
	allowsBetween func(least, greatest []byte) bool
	allowsNull    bool
}

// limitsOfAny is limitsOf for a condition that needs any one of some comparisons.
func limitsOfAny(comparisons []record.Comparison, field *node) *limits {
	if len(comparisons) == 0 || field.shape != scalar {
		return nil
	}
	var all []*limits
	for i := range comparisons {
		all = append(all, limitsOf(&comparisons[i], field.leaves[0]))
	}
	if slices.Contains(all, nil) {
		return nil
	} else if len(all) == 1 {
		return all[0]
	}
	return &limits{
		leaf: field.leaves[0], allowsNull: slices.ContainsFunc(all, func(m *limits) bool { return m.allowsNull }),
		allowsBetween: func(least, greatest []byte) bool {
			return slices.ContainsFunc(all, func(m *limits) bool { return m.allows(least, greatest) })
		},
	}
}

// limitsOf returns nil if the stored values do not tell.
func limitsOf(c *record.Comparison, l *leaf) *limits {
	isPlainText := c.As == record.AsBytes && c.Text != "" && !breaksLines([]byte(c.Text)) && !strings.Contains(c.Text, record.PicturePrefix)
	switch {
	case c.As == record.AsNumbers && l.kind == Number && (l.isInteger() || l.isDecimal):
		return orderLimits(l, c, inUnits(c.Number, l))
	case c.As == record.AsNumbers && (l.physical == format.Float || l.physical == format.Double):
		return floatLimits(l, c)
	case c.As == record.AsTimes && l.tick != 0:
		return timeLimits(l, c)
	case isPlainText && l.isVerbatim():
		return textLimits(l, c)
	case isPlainText && l.isInteger() && c.Equal && !c.Less && !c.Greater:
		return equalLimits(l, c)
	}
	return nil
}

// holdsBetween reports whether a comparison can hold between two values, given their orders against its constant.
func holdsBetween(c *record.Comparison, least, greatest int) bool {
	mayBeEqual := least <= 0 && greatest >= 0
	return c.Less && least < 0 || c.Greater && greatest > 0 || c.Equal && mayBeEqual
}

// floatLimits compares the bounds as they are printed, which keeps their order. Statistics leave out NaN, which meets
// no comparison.
func floatLimits(l *leaf, c *record.Comparison) *limits {
	return &limits{leaf: l, allowsBetween: func(least, greatest []byte) bool {
		if len(least) != l.width || len(greatest) != l.width {
			return true
		}
		from, fromErr := decimal.Parse(l.printBytes(nil, least))
		to, toErr := decimal.Parse(l.printBytes(nil, greatest))
		areSane := fromErr == nil && toErr == nil && from.Compare(to) <= 0
		return !areSane || holdsBetween(c, from.Compare(c.Number), to.Compare(c.Number))
	}}
}

func textLimits(l *leaf, c *record.Comparison) *limits {
	text := []byte(c.Text)
	return &limits{leaf: l, allowsNull: c.Less, allowsBetween: func(least, greatest []byte) bool {
		upper := bytes.Compare(greatest, text)
		if bytes.HasPrefix(text, greatest) { // a writer may have cut the value short
			upper = 1
		}
		areSane := bytes.Compare(least, greatest) <= 0
		return !areSane || holdsBetween(c, bytes.Compare(least, text), upper)
	}}
}

// inUnits returns a number, or some seconds, in the units of a leaf's values.
func inUnits(n decimal.Number, l *leaf) *big.Rat {
	units, _ := new(big.Rat).SetString(n.String()) // it is a plain decimal
	if l.tick != 0 {
		return units.Mul(units, big.NewRat(int64(time.Second), int64(l.tick)))
	}
	return units.Mul(units, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(l.scale)), nil)))
}

func orderLimits(l *leaf, c *record.Comparison, constant *big.Rat) *limits {
	one := big.NewInt(1)
	floor := new(big.Int).Div(constant.Num(), constant.Denom())
	ceiling := new(big.Int).Set(floor)
	if !constant.IsInt() {
		ceiling.Add(ceiling, one)
	}
	m := &limits{leaf: l, low: ceiling, high: floor, isExact: true}
	switch {
	case c.Less == c.Greater && c.Greater == c.Equal: // it holds always, or never
		return nil
	case c.Less && c.Greater:
		m.isInverted = true
	case c.Less && c.Equal:
		m.low = nil
	case c.Less:
		m.low, m.high = nil, ceiling.Sub(ceiling, one)
	case c.Greater && c.Equal:
		m.high = nil
	case c.Greater:
		m.low, m.high = floor.Add(floor, one), nil
	}
	m.fitToWords()
	return m
}

// fitToWords states the limits as a stretch of the circle of 64-bit values, where the outside of a stretch is one too.
func (m *limits) fitToWords() {
	low, high := big.NewInt(math.MinInt64), big.NewInt(math.MaxInt64)
	if m.isUnsigned {
		low, high = new(big.Int), new(big.Int).SetUint64(math.MaxUint64)
	}
	if m.low != nil && m.low.Cmp(low) > 0 {
		low = m.low
	}
	if m.high != nil && m.high.Cmp(high) < 0 {
		high = m.high
	}
	word := func(n *big.Int) uint64 { return new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64() }
	m.first = word(low)
	m.span = word(high) - word(low)
	m.someHold = low.Cmp(high) <= 0
	if m.isInverted && m.someHold { // one value is left out
		m.first, m.span = m.first+1, math.MaxUint64-1
	} else if m.isInverted {
		m.span, m.someHold = math.MaxUint64, true
	}
}

// timeLimits leaves room for any offset of the zone, where the values have none of their own.
func timeLimits(l *leaf, c *record.Comparison) *limits {
	m := orderLimits(l, c, inUnits(c.Number, l))
	if m == nil || !c.Local || l.isInstant {
		return m
	} else if m.isInverted {
		return nil
	}
	room := big.NewInt(int64(48 * time.Hour / l.tick))
	m.isExact = false
	if m.low != nil {
		m.low.Sub(m.low, room)
	}
	if m.high != nil {
		m.high.Add(m.high, room)
	}
	return m
}

// equalLimits finds the one stored integer that is printed as the comparison's text.
func equalLimits(l *leaf, c *record.Comparison) *limits {
	number, err := decimal.Parse([]byte(c.Text))
	if l.tick != 0 {
		var day time.Time
		day, err = time.Parse(time.DateOnly, c.Text)
		number = decimal.New(day.Unix(), 0)
	}
	if err != nil {
		return nil
	}
	units := inUnits(number, l)
	isStorable := units.IsInt() && units.Num().IsInt64() && (!l.isUnsigned || units.Sign() >= 0)
	if !isStorable || string(l.printInteger(nil, units.Num().Int64())) != c.Text {
		return nil
	}
	return orderLimits(l, c, units)
}

// keep returns the rows whose stored integers are within the limits. out has room for all.
func (m *limits) keep(out, rows []uint32, integers []int64) []uint32 {
	if !m.someHold {
		return nil
	}
	return keepWithin(out, rows, integers, m.first, m.span)
}

// allows reports whether a value between two bounds, as statistics store them, could meet the comparison.
func (m *limits) allows(least, greatest []byte) bool {
	if m.allowsBetween != nil {
		return m.allowsBetween(least, greatest)
	}
	from, to := m.unitsOf(least), m.unitsOf(greatest)
	switch {
	case from == nil || to == nil || from.Cmp(to) > 0:
		return true
	case m.isInverted:
		return from.Cmp(m.low) < 0 || to.Cmp(m.high) > 0
	}
	return (m.low == nil || to.Cmp(m.low) >= 0) && (m.high == nil || from.Cmp(m.high) <= 0)
}

// unitsOf returns nil for a bound that is not of the leaf's type.
func (l *leaf) unitsOf(bound []byte) *big.Int {
	switch {
	case len(bound) == 0 || l.width > 0 && len(bound) != l.width:
		return nil
	case !l.isInteger():
		return wideUnits(bound)
	case l.isUnsigned:
		return new(big.Int).SetUint64(uint64(signed(bound)) & (1<<(8*l.width) - 1))
	}
	return big.NewInt(signed(bound))
}
