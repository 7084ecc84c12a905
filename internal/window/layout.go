package window

import (
	"cmp"
	"fmt"
	"strings"
)

// unit is a number that a format can spell.
type unit uint8

const (
	noUnit unit = iota
	year
	month
	dayOfMonth
	hour
	minute
	second
	century
	yearOfCentury
	dayOfYear
	hourOfTwelve
	dayFromSunday // 0 to 6
	dayFromMonday // 1 to 7
	weekFromSunday
	weekFromMonday
	weekOfISO
	yearOfISO
	yearOfISOCentury
	quarter
	units
)

// number is how a directive spells a unit.
type number struct {
	unit        unit
	width       int
	least, most int64
	pad         byte // or 0 for none
}

var numbers = map[byte]number{
	'Y': {year, 4, 0, 9999, '0'}, 'C': {century, 2, 0, 99, '0'}, 'y': {yearOfCentury, 2, 0, 99, '0'},
	'm': {month, 2, 1, 12, '0'}, 'q': {quarter, 1, 1, 4, '0'}, 'j': {dayOfYear, 3, 1, 366, '0'},
	'd': {dayOfMonth, 2, 1, 31, '0'}, 'e': {dayOfMonth, 2, 1, 31, ' '},
	'H': {hour, 2, 0, 24, '0'}, 'k': {hour, 2, 0, 24, ' '},
	'I': {hourOfTwelve, 2, 1, 12, '0'}, 'l': {hourOfTwelve, 2, 1, 12, ' '},
	'M': {minute, 2, 0, 59, '0'}, 'S': {second, 2, 0, 60, '0'},
	'w': {dayFromSunday, 1, 0, 6, '0'}, 'u': {dayFromMonday, 1, 1, 7, '0'},
	'U': {weekFromSunday, 2, 0, 53, '0'}, 'W': {weekFromMonday, 2, 0, 53, '0'}, 'V': {weekOfISO, 2, 1, 53, '0'},
	'G': {yearOfISO, 4, 0, 9999, '0'}, 'g': {yearOfISOCentury, 2, 0, 99, '0'},
}

// Directives that stand for others, as they do in the C locale.
var shorthands = map[byte]string{
	'F': "%Y-%m-%d", 'D': "%m/%d/%y", 'x': "%m/%d/%y", 'v': "%e-%b-%Y", 'h': "%b",
	'T': "%H:%M:%S", 'X': "%H:%M:%S", 'R': "%H:%M", 'r': "%I:%M:%S %p",
	'c': "%a %b %e %T %Y", '+': "%a %b %e %T %Z %Y", 'f': "%6N", 'n': "\n", 't': "\t",
}

var (
	monthNames = strings.Fields("January February March April May June July August September October November December")
	dayNames   = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

// step is some literal text and then a directive. The last step of a format has only the text.
type step struct {
	literal string
	verb    byte
	number      // if the directive is one. For %N, only the width
	colons  int // in %:z
}

// compile cuts a format into steps.
func compile(format string) (steps []step, err error) {
	var literal string
	for rest := format; ; {
		before, directive, found := strings.Cut(rest, "%")
		literal += before
		if !found {
			return append(steps, step{literal: literal}), nil
		}
		rest = strings.TrimLeft(directive, "-_:0123456789")
		if rest == "" {
			return nil, fmt.Errorf("the time format %q ends within a directive", format)
		}
		flags, verb := directive[:len(directive)-len(rest)], rest[0]
		rest = rest[1:]
		if expansion, ok := shorthands[verb]; ok && flags == "" {
			rest = expansion + rest
		} else if verb == '%' && flags == "" {
			literal += "%"
		} else if s, ok := newStep(flags, verb); ok {
			s.literal, literal = literal, ""
			steps = append(steps, s)
		} else {
			return nil, fmt.Errorf("the time format %q has an unknown directive, %q", format, "%"+flags+string([]byte{verb}))
		}
	}
}

func newStep(flags string, verb byte) (s step, ok bool) {
	s = step{verb: verb, number: numbers[verb]}
	switch {
	case s.unit != noUnit && flags != "":
		s.pad, ok = map[string]byte{"-": 0, "_": ' ', "0": '0'}[flags]
		return s, ok
	case verb == 'N' || verb == 'f':
		s.verb, s.width = 'N', int(cmp.Or(flags, "9")[0]-'0')
		return s, len(flags) <= 1 && s.width >= 1 && s.width <= 9
	case verb == 'z':
		s.colons = len(flags)
		return s, flags == "" || flags == ":" || flags == "::"
	}
	return s, flags == "" && (s.unit != noUnit || strings.IndexByte("aAbBpPsZ", verb) >= 0)
}

// CheckFormat refuses a format that has an unknown directive.
func CheckFormat(format string) error {
	_, err := compile(format)
	return err
}
