package expr

import (
	"bytes"
	"errors"
	"fmt"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

// compareFields compares two texts by what they hold: as numbers if they may be, as times, or else by their bytes.
func (c *call) compareFields(a *node, holds orders, b *node, mayBeNumbers bool) *node {
	return c.node(operation{name: fmt.Sprint(holds.name("compare fields"), mayBeNumbers), form: testForm, label: c.label, start: func(s *step) func() {
		o := &orderer{timeTest: c.newTimeTest(s, holds, holds.isEquality()), mayBeNumbers: mayBeNumbers}
		for side := range o.numbers {
			o.numbers[side] = &step{Evaluator: s.Evaluator, scope: s.scope}
		}
		return o.run
	}}, a, b)
}

// orderer is the step of compareFields.
type orderer struct {
	*timeTest
	mayBeNumbers bool
	numbers      [2]*step // try to read each side
}

func (o *orderer) run() {
	a, b, out := &o.in[0].texts, &o.in[1].texts, o.newTests()
	if left, right := o.numbers[0], o.numbers[1]; o.mayBeNumbers && left.readPlain(a) && right.readPlain(b) {
		compareNumbers(out, &left.out.numbers, o.holds, &right.out.numbers)
		return
	}
	o.followOrigin()
	o.followForm()
	if o.form.ordersPairs() {
		for i := o.form.comparePairs(out, 0, a, o.holds, b); i < len(out); i = o.form.comparePairs(out, i+1, a, o.holds, b) {
			out[i] = o.compareRow(i, o.holds.has(bytes.Compare(a.At(i), b.At(i))))
			o.slowRows++
		}
		return
	}
	compareTexts(out, a, o.holds, b)
	for i := range out {
		if o.mayBeNumbers || mayBeTimeAt(a.Data, a.Spans[i]) || mayBeTimeAt(b.Data, b.Spans[i]) {
			out[i] = o.compareRow(i, out[i])
		}
	}
}

// mayBeTimeAt is a first test, which all that pass window.MayBeTime do.
func mayBeTimeAt(data []byte, span Span) bool {
	start, length := memory.Word(data, int(span.From)), int(span.To-span.From)
	if afterYear := byte(start >> 32); afterYear == '-' || afterYear == '/' || byte(start) == ' ' {
		return length >= window.ShortestTime
	}
	return length > len("20260301")
}

// compareRow compares one row, for which byBytes is the outcome if neither text is a number or a time.
func (o *orderer) compareRow(i int, byBytes uint8) uint8 {
	left, right := o.in[0].texts.At(i), o.in[1].texts.At(i)
	switch {
	case len(left) == dayLength && dayKey(left) != notADay && dayKey(right) != notADay: // their bytes order them rightly
		return byBytes
	case o.mayBeNumbers && (o.isMissing(left) || o.isMissing(right)):
		return 0
	case o.mayHaveTime(left, right):
		o.readRow(i)
		if o.row[0].isTimeByLook() || o.row[1].isTimeByLook() && window.MayBeTime(right) {
			return o.order(i)
		}
	}
	if o.mayBeNumbers {
		return o.compareNumbers(i, left, right, byBytes)
	}
	return byBytes
}

// mayHaveTime reports whether a row may have to be compared as times. To be equal, both of its texts must be times.
func (o *orderer) mayHaveTime(left, right []byte) bool {
	if o.holds.isEquality() {
		return window.MayBeTime(left) && window.MayBeTime(right) && !bytes.Equal(left, right)
	}
	return window.MayBeTime(left) || window.MayBeTime(right)
}

var errOneNumber = errors.New("is not a number, but is compared with one")

// compareNumbers compares one row, for which byBytes is the outcome if neither text is a number.
func (o *orderer) compareNumbers(i int, a, b []byte, byBytes uint8) uint8 {
	first, firstErr := decimal.Parse(a)
	second, secondErr := decimal.Parse(b)
	switch {
	case firstErr == nil && secondErr == nil:
		return o.holds.has(first.Compare(second))
	case errors.Is(firstErr, decimal.ErrRange) || errors.Is(secondErr, decimal.ErrRange):
		o.failOnText(i, int(bit(!errors.Is(firstErr, decimal.ErrRange))), decimal.ErrRange, nil)
	case firstErr != nil && secondErr != nil:
		return byBytes
	default:
		o.failOnText(i, int(bit(firstErr == nil)), errOneNumber, nil)
	}
	return 0
}
