package window

import (
	"bytes"
	"errors"
	"strings"
	"time"
)

// AsOption spells a format for Remedy as mrreduce takes it. Those formats hold no quote.
func AsOption(format string) string { return "--time-format '" + format + "'" }

// Remedy returns what to do about a text that gave err, or "" if it does not seem to be a time at all.
// spell says how the user gives a format.
func (p *Parser) Remedy(text []byte, err error, spell func(format string) string) string {
	text = trimBlanks(text)
	_, isMismatch := errors.AsType[*mismatch](err)
	switch {
	case errors.Is(err, errDateOrEpoch):
		return "give " + spell(p.dateFormat(text)) + " for dates, or " + spell(epochFormat) + " for epoch times"
	case errors.Is(err, errDayOrEpoch):
		return "give " + spell(spreadsheetFormat) + " for a spreadsheet's days, or " + spell(epochFormat) + " for seconds since 1970"
	case errors.Is(err, ErrNoZone):
		return "give --tz Local or --tz UTC, or the zone's name, such as --tz Europe/Berlin"
	case errors.Is(err, errZoneName):
		return "give a zone that uses that name, as in --tz America/New_York for EST"
	case !bytes.ContainsAny(text, "0123456789"):
		return ""
	case !isMismatch && !errors.Is(err, ErrSyntax):
		return "correct the time"
	}
	if isMismatch {
		if _, err := parseEpoch(text); err == nil {
			if format := p.dateFormat(text); format != "" {
				return "if all the times are like this one, give " + spell(format)
			}
			return "if all the times are epoch times, give " + spell(epochFormat)
		}
	}
	switch formats := GuessFormats(text); len(formats) {
	case 0:
	case 1:
		return "if all the times are like this one, give " + spell(formats[0])
	default:
		var choices []string
		for _, format := range formats {
			first := "month"
			if verb := format[strings.IndexAny(format, "dmy")]; verb == 'd' {
				first = "day"
			} else if verb == 'y' {
				first = "year"
			}
			choices = append(choices, spell(format)+" if the "+first+" comes first")
		}
		return "give " + strings.Join(choices, ", or ")
	}
	if isMismatch {
		return "the format must describe the whole text, with %d %m %b %Y for its date, and %H %M %S %z for its time"
	}
	return "if it is a time in another form, give that, as in " + spell("%d/%m/%Y %H:%M:%S")
}

// GuessFormats returns the common formats that text fits. Two or more differ in the order of the date.
func GuessFormats(text []byte) (formats []string) {
	if text = trimBlanks(text); len(text) > 64 {
		return nil
	}
	dates := []string{"%b %d, %Y", "%b %d %Y", "%d %b %Y", "%a, %d %b %Y", "%a %d %b %Y", "%a %b %d %Y", "%b %Y", "%b %d", "%Y%m%d"}
	for _, mark := range []string{"/", "-", "."} {
		for _, order := range []string{"%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %Y", "%d %b %y", "%m %Y"} {
			dates = append(dates, strings.ReplaceAll(order, " ", mark))
		}
	}
	var clocks []string
	for _, mark := range []string{" ", ", ", "T", ":", "_", "-"} {
		for _, clock := range []string{"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H%M%S"} {
			clocks = append(clocks, mark+clock, mark+clock+"%z", mark+clock+" %z", mark+clock+" %Z")
		}
	}
	p := NewParser("", time.UTC, time.Now())
	fits := func(format string, text []byte) bool {
		_, err := p.parseAs(newLayout(format), text)
		return err == nil || errors.Is(err, errZoneName)
	}
	for _, date := range dates {
		if fits(date, text) {
			formats = append(formats, date)
			continue
		}
		if !newLayout(date).begins(text) {
			continue
		}
		for _, clock := range clocks {
			if fits(date+clock, text) {
				formats = append(formats, date+clock)
				break
			}
		}
	}
	return formats
}

// begins reports whether some start of text fits the layout.
func (l *layout) begins(text []byte) bool {
	for end := range text {
		if l.read(text[:end], new(reading)) {
			return true
		}
	}
	return false
}
