package window

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"mrtools/internal/memory"
)

var errZoneName = errors.New("has a zone name that --tz does not know")

// mismatch is the error of a text that does not fit a format.
type mismatch struct{ format string }

func (m *mismatch) Error() string { return fmt.Sprintf("does not fit the time format %q", m.format) }

// layout is a format, compiled for reading.
type layout struct {
	steps    []readStep
	has      [units]bool
	hasYear  bool
	plain    bool  // the date is a year, a month and a day
	mismatch error // also for a format that does not compile, and has no steps
}

type readStep struct {
	step
	fewest   int  // digits
	fraction bool // one may follow
}

func newLayout(format string) *layout {
	steps, err := compile(format)
	if err != nil {
		return &layout{mismatch: err}
	}
	l := &layout{mismatch: &mismatch{format}}
	for i, s := range steps {
		r := readStep{step: s, fewest: 1}
		// Numbers that touch are told apart only by their widths, and 26 is no year.
		touchesLast := i > 0 && s.literal == "" && steps[i-1].unit != noUnit
		touchesNext := s.verb != 0 && steps[i+1].literal == "" && steps[i+1].unit != noUnit
		if (touchesLast || touchesNext) && s.pad == '0' || s.width == 4 {
			r.fewest = s.width
		}
		r.fraction = s.unit == second && !strings.HasPrefix(steps[i+1].literal, ".") && !strings.HasPrefix(steps[i+1].literal, ",")
		l.steps, l.has[s.unit] = append(l.steps, r), true
		l.has[month] = l.has[month] || s.verb|0x20 == 'b'
		l.has[dayFromSunday] = l.has[dayFromSunday] || s.verb|0x20 == 'a'
	}
	l.hasYear = l.has[year] || l.has[century] || l.has[yearOfCentury] || l.has[yearOfISO] || l.has[yearOfISOCentury]
	l.plain = l.has[year] && l.has[month] && l.has[dayOfMonth]
	return l
}

// reading is what a text says, piece by piece.
type reading struct {
	Time     // the fraction, the offset as negative seconds, or all of an epoch time
	values   [units]int32
	isEpoch  bool
	meridiem byte   // 'a', 'p' or 0
	zoneName []byte // if it is not known to mean UTC
}

func isBlank(b byte) bool { return b == ' ' || b-'\t' <= '\r'-'\t' }

// literal matches text of the format. A blank stands for one or more, or at either end for any number.
func (c *cursor) literal(want string) {
	for i := range len(want) {
		if !isBlank(want[i]) {
			c.bad = !c.skip(want[i]) || c.bad
			continue
		}
		for c.at < len(c.text) && isBlank(c.text[c.at]) {
			c.at++
		}
		c.bad = c.bad || c.at > 0 && c.at < len(c.text) && !isBlank(c.text[c.at-1])
	}
}

func (c *cursor) digits(fewest, most int) (n int64) {
	start := c.at
	for ; c.at-start < most && c.atDigit(); c.at++ {
		n = n*10 + int64(c.text[c.at]-'0')
	}
	c.bad = c.bad || c.at-start < fewest
	return n
}

// name reads one of some names, or its first three letters, in any case.
func (c *cursor) name(names []string) (index int32) {
	if rest := c.text[c.at:]; len(rest) >= 3 {
		first, second, third := rest[0]&^0x20, rest[1]|0x20, rest[2]|0x20
		for i, name := range names {
			if name[2] != third || name[1] != second || name[0] != first {
				continue
			}
			c.at += 3
			if len(rest) >= len(name) && len(name) > 3 && rest[3]|0x20 == name[3] && strings.EqualFold(memory.String(rest[:len(name)]), name) {
				c.at += len(name) - 3
			}
			return int32(i)
		}
	}
	c.bad = true
	return 0
}

// read reports whether text fits the layout.
func (l *layout) read(text []byte, r *reading) bool {
	c := cursor{text: text}
	for i := range l.steps {
		s := &l.steps[i]
		if len(s.literal) == 1 && c.at+1 < len(text) && text[c.at] == s.literal[0] && text[c.at+1] > ' ' {
			c.at++
		} else if s.literal != "" {
			c.literal(s.literal)
		}
		if s.unit == noUnit {
			r.readText(&c, s.verb)
			if c.bad {
				return false
			}
			continue
		}
		var n int64
		if at := c.at; s.width == 2 && at+1 < len(text) && text[at]-'0' <= 9 && text[at+1]-'0' <= 9 {
			n, c.at = int64(text[at]-'0')*10+int64(text[at+1]-'0'), at+2
		} else if c.skip(' ') {
			n = c.digits(1, s.width-1)
		} else {
			n = c.digits(s.fewest, s.width)
		}
		if n < s.least || n > s.most || c.bad {
			return false
		}
		r.values[s.unit] = int32(n)
		if s.fraction && (c.skip('.') || c.skip(',')) {
			r.Nanos = c.fraction()
		}
	}
	return c.at == len(text) && l.steps != nil
}

// readText reads a directive that is not a plain number.
func (r *reading) readText(c *cursor, verb byte) {
	switch verb {
	case 'b', 'B':
		r.values[month] = c.name(monthNames) + 1
	case 'a', 'A':
		r.values[dayFromSunday] = c.name(dayNames)
	case 'N':
		r.Nanos = c.fraction()
	case 'p', 'P':
		if c.skip('A') || c.skip('a') {
			r.meridiem = 'a'
		} else if c.skip('P') || c.skip('p') {
			r.meridiem = 'p'
		}
		c.bad = r.meridiem == 0 || !c.skip('M') && !c.skip('m') || c.bad
	case 's':
		sign := int64(1)
		if c.skip('-') {
			sign = -1
		}
		r.Seconds, r.isEpoch = sign*c.digits(1, 18), true
	case 'Z':
		if name := c.word(); len(name) > 0 {
			r.zoneName = name
			if namesUTC(name) {
				r.zoneName, r.Form = nil, InUTC
			}
			c.bad = c.bad || len(name) == 2 && name[1]|0x20 == 'm' // AM or PM
			break
		}
		fallthrough // many zones are named by their offset
	case 'z':
		if offset := c.offset(); !r.isEpoch {
			r.Time = Time{Nanos: r.Nanos}.inZone(offset)
		}
	}
}

// parseAs reads text in a layout.
func (p *Parser) parseAs(l *layout, text []byte) (Time, error) {
	var r reading
	if !l.read(text, &r) {
		return Time{}, l.mismatch
	}
	if r.isEpoch {
		if text[0] == '-' && r.Nanos > 0 && bytes.ContainsRune(text, '.') { // the sign covers the fraction
			return Time{r.Seconds - 1, 1e9 - r.Nanos, Epoch}, nil
		}
		return Time{r.Seconds, r.Nanos, Epoch}, nil
	}
	clock, ok := l.clock(&r)
	if !ok {
		return Time{}, l.mismatch
	}
	r.Seconds += clock
	if l.hasYear {
		return p.inYear(l, &r, l.year(&r))
	}
	p.noteYearless(32*r.values[month] + r.values[dayOfMonth] + r.values[dayOfYear])
	if t, err := p.inYear(l, &r, p.latestYear); err == nil && t.Seconds <= p.latestSecond {
		return t, nil
	}
	return p.inYear(l, &r, p.latestYear-1)
}

func (p *Parser) inYear(l *layout, r *reading, year int64) (Time, error) {
	days, ok := l.days(r, year)
	if !ok {
		return Time{}, errDate
	}
	t := r.Time
	t.Seconds += days * daySeconds
	switch {
	case t.Form != Zoneless:
		return t, nil
	case r.zoneName == nil:
		return p.local(t)
	}
	offset, ok := p.offsetOf(r.zoneName, t.Seconds*1000)
	if !ok {
		return Time{}, errZoneName
	}
	return t.inZone(offset / 1000), nil
}
