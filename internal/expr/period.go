package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"mrtools/internal/expr/spec"
	"mrtools/internal/hint"
	"mrtools/internal/window"
)

// addPeriod adds the tests of --since and --until. They come before all else, unless --set makes the time.
func (p *Program) addPeriod(o spec.Options) error {
	since, until, err := o.Bounds()
	if err != nil || o.Period.IsZero() {
		return err
	}
	c := &call{Program: p, name: "period", label: "the time", spellFormat: window.AsOption}
	field, err := c.timeOfRecord(o.Period)
	if err != nil {
		return err
	}
	var tests []action
	for _, bound := range []struct {
		*window.Time
		holds orders
	}{{since, greater | equal}, {until, less}} {
		if bound.Time != nil {
			tests = append(tests, action{c.compareWithBound(field, bound.holds, *bound.Time, o.Period.Format), true})
		}
	}
	if p.timeIsSet {
		p.actions = append(p.actions, tests...)
	} else {
		p.actions = append(tests, p.actions...)
	}
	return nil
}

func (c *call) compareWithBound(field *value, holds orders, bound window.Time, format string) *node {
	if format != "" {
		return c.compareNumbers(c.seconds(field, format).node, holds, c.constantNumber(seconds(bound)))
	}
	text := time.Unix(bound.Seconds, int64(bound.Nanos)).UTC().Format(time.RFC3339Nano)
	return c.compareTimes(c.tested(field), holds, c.constantText(text), false)
}

// timeOfRecord returns the text of a record's time.
func (c *call) timeOfRecord(period spec.Period) (*value, error) {
	if err := window.CheckFormat(period.Format); err != nil {
		return nil, fmt.Errorf("bad value %q for --time-format: %w", period.Format, err)
	}
	name := cmp.Or(period.Field, c.origin.TimeField, "time")
	list, err := c.ParseList(name)
	switch {
	case err != nil && period.Field == "":
		return nil, hint.With(errors.New("--since and --until need to know the field with the time"), "name it with --time FIELD")
	case err != nil:
		return nil, err
	case list.IsOpen():
		return nil, fmt.Errorf("bad value %q for --time: want one field, or those of a date and a time of day", name)
	}
	columns := list.Columns(0)
	c.timeIsSet = slices.ContainsFunc(columns, c.Computed)
	if len(columns) == 1 {
		return c.valueOf(columns[0]), nil
	}
	var parts []*node
	allPresent := c.constantTest(1) // a date alone would pass for its midnight
	for _, column := range columns {
		parts = append(parts, c.text(c.valueOf(column)), c.constantText(" "))
		allPresent = c.join(and, allPresent, c.present(c.valueOf(column)))
	}
	joined := c.node(operation{name: "concat", form: textForm, label: c.label, run: concatenate}, parts[:len(parts)-1]...)
	return newChoice(&branches{allPresent, textual(joined), quoted(c.constantText(""))}), nil
}

// PeriodCanSeek reports whether the records outside --since and --until can be left unread. They cannot if --set
// makes the time, or if lines are counted.
func (p *Program) PeriodCanSeek() bool { return !p.timeIsSet && !p.numbered }

// Seconds declares that each record's time is needed, and returns its handle for Evaluator.Numbers.
func (p *Program) Seconds(period spec.Period) (handle int, err error) {
	c := &call{Program: p, name: "period", label: "the time", spellFormat: window.AsOption}
	field, err := c.timeOfRecord(period)
	if err != nil {
		return 0, err
	}
	return p.output(c.seconds(field, period.Format).node), nil
}
