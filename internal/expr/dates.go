package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/window"
)

const dayLength = len("2024-01-31")

// startsWithDate reports whether text begins with a year and a month in ISO 8601's form, which sorts as bytes.
func startsWithDate[T string | []byte](text T) bool {
	return fits(text, "9999-99") && (len(text) == 7 || fits(text[7:], "-99"))
}

// startsWithDay is a quick startsWithDate, for whole days in a text that padding follows.
func startsWithDay(text []byte) bool {
	// What is left of a digit is at most 9, and of a hyphen 0.
	first, second := memory.Word(text, 0)^0x2d30302d30303030, uint64(uint16(memory.Word(text, 8)))^0x3030
	return len(text) >= dayLength && (first|(first+0x7f76767f76767676)|second|(second+0x7676))&highBits == 0
}

func isDay(text []byte) bool { return len(text) == dayLength && startsWithDay(text) }

// mayHaveZone is false for most ISO 8601 times that have none.
func mayHaveZone(text []byte) bool {
	if len(text) <= dayLength+1 {
		return false
	}
	for _, c := range text[max(dayLength+1, len(text)-len("+02:00:00")):] {
		if c < '.' || c > ':' {
			return true
		}
	}
	return false
}

// compareDates compares bytes, but takes a space before the time for the T that may stand there.
func compareDates(a, b []byte) int {
	if len(a) > dayLength && len(b) > dayLength && (a[dayLength] == ' ' || b[dayLength] == ' ') {
		return cmp.Or(bytes.Compare(a[:dayLength], b[:dayLength]), bytes.Compare(a[dayLength+1:], b[dayLength+1:]))
	}
	return bytes.Compare(a, b)
}

// dateTest is a --where whose value is a date. If that or the field has a zone they compare as instants, and
// otherwise as they are written. Either way a day is less than any time on it.
type dateTest struct {
	holds    orders
	operator string
	text     []byte
	time     window.Time
	isTime   bool // the text names an instant, as 2026-02-30 does not

	// A field that starts before the first of these days, or after the second, needs no closer look.
	early, late prefix

	// Each thread has its own of these.
	parser *window.Parser
	clocks map[uint64]clock // by the zone's spelling
	zone   uint64           // the last one
	clock  clock
}

func (p *Program) compareWithDate(field *node, operator, date string) *node {
	d := dateTest{holds: ordersOf(operator), operator: operator, text: []byte(date)}
	var err error
	d.time, err = window.NewParser("", p.zone, p.now).ParseTime(d.text)
	d.early, d.late = prefixOfText(""), prefixOfText("a")
	if d.isTime = err == nil; d.isTime {
		day := time.Unix(d.time.Seconds, 0).UTC()
		if day.Year() > 1 && day.Year() < 9999 {
			d.early, d.late = prefixOfText(day.AddDate(0, 0, -2).Format(time.DateOnly)), prefixOfText(day.AddDate(0, 0, 2).Format(time.DateOnly))
		}
	}
	return p.node(operation{name: fmt.Sprintf("date %s %q", operator, date), form: testForm, start: func(s *step) func() {
		own := d
		own.parser, own.clocks = window.NewParser("", p.zone, p.now), map[uint64]clock{}
		return func() { own.run(s) }
	}}, p.ready(field))
}

func (d *dateTest) run(s *step) {
	texts, out := &s.in[0].texts, s.newTests()
	for i, span := range texts.Spans[:len(out)] {
		text, order := texts.Data[span.From:span.To], 0
		if startsWithDay(text) {
			day := prefixOf(texts.Data, Span{From: span.From, To: span.From + uint32(dayLength)})
			if order = day.compare(d.late); order != day.compare(d.early) {
				order = d.compareClocks(day, text)
			}
		}
		out[i] = d.holds.has(order)
		if order == 0 {
			out[i] = d.look(s, i, text)
		}
	}
}

// clock is what the clocks of some zone show at the test's time.
type clock struct {
	day  prefix
	time uint64 // HH:MM:SS, big-endian
}

// compareClocks orders a time such as 2024-01-31T09:00:00+02:00 without parsing it, against the test's time in the
// same zone. It returns 0 if that does not settle it.
func (d *dateTest) compareClocks(day prefix, text []byte) int {
	end := len(time.DateTime)
	if len(text) <= end || text[13] != ':' || text[16] != ':' {
		return 0
	}
	for end < len(text) && (text[end] == '.' || isDigit(text[end])) {
		end++
	}
	if end == len(text) || len(text)-end > 8 || !d.isTime {
		return 0
	}
	if zone := memory.Word(text, end) << (uint(8*(end-len(text))) & 63); zone != d.zone || zone == 0 {
		c, known := d.clocks[zone]
		if !known {
			t, err := d.parser.ParseTime(append([]byte("1970-01-01T00:00:00"), text[end:]...))
			there := time.Unix(d.time.Seconds-t.Seconds, 0).UTC()
			if err != nil || t.Form == window.Zoneless || there.Year() > 9999 {
				return 0
			}
			c = clock{prefixOfText(there.Format(time.DateOnly)), prefixOfText(there.Format(time.TimeOnly)).high}
			d.clocks[zone] = c
		}
		d.zone, d.clock = zone, c
	}
	if order := day.compare(d.clock.day); order != 0 {
		return order
	}
	own := bits.ReverseBytes64(memory.Word(text, dayLength+1))
	return int(bit(own > d.clock.time)) - int(bit(own < d.clock.time))
}

var errNoDate = errors.New("is not a date in the form 2024-01-31")

func (d *dateTest) look(s *step, i int, text []byte) uint8 {
	if len(text) > 0 && (text[0] == ' ' || text[len(text)-1] == ' ') {
		text = bytes.Trim(text, " ")
	}
	if !startsWithDay(text) && !startsWithDate(text) {
		if !s.isMissing(text) {
			s.failOnText(i, 0, errNoDate, d.remedy)
		}
		return 0
	}
	if d.isTime && (d.time.Form != window.Zoneless || mayHaveZone(text)) {
		t, err := d.parser.ParseTime(text)
		if err == nil && (t.Form != window.Zoneless || d.time.Form != window.Zoneless) {
			return d.holds.has(cmp.Or(compareTimes(t, d.time), cmp.Compare(min(len(text), dayLength+1), min(len(d.text), dayLength+1))))
		} else if err != nil && d.time.Form != window.Zoneless {
			s.failOnText(i, 0, err, nil)
			return 0
		}
	}
	return d.holds.has(compareDates(text, d.text))
}

// remedy shows the --if for a field that holds times in another form.
func (d *dateTest) remedy(_ *step, spelling string, text []byte) string {
	spell := func(left string) string {
		return "--if " + hint.Quote(left+d.operator+"time("+quote(string(d.text))+")")
	}
	_, err := d.parser.ParseTime(text)
	if err == nil {
		return "for times in this form, use " + spell("time("+spelling+")")
	}
	return d.parser.Remedy(text, err, func(format string) string { return spell(spellTime(spelling)(format)) })
}
