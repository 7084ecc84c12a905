package expr

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/vector"
	"mrtools/internal/window"
)

func spellTime(spelling string) func(format string) string {
	return func(format string) string { return "time(" + spelling + "," + quote(format) + ")" }
}

// formatSpelling says how the user gives the format of a time. It is nil where that is by a call of time.
type formatSpelling func(format string) string

func (s formatSpelling) orCall(argument string) func(format string) string {
	if s == nil {
		return spellTime(argument)
	}
	return s
}

// checkTime checks time(s) and time(s,format).
func checkTime(c *call) (_ *value, err error) {
	var format string
	if len(c.args) > 1 {
		if format, err = c.constant(c.args[1], "a format"); err != nil {
			return nil, err
		}
		if err := window.CheckFormat(format); err != nil {
			return nil, &mistake{c.args[1].at, err}
		}
	}
	if text := []byte(c.tested(c.args[0]).text); c.args[0].isQuoted && !record.IsBlank(text) {
		parser := window.NewParser(format, c.zone, c.now)
		if _, err := parser.ParseTime(text); err != nil {
			remedy := cmp.Or(parser.Remedy(text, err, spellTime(c.args[0].label)), "a field is written without quotes")
			return nil, mistakef(c.args[0].at, remedy, "this %w", err)
		}
	}
	return c.seconds(c.args[0], format), nil
}

// seconds reads v as a time.
func (c *call) seconds(v *value, format string) *value {
	texts := c.tested(v)
	var first []byte
	if texts.isColumn {
		first = c.origin.FirstValue(texts.column)
	}
	return instant(c.node(operation{name: fmt.Sprintf("time %q", format), form: numberForm, label: c.label, start: func(s *step) func() {
		r := &timeReader{step: s, spellFormat: c.spellFormat, parser: window.NewParser(format, c.zone, c.now)}
		r.parser.Settle(first)
		return r.run
	}}, texts))
}

func instant(seconds *node) *value {
	v := numeric(seconds)
	v.isInstant = true
	return v
}

func checkNow(c *call) (*value, error) { return instant(c.whole(c.now.Unix())), nil }

// isTime reports whether v is known to be the text of a time, whatever the record.
func (p *Program) isTime(v *value) bool {
	return v.kind == timeKind || v.kind != bytesKind && p.isConstantText(v) && p.newComparedTimes().isTime([]byte(p.tested(v).text))
}

// besideInstant returns v as it is compared with seconds since 1970.
func (c *call) besideInstant(v *value) *value {
	if v.kind == fieldKind && !v.isQuotient || c.isTime(v) {
		return c.seconds(v, "")
	}
	return v
}

type timeReader struct {
	*step
	parser      *window.Parser
	nanos       []int32
	spellFormat formatSpelling
}

func (r *timeReader) run() {
	const latest = 1 << 38 // is beyond the year 9999
	texts, out := &r.in[0].texts, r.newUnits(0, 0)
	if r.table != nil {
		r.parser.CountBackFrom(changeOf(r.table.Block))
	}
	nanos := vector.Resize(&r.nanos, len(out))
	bound := uint64(0)
	anyFraction := int32(0)
	for i := range out {
		t, err := r.parser.ParseTime(texts.At(i))
		if err != nil {
			r.reject(i, err)
		}
		out[i], nanos[i] = t.Seconds, t.Nanos
		bound, anyFraction = bound|magnitude(t.Seconds), anyFraction|t.Nanos
	}
	r.out.numbers.Bound = min(bound, latest)
	if anyFraction != 0 {
		r.addFractions(nanos)
	}
}

func (r *timeReader) reject(i int, err error) {
	r.empties()[i] = true
	if !r.isMissing(r.in[0].texts.At(i)) {
		r.failOnText(i, 0, err, func(f *fault, spelling string) string {
			return r.parser.Remedy(f.text, err, r.spellFormat.orCall(spelling))
		})
	}
}

// addFractions counts in milliseconds if it can, which leaves room for arithmetic.
func (r *timeReader) addFractions(nanos []int32) {
	var finer int32
	for _, n := range nanos {
		finer |= n % 1e6
	}
	seconds := r.out.numbers
	if finer == 0 {
		for i, n := range nanos {
			seconds.Units[i] = seconds.Units[i]*1000 + int64(n/1e6)
		}
		r.out.numbers.Scale, r.out.numbers.Bound = 3, (seconds.Bound+1)*1000
		return
	}
	out := r.newWide()
	for i, n := range nanos {
		out[i] = seconds.At(i).Add(decimal.New(int64(n), 9).Trim())
	}
	r.out.numbers.Empty = seconds.Empty
	r.narrow()
}

func checkStrftime(c *call) (*value, error) {
	format, err := c.constant(c.args[1], "a format")
	if err != nil {
		return nil, err
	}
	if _, err := window.NewFormatter(format, c.zone); err != nil {
		return nil, &mistake{c.args[1].at, err}
	}
	op := operation{name: fmt.Sprintf("strftime %q", format), form: textForm, label: c.label}
	op.mayBreakLine = strings.ContainsAny(format, "\t\n\rnt") // or %n and %t
	op.start = func(s *step) func() {
		formatter, _ := window.NewFormatter(format, c.zone)
		return func() { printTimes(s, formatter) }
	}
	return textual(c.node(op, c.number(c.args[0]))), nil
}

func printTimes(s *step, formatter *window.Formatter) {
	numbers := &s.in[0].numbers
	data, spans := s.newTexts()
	for i := 0; i < len(spans) && len(data) <= s.room; i++ {
		from := len(data)
		if !numbers.IsEmpty(i) {
			var err error
			if data, err = formatter.Append(data, timeAt(numbers, i)); err != nil {
				s.fail(i, hint.Errorf("strftime takes seconds; time(x) makes them of smaller units", "is given %v, which %w", numbers.At(i), err))
			}
		}
		spans[i] = Span{From: uint32(from), To: uint32(len(data))}
	}
	s.endTexts(data)
}

func timeAt(numbers *Numbers, i int) window.Time {
	if numbers.Wide == nil && numbers.Scale == 0 {
		return window.Time{Seconds: numbers.Units[i]}
	}
	number := numbers.At(i)
	seconds, ok := number.Floor()
	if !ok {
		return window.Time{Seconds: math.MaxInt64}
	}
	nanos, _ := number.Sub(decimal.New(seconds, 0)).Round(9, decimal.Down).Mul(decimal.New(1e9, 0)).Floor()
	return window.Time{Seconds: seconds, Nanos: int32(nanos)}
}
