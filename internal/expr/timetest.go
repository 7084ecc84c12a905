package expr

import (
	"errors"
	"fmt"
	"math/bits"
	"time"

	"mrtools/internal/decimal"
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

// readBound reads a constant. Beside a time, four digits are a year.
func (c comparedTimes) readBound(text string) (window.Time, error) {
	if len(text) == len("2026") && decimal.StartsLike(text, "9999") {
		text += "-01"
	}
	return c.read([]byte(text))
}

// reading is the outcome of read.
type reading struct {
	window.Time
	err error
}

// isTimeByLook reports whether the text could be nothing but a time, which a number always could.
func (r reading) isTimeByLook() bool { return r.err == nil && r.Form != window.Epoch }

func (c comparedTimes) isTime(text []byte) bool {
	t, err := c.read(text)
	return reading{t, err}.isTimeByLook()
}

// timeTest compares two texts as times. Other text is a fault, unless the test is lenient: it is then only unequal.
type timeTest struct {
	*step
	holds       orders
	isLenient   bool
	spellFormat formatSpelling
	sides       [2]comparedTimes
	row         [2]reading

	changed  time.Time   // of the file of the last batch
	bound    window.Time // the second text, if it is a constant time
	hasBound bool
	days     boundDays

	form           stampForm // of the first texts
	boundSecond    prefix    // in that form
	hasBoundSecond bool
}

// boundDays is what decides most comparisons with a constant time by the day alone. Each is twice a dayKey.
type boundDays struct {
	own         int64 // has 1 more if the bound is past midnight; notADay if days cannot be compared with it
	early, late int64 // a time on a day outside these is on that side of the bound, in any zone
}

func (c *call) newTimeTest(s *step, holds orders, isLenient bool) *timeTest {
	t := &timeTest{step: s, holds: holds, isLenient: isLenient, spellFormat: c.spellFormat}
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
	bound, err := t.sides[1].readBound(constant.text)
	t.bound = bound
	t.hasBound = constant.isConstant && err == nil
	t.days = boundDays{}
	t.form, t.hasBoundSecond = stampForm{}, false
	if !t.hasBound || t.isZoneUnknown(bound, window.Time{Form: window.Zoneless}) {
		return
	}
	dayAfter := func(days int) []byte {
		return padded(time.Unix(bound.Seconds, 0).In(t.sides[1].zone).AddDate(0, 0, days).AppendFormat(nil, time.DateOnly))
	}
	midnight, _ := t.sides[1].read(dayAfter(0))
	days := boundDays{2*dayKey(dayAfter(0)) + int64(bound.Compare(midnight)), 2 * dayKey(dayAfter(-2)), 2 * dayKey(dayAfter(2))}
	if days.early != notADay && days.late != notADay {
		t.days = days
	}
}

// isZoneUnknown reports whether the order of two times depends on a zone that the user has yet to name.
func (t *timeTest) isZoneUnknown(a, b window.Time) bool {
	return t.zone == window.UnknownZone && (a.Form == window.Zoneless) != (b.Form == window.Zoneless)
}

func (t *timeTest) run() {
	t.followOrigin()
	texts, out := &t.in[0].texts, t.newTests()
	t.followForm()
	for i := 0; i < len(out); {
		start := i
		if t.days.own != notADay {
			i += t.days.compare(out[i:], texts.Data, texts.Spans[i:], t.holds)
		}
		if t.hasBoundSecond {
			i += t.form.compareWith(out[i:], texts.Data, texts.Spans[i:], t.holds, t.boundSecond)
		} else if !t.hasBound && t.form.ordersPairs() {
			i = t.form.comparePairs(out, i, texts, t.holds, &t.in[1].texts)
		}
		if i == start {
			t.readRow(i)
			out[i] = t.order(i)
			t.slowRows++
			i++
		}
	}
}

func (t *timeTest) followForm() {
	if !t.form.follow(t.sides[0], &t.in[0].texts) {
		return
	}
	needsZone := t.zone == window.UnknownZone && t.form.isZoneless != (t.bound.Form == window.Zoneless)
	if t.hasBoundSecond = t.hasBound && t.form.length > 0 && !needsZone; t.hasBoundSecond {
		t.boundSecond, t.hasBoundSecond = t.form.spell(t.bound)
	}
}

// compare is the fast path. It returns how many texts it has compared before it met one that its day does not decide.
func (d *boundDays) compare(out []uint8, data []byte, spans []Span, holds orders) int {
	for i, span := range spans[:len(out)] {
		first, second := dayDigits(data, span.From)
		day := 2 * keyOfDay(first, second)
		if !isDay(first, second) {
			return i
		}
		if length := int(span.To - span.From); length != dayLength {
			hasClock := length > dayLength && (data[int(span.From)+dayLength] == 'T' || data[int(span.From)+dayLength] == ' ')
			if isNear := uint64(day-d.early) <= uint64(d.late-d.early); !hasClock || isNear {
				return i
			}
		}
		out[i] = holds.has(sign(day - d.own))
	}
	return len(out)
}

func (t *timeTest) readRow(i int) {
	times := &t.row
	times[0].Time, times[0].err = t.sides[0].read(t.in[0].texts.At(i))
	times[1].Time = t.bound
	if !t.hasBound {
		times[1].Time, times[1].err = t.sides[1].read(t.in[1].texts.At(i))
	}
}

func (t *timeTest) order(i int) uint8 {
	switch a, b := &t.row[0], &t.row[1]; {
	case a.err == nil && b.err == nil && t.isZoneUnknown(a.Time, b.Time):
		t.failOnText(i, int(bit(b.Form == window.Zoneless)), window.ErrNoZone, t.remedy(window.ErrNoZone))
	case a.err == nil && b.err == nil:
		return t.holds.has(a.Compare(b.Time))
	case t.isLenient:
		return t.holds.has(-1)
	case t.isMissing(t.in[0].texts.At(i)) || t.isMissing(t.in[1].texts.At(i)):
	case a.err != nil:
		t.failOnText(i, 0, a.err, t.remedy(a.err))
	default:
		t.failOnText(i, 1, b.err, t.remedy(b.err))
	}
	return 0
}

func (t *timeTest) remedy(cause error) remedy {
	return func(f *fault, spelling string) string {
		spell := t.spellFormat.orCall(spelling)
		switch {
		case f.source.isConstant && !errors.Is(cause, window.ErrNoZone):
			return `it is compared with a time, so write it as "2026-03-01T09:00", or as now()-15m; to compare bytes, put the other side in text()`
		case errors.Is(cause, errSmallNumber):
			return "give " + spell("%s") + " for seconds since 1970, or " + spell("spreadsheet") + " for a spreadsheet's days"
		}
		return t.sides[0].Remedy(f.text, cause, spell)
	}
}

const dayLength = len(time.DateOnly)

const notADay = 0

var monthLengths = [256]uint8{1: 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// dayKey returns a number that orders days such as 2026-03-01, or notADay. It lets 29 February pass in any year.
// Padding must follow the text.
func dayKey(text []byte) int64 {
	if first, second := dayDigits(text, 0); len(text) == dayLength && isDay(first, second) {
		return keyOfDay(first, second)
	}
	return notADay
}

// dayDigits returns the first eight bytes of a day, and the other two. What is left of a digit is its value, and of a hyphen 0.
func dayDigits(data []byte, at uint32) (first, second uint64) {
	return memory.Word(data, int(at)) ^ 0x2d30302d30303030, memory.Word(data, int(at)+8)&0xffff ^ 0x3030
}

func isDay(first, second uint64) bool {
	tooGreat := first | (first + 0x7f76767f76767676) | second | (second + 0x7676)
	month, day := byte(first>>40)*10+byte(first>>48), byte(second)*10+byte(second>>8)
	return tooGreat&highBits == 0 && day-1 < monthLengths[month] && uint32(first) != 0
}

func keyOfDay(first, second uint64) int64 {
	return int64(bits.ReverseBytes64(first) | uint64(byte(second)*10+byte(second>>8)))
}

// changeOf returns when the file that a block came from was last changed, if that is known.
func changeOf(block *record.Block) time.Time {
	for block.Parent != nil {
		block = block.Parent
	}
	return block.Origin.Changed
}
