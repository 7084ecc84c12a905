package mrmap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/regex"
)

type comparison int

const (
	byBytes comparison = iota
	byDate
	byNumber
	byPattern
)

// Condition is one --where.
type Condition struct {
	field  string
	column int
	by     comparison
	holds  [3]uint8 // 1 where it does: if the field is less, equal (or matches), and greater

	text    []byte
	number  decimal.Number
	pattern *regex.Pattern
	matcher *regex.Matcher
	// The number as units / 10^scale, for each scale at which the units are whole and small.
	units [19]struct {
		value int64
		exact bool
	}
}

// The longer operators come first.
var operators = [...]struct {
	spelling string
	holds    [3]uint8
}{
	{"==", [3]uint8{0, 1, 0}}, {"!=", [3]uint8{1, 0, 1}}, {"!~", [3]uint8{1, 0, 1}}, {"<=", [3]uint8{1, 1, 0}}, {">=", [3]uint8{0, 1, 1}},
	{"=", [3]uint8{0, 1, 0}}, {"~", [3]uint8{0, 1, 0}}, {"<", [3]uint8{1, 0, 0}}, {">", [3]uint8{0, 0, 1}},
}

const operatorList = "the operators are = != == < <= > >= ~ !~"

// ParseCondition reads FIELD OP VALUE.
func ParseCondition(text string) (Condition, error) {
	for i := range len(text) {
		for _, operator := range operators {
			if value, found := strings.CutPrefix(text[i:], operator.spelling); found {
				c := Condition{field: strings.TrimSpace(text[:i]), holds: operator.holds}
				return c, c.setValue(operator.spelling, value)
			}
		}
	}
	return Condition{}, hint.Errorf(operatorList, "want FIELD OP VALUE")
}

func (c *Condition) setValue(operator, value string) (err error) {
	if c.field == "" {
		return errors.New("no field stands before the operator")
	}
	for _, foreign := range []string{"=~", "=>", "=<", "<>", "===", "!=="} {
		if len(foreign) == len(operator)+1 && strings.HasPrefix(operator+value, foreign) {
			return hint.Errorf(operatorList+"; put a value that starts like one in quotes", "there is no operator %s", foreign)
		}
	}
	value = strings.TrimLeft(value, " ")
	inner := strings.TrimRight(value, " ")
	quoted := len(inner) >= 2 && (inner[0] == '"' || inner[0] == '\'') && inner[len(inner)-1] == inner[0]
	if quoted {
		value = inner[1 : len(inner)-1]
	}
	switch c.text = []byte(value); {
	case strings.HasSuffix(operator, "~"):
		c.by = byPattern
		c.pattern, err = regex.Compile(value)
	case quoted || operator == "=" || operator == "!=":
		c.by = byBytes
	case startsWithDate(c.text):
		c.by, c.text = byDate, []byte(inner)
	default:
		c.by = byNumber
		if c.number, err = decimal.Parse(c.text); err != nil {
			return hint.Errorf(fmt.Sprintf(`to compare bytes, put the value in quotes: '%s%s"%s"'`, c.field, operator, value), "%q %w", value, err)
		}
	}
	return err
}

// startsWithDate reports whether text begins with a year and a month in ISO 8601's form, which sorts as bytes.
func startsWithDate(text []byte) bool {
	return fits(text, "9999-99") && (len(text) == 7 || fits(text[7:], "-99"))
}

// fits reports whether text starts like shape, in which a 9 stands for any digit.
func fits(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '9' || text[i]-'0' > 9) {
			return false
		}
	}
	return true
}

// prepare readies a copy of the condition for one thread.
func (c *Condition) prepare() {
	if c.by == byPattern {
		c.matcher = c.pattern.NewMatcher()
	}
	for scale, scaled := 0, c.number; c.by == byNumber && scale < len(c.units); scale++ {
		units, fraction, small := decimal.ParseSmall(scaled.Append(nil))
		c.units[scale].value, c.units[scale].exact = units, small && fraction == 0
		scaled = scaled.Mul(decimal.New(10, 0))
	}
}

// filter keeps the rows for which the condition holds, up to the first error.
func (c *Condition) filter(t *record.Table, rows []uint32) ([]uint32, error) {
	kept := 0
	for _, row := range rows {
		field := t.Field(int(row), c.column)
		if c.by == byNumber {
			if units, scale, small := decimal.ParseSmall(field); small && c.units[scale].exact {
				rows[kept] = row // with no branch to mispredict
				kept += int(c.holds[1+sign(units-c.units[scale].value)])
				continue
			}
		}
		order, err := c.compare(field)
		if errors.Is(err, decimal.ErrEmpty) {
			continue
		} else if err != nil {
			if err := t.BadNumber(int(row), c.column, err); err != nil {
				return rows[:kept], err
			}
			continue
		}
		rows[kept] = row
		kept += int(c.holds[1+order])
	}
	return rows[:kept], nil
}

func sign(n int64) int64 { return n>>63 | int64(uint64(-n)>>63) }

var errNoDate = errors.New("is not a date in the form 2024-01-31")

func (c *Condition) compare(field []byte) (int, error) {
	switch c.by {
	case byNumber:
		number, err := decimal.Parse(field)
		return number.Compare(c.number), err
	case byPattern:
		if !c.matcher.Match(field) {
			return 1, nil
		}
		return 0, nil
	case byDate:
		if field = bytes.Trim(field, " "); len(field) == 0 {
			return 0, decimal.ErrEmpty
		} else if !startsWithDate(field) {
			return 0, errNoDate
		}
		return compareDates(field, c.text), nil
	}
	return bytes.Compare(field, c.text), nil
}

// compareDates compares bytes, but takes a space before the time for the T that may stand there.
func compareDates(a, b []byte) int {
	const date = len("2024-01-31")
	if len(a) > date && len(b) > date && (a[date] == ' ' || b[date] == ' ') {
		return cmp.Or(bytes.Compare(a[:date], b[:date]), bytes.Compare(a[date+1:], b[date+1:]))
	}
	return bytes.Compare(a, b)
}
