package expr

import (
	"errors"
	"fmt"
	"math/bits"
	"time"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// comparedTimes reads the texts on one side of a comparison.
type comparedTimes struct {
	*window.Parser
	zone *time.Location
}

// newComparedTimes takes UTC for a zone that is unknown, since two times that both lack one can still be compared.
func (p *Program) newComparedTimes() comparedTimes {
	zone := p.zone
	if zone == window.UnknownZone {
		zone = time.UTC
	}
	return comparedTimes{window.NewParser("", zone, p.now), zone}
}

var errSmallNumber = errors.New("is a number, but is compared with a time")

// read takes a number for an epoch time only from 1973 on. A smaller one is more likely a count, or a spreadsheet's day.
func (c comparedTimes) read(text []byte) (window.Time, error) {
	t, err := c.ParseTime(text)
	if err == nil && t.Form == window.Epoch && t.Seconds < 1e8 {
		return t, errSmallNumber
	}
	return t, err
}

// isTime reports whether a text is a time by its own look, as a number never is.
func (c comparedTimes) isTime(text []byte) bool {
	if !window.MayBeTime(text) {
		return false
	}
	t, err := c.ParseTime(text)
	return err == nil && t.Form != window.Epoch
}

// timeTest compares two texts as times. Other text is a fault, unless the test is lenient: it is then only unequal.
type timeTest struct {
	*step
	holds     orders
	isLenient bool
	respell   func(side string) string
	sides     [2]comparedTimes

	changed time.Time   // of the file of the last batch
	bound   window.Time // the second text, if it is a constant time
	// boundDay is twice the dayKey of the bound, and 1 more if that is past midnight. It is notADay if there is no
	// bound, or days cannot be compared with it.
	boundDay int64
	hasBound bool
}

func (c *call) newTimeTest(s *step, holds orders, isLenient bool) *timeTest {
	t := &timeTest{step: s, holds: holds, isLenient: isLenient, respell: c.respell}
	t.sides = [2]comparedTimes{c.newComparedTimes(), c.newComparedTimes()}
	t.readBound()
	return t
}

func (c *call) compareTimes(a *node, holds orders, b *node, isLenient bool) *node {
	test := c.node(operation{name: fmt.Sprint(holds.name("compare times"), isLenient), form: testForm, label: c.label, start: func(s *step) func() {
		return c.newTimeTest(s, holds, isLenient).run
	}}, a, b)
	if emptyFails := !isLenient || holds == equal; emptyFails {
		test.noteComparison(a, holds, b, asTimes)
	}
	return test
}

// followOrigin counts the years of times that have none back from the file at hand.
func (t *timeTest) followOrigin() {
	if t.table == nil || changeOf(t.table.Block).Equal(t.changed) {
		return
	}
	t.changed = changeOf(t.table.Block)
	for _, side := range t.sides {
		side.CountBackFrom(t.changed)
	}
	t.readBound()
}

func (t *timeTest) readBound() {
	constant := t.node.args[1]
	text := constant.text
	if len(text) == len("2026") && fits(text, "9999") { // beside a time, that is a year
		text += "-01"
	}
	bound, err := t.sides[1].read([]byte(text))
	t.bound, t.hasBound, t.boundDay = bound, constant.isConstant && err == nil, notADay
	if !t.hasBound || t.isZoneUnknown(bound, window.Time{Form: window.Zoneless}) {
		return
	}
	day := time.Unix(bound.Seconds, 0).In(t.sides[1].zone).AppendFormat(make([]byte, 0, 2*memory.Padding), time.DateOnly)
	if midnight, err := t.sides[1].read(day); err == nil && dayKey(day) != notADay {
		t.boundDay = 2*dayKey(day) + int64(bound.Compare(midnight))
	}
}

// isZoneUnknown reports whether the order of two times depends on a zone that the user has yet to name.
func (t *timeTest) isZoneUnknown(a, b window.Time) bool {
	return t.zone == window.UnknownZone && (a.Form == window.Zoneless) != (b.Form == window.Zoneless)
}

func (t *timeTest) run() {
	t.followOrigin()
	texts, out := &t.in[0].texts, t.newTests()
	for i := 0; i < len(out); i++ {
		if t.boundDay != notADay {
			i += compareDays(out[i:], texts.Data, texts.Spans[i:], t.holds, t.boundDay)
		}
		if i < len(out) {
			out[i] = t.compareRow(i)
			t.slowRows++
		}
	}
}

// compareDays is the fast path, for texts that are days. It returns how many it has compared before it met another.
func compareDays(out []uint8, data []byte, spans []Span, holds orders, boundDay int64) int {
	for i, span := range spans[:len(out)] {
		day := dayKey(data[span.From:span.To])
		if day == notADay {
			return i
		}
		out[i] = holds.has(sign(2*day - boundDay))
	}
	return len(out)
}

func (t *timeTest) compareRow(i int) uint8 {
	a, aErr := t.sides[0].read(t.in[0].texts.At(i))
	b, bErr := t.bound, error(nil)
	if !t.hasBound {
		b, bErr = t.sides[1].read(t.in[1].texts.At(i))
	}
	switch {
	case aErr == nil && bErr == nil && t.isZoneUnknown(a, b):
		t.failOnText(i, int(bit(b.Form == window.Zoneless)), window.ErrNoZone, t.remedy(window.ErrNoZone))
	case aErr == nil && bErr == nil:
		return t.holds.has(a.Compare(b))
	case t.isLenient:
		return t.holds.has(-1)
	case t.isMissing(t.in[0].texts.At(i)) || t.isMissing(t.in[1].texts.At(i)):
	case aErr != nil:
		t.failOnText(i, 0, aErr, t.remedy(aErr))
	default:
		t.failOnText(i, 1, bErr, t.remedy(bErr))
	}
	return 0
}

func (t *timeTest) remedy(cause error) remedy {
	return func(f *fault, spelling string) string {
		spell := func(format string) string { return t.respell(spellTime(spelling)(format)) }
		switch {
		case f.source.isConstant && !errors.Is(cause, window.ErrNoZone):
			return `it is compared with a time, so write it as "2026-03-01T09:00", or as now()-15m; to compare bytes, put the other side in text()`
		case errors.Is(cause, errSmallNumber):
			return "give " + spell("%s") + " for seconds since 1970, or " + spell("spreadsheet") + " for a spreadsheet's days"
		}
		return t.sides[0].Remedy(f.text, cause, spell)
	}
}

const notADay = 0

// shortMonths has the days that each month has in every year.
var shortMonths = [256]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// dayKey returns a number that orders days such as 2026-03-01, or notADay. Padding must follow the text.
func dayKey(text []byte) int64 {
	if len(text) != len(time.DateOnly) {
		return notADay
	}
	// What is left of a digit is at most 9, and of a hyphen 0.
	first, second := memory.Word(text, 0)^0x2d30302d30303030, uint64(uint16(memory.Word(text, 8)))^0x3030
	tooGreat := first | (first + 0x7f76767f76767676) | second | (second + 0x7676)
	month, day := byte(first>>40)*10+byte(first>>48), byte(second)*10+byte(second>>8)
	if tooGreat&highBits != 0 || day-1 >= shortMonths[month] || uint32(first) == 0 {
		return notADay
	}
	return int64(bits.ReverseBytes64(first) | uint64(day))
}

// changeOf returns when the file that a block came from was last changed, if that is known.
func changeOf(block *record.Block) time.Time {
	for block.Parent != nil {
		block = block.Parent
	}
	return block.Origin.Changed
}
