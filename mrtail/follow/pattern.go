package follow

import (
	"path/filepath"
	"slices"
	"strings"
)

// A serial is the part of a name that differs from one rotated copy to the next: a counter, a date, or both.
// A pattern is a name, without the ending of a compressed file, in which each serial has become a wildcard.
// There are three, so that the dated copies of app.log do not bring in a worker's app-2.log.
const (
	wildcard   = "\x00" // no name has it
	anyCounter = wildcard + "n"
	anyDate    = wildcard + "d"
	anySerial  = wildcard + "x"

	separators = "-_.: "
	labelSize  = 25 // of @ and a TAI64N label, which is how svlogd and multilog name their files
)

// field is the place of a number in a name, or of a month or weekday.
type field struct{ start, end int }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func isAlphanumeric(b byte) bool { return isDigit(b) || isLetter(b) }

// isID reports whether a word is a hash or a random number in hexadecimal, unlike the date 28feb2026.
func isID(word string) bool {
	const shortest = 6
	if len(word) < shortest || strings.Trim(word, "0123456789abcdef") != "" {
		return false
	}
	letters := strings.Trim(word, "0123456789")
	return letters != "" && !isCalendarWord(letters)
}

func fieldsOf(name string) (fields []field) {
	run := func(at int, has func(byte) bool) int {
		for at < len(name) && has(name[at]) {
			at++
		}
		return at
	}
	for at := 0; at < len(name); {
		end, isField := at+1, false
		switch {
		case name[at] == '@' && len(name) >= at+labelSize && strings.Trim(name[at+1:at+labelSize], "0123456789abcdef") == "":
			end, isField = at+labelSize, true
		case isID(name[at:run(at, isAlphanumeric)]) && (at == 0 || !isAlphanumeric(name[at-1])):
			end, isField = run(at, isAlphanumeric), true
		case isDigit(name[at]):
			end, isField = run(at, isDigit), true
		case isLetter(name[at]):
			end = run(at, isLetter)
			isField = isCalendarWord(name[at:end])
		}
		if isField {
			fields = append(fields, field{at, end})
		}
		at = end
	}
	return fields
}

var calendarWords = strings.Fields(`january february march april may june july august september october november december
	monday tuesday wednesday thursday friday saturday sunday`)

func isCalendarWord(word string) bool {
	return slices.ContainsFunc(calendarWords, func(full string) bool {
		return strings.EqualFold(word, full[:3]) || strings.EqualFold(word, full)
	})
}

func textsOf(name string, fields []field) (texts []string) {
	for _, f := range fields {
		texts = append(texts, name[f.start:f.end])
	}
	return texts
}

// numbersOf returns the fields of a live file's name or of a pattern. They say which log it is, not which copy.
func numbersOf(name string) []string { return textsOf(name, fieldsOf(name)) }

// serialEnd returns the index after the last field of the serial that goes on from fields[i].
func serialEnd(name string, fields []field, i int) int {
	for i++; i < len(fields); i++ {
		if between := name[fields[i-1].end:fields[i].start]; len(between) > 1 || strings.Trim(between, separators+"T") != "" {
			break
		}
	}
	return i
}

// parsedName is a name taken apart.
type parsedName struct {
	pattern  string
	serial   []string // the fields that the wildcards stand for
	complete bool     // it has all of the log's own numbers
}

// parseName leaves the log's own numbers as they are, so that host1.log.2 is no copy of host2.log.
func parseName(name string, own []string) (parsed parsedName) {
	name = plainName(name)
	fields := fieldsOf(name)
	texts, done := textsOf(name, fields), 0
	for i := 0; i < len(fields); i++ {
		end := serialEnd(name, fields, i)
		if len(own) > 0 && texts[i] == own[0] {
			own = own[1:]
			continue
		}
		if len(texts[i]) < 4 && isFullDate(texts[i+1:end]) { // a worker's number
			continue
		}
		if from := end - len(own); len(own) > 0 && end == len(fields) && from > i && slices.Equal(texts[from:], own) {
			end = from
		}
		parsed.pattern += name[done:fields[i].start] + wildcardFor(texts[i:end])
		parsed.serial = append(parsed.serial, texts[i:end]...)
		done, i = fields[end-1].end, end-1
	}
	parsed.pattern += name[done:]
	parsed.complete = len(own) == 0
	return parsed
}

// patternFor returns the pattern of a copy. It has no wildcard if the copy lacks the live file's numbers: job-2.log,
// once job-1.log, shows nothing of job-3.log.
func patternFor(name, live string) string {
	if parsed := parseName(name, numbersOf(live)); parsed.complete && hasPattern(name, parsed.pattern) {
		return parsed.pattern
	}
	return plainName(name)
}

func hasPattern(name, pattern string) bool {
	return parseName(name, numbersOf(pattern)).pattern == pattern
}

func wildcardFor(serial []string) string {
	switch {
	case len(serial) == 1 && len(serial[0]) <= 5 && isDigit(serial[0][0]):
		return anyCounter
	case len(serial[0]) >= 4 && !isLetter(serial[0][0]), isID(serial[0]):
		return anyDate
	}
	return anySerial
}

func isYear(text string) bool {
	return len(text) >= 4 && (strings.HasPrefix(text, "19") || strings.HasPrefix(text, "20"))
}

func isFullDate(serial []string) bool {
	hasMonthAndDay := len(serial) >= 3 && len(serial[1]) == 2 && len(serial[2]) == 2
	return isChronological(serial) && (len(serial[0]) >= 8 || hasMonthAndDay)
}

// isChronological reports whether serials like this one sort by time: they start with the year, or count seconds.
func isChronological(serial []string) bool {
	if len(serial) == 0 || slices.ContainsFunc(serial, func(text string) bool { return isLetter(text[0]) || isID(text) }) {
		return false
	}
	switch first := serial[0]; {
	case first[0] == '@', len(first) >= 10 && first[0] == '1':
		return true
	case len(first) == 4:
		return isYear(first) && len(serial) > 1
	default:
		return len(first) >= 6 && isYear(first) && first[4:6] <= "12"
	}
}

// isKin reports whether a name is a live file's but for a serial, and perhaps the extension.
func (p parsedName) isKin(live string) bool {
	if len(p.serial) == 0 || !p.complete {
		return false
	}
	letters := squeeze(p.pattern)
	return letters == squeeze(live) || letters == squeeze(stemOf(live)) || p.serial[0][0] == '@'
}

// squeeze drops the wildcards and separators.
func squeeze(pattern string) string {
	var letters []byte
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == wildcard[0] {
			i++
		} else if strings.IndexByte(separators, pattern[i]) < 0 {
			letters = append(letters, pattern[i])
		}
	}
	return string(letters)
}

// linkPattern returns the pattern of the names between two that a link has pointed to. What the two have in
// common stays as it is, unless it is the start of a date.
func linkPattern(name, other string) string {
	own, others := numbersOf(name), numbersOf(other)
	common := 0
	for common < min(len(own), len(others)) && own[common] == others[common] && !isChronological(own[common:]) {
		common++
	}
	return parseName(name, own[:common]).pattern
}

// directoryPattern makes wildcards only of dates: directories with other numbers in their names hold other logs.
func directoryPattern(path string) string {
	elements := strings.Split(path, "/")
	for i, element := range elements {
		parsed := parseName(element, nil)
		if parsed.pattern == anyCounter && (len(element) == 2 || isYear(element)) || isChronological(parsed.serial) {
			elements[i] = parsed.pattern
		}
	}
	return filepath.Join(elements...)
}
