package window

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

// The ways in which text fails to be a time. They read on from the quoted text.
var (
	ErrSyntax = errors.New("is not an ISO 8601 time, an epoch time or a log's usual stamp")
	errDate   = errors.New("names a day that does not exist")
	errRange  = errors.New("is not within the years 1 to 9999")

	// ErrAmbiguous means that an option is missing. The record is good, and must not be skipped.
	ErrAmbiguous   = errors.New("could be")
	errDateOrEpoch = fmt.Errorf("%w a date or an epoch time", ErrAmbiguous)
	errDayOrEpoch  = fmt.Errorf("%w a spreadsheet's day or an epoch time", ErrAmbiguous)
	ErrNoZone      = fmt.Errorf("%w in UTC or in this machine's zone", ErrAmbiguous)
)

// stamps are the forms besides ISO 8601 that can mean only one thing. No text fits two of them.
var stamps = sync.OnceValue(func() (layouts []*layout) {
	for _, format := range []string{
		"%b %d %T",                           // syslog
		"%d/%b/%Y:%T %z", "[%d/%b/%Y:%T %z]", // web servers
		"%a, %d %b %Y %T %Z", // HTTP and mail
		"%c", "%+",           // ctime and date
		"%Y/%m/%d %T", "%Y/%m/%d", "%Y-%m",
	} {
		layouts = append(layouts, newLayout(format))
	}
	return layouts
})

// Parser reads times. Each thread needs its own.
type Parser struct {
	zone
	format *layout // nil for the usual forms
	stamp  *layout // the last of the stamps that fitted

	now, nowSetAt            time.Time
	fileChanged              time.Time // zero unless the times come from a file
	lastYearless             int32     // the date of the last time with no year
	latestSecond, latestYear int64     // of a time with no year
	onlyEpochs               bool
	isUsual                  bool // there is no format
	onlyDays                 bool
	numbersAreEpochs         bool
	suspectsDays             bool

	// Neighbouring records often share their time.
	text []byte
	time Time
	plainReader
}

// NewParser returns a parser for a strptime format, or for the usual forms if that is empty. Times with
// no zone are read in location, and those with no year are taken to be recent as of now.
func NewParser(format string, location *time.Location, now time.Time) *Parser {
	p := &Parser{zone: zone{location: location}, text: memory.Scratch()}
	p.setNow(now)
	switch format {
	case "":
		p.isUsual = true
	case epochFormat:
		p.onlyEpochs, p.numbersAreEpochs = true, true
	case spreadsheetFormat:
		p.onlyDays = true
	default:
		p.format = newLayout(format)
	}
	return p
}

// CountBackFrom tells the parser when its file was last changed, or the zero time if it reads no file.
// A time with no year is then put in the twelve months before that, and not in those before now.
func (p *Parser) CountBackFrom(changed time.Time) {
	if !changed.Equal(p.fileChanged) {
		p.fileChanged, p.text = changed, p.text[:0]
		p.findLatest()
	}
}

// SuspectSpreadsheetDays makes a number such as 46082 ambiguous. It is for a caller to whom the first day of 1970 could
// hardly be of use, and comes before Settle.
func (p *Parser) SuspectSpreadsheetDays() { p.suspectsDays = true }

func (p *Parser) setNow(now time.Time) {
	p.now, p.nowSetAt = now, time.Now().Round(0)
	p.findLatest()
}

func (p *Parser) findLatest() {
	const allowance = 3 * 24 * time.Hour // for a writer in another zone, and for the day by which now may lag
	limit := p.now
	if p.fileChanged.Unix() > daySeconds { // archives and images set the times of their files to 0
		limit = p.fileChanged
	}
	limit = limit.Add(allowance).In(p.location)
	p.latestSecond, p.latestYear = limit.Unix(), int64(limit.Year())
}

// noteYearless moves the present on by the day, since a pipe may stay open for years.
func (p *Parser) noteYearless(date int32) {
	if date == p.lastYearless {
		return
	}
	p.lastYearless = date
	if elapsed := time.Since(p.nowSetAt); elapsed > 24*time.Hour {
		p.setNow(p.now.Add(elapsed))
	}
}

// Settle shows the parser the first time of its input. If that is a number that cannot be a date, then
// later numbers that could be are epoch times too.
func (p *Parser) Settle(first []byte) {
	first = trimBlanks(first)
	if t, err := parseEpoch(first); err == nil && p.ambiguity(first, t) == nil {
		p.numbersAreEpochs = true
	}
}

// Parse returns the time that text stands for, rounded down to a millisecond.
func (p *Parser) Parse(text []byte) (int64, error) {
	t, err := p.ParseTime(text)
	return t.Seconds*1000 + int64(t.Nanos/1e6), err
}

// ParseTime returns the time that text stands for. A blank text is decimal.ErrEmpty.
func (p *Parser) ParseTime(text []byte) (Time, error) {
	if !p.isUsual {
		return p.parseAny(text)
	}
	t, ok := p.readPlainISO(text)
	if !ok {
		return p.parseAny(text)
	} else if t.Form == Zoneless && p.location != time.UTC {
		return p.local(t)
	}
	return t, nil
}

func (p *Parser) parseAny(text []byte) (t Time, err error) {
	if text = trimBlanks(text); len(text) == 0 {
		return Time{}, decimal.ErrEmpty
	}
	if bytes.Equal(text, p.text) {
		return p.time, nil
	}
	switch {
	case p.format != nil:
		t, err = p.parseAs(p.format, text)
	case p.onlyDays:
		t, err = p.parseSpreadsheetDay(text)
	default:
		t, err = p.parseUsual(text)
	}
	if err != nil {
		return Time{}, err
	}
	if t.Seconds < earliest || t.Seconds > latest {
		return Time{}, errRange
	}
	p.text, p.time = append(p.text[:0], text...), t
	return t, nil
}

func trimBlanks(text []byte) []byte {
	if len(text) > 0 && (text[0] == ' ' || text[len(text)-1] == ' ') {
		return bytes.Trim(text, " ")
	}
	return text
}

func (p *Parser) parseUsual(text []byte) (Time, error) {
	if p.stamp != nil {
		if t, err := p.parseAs(p.stamp, text); err == nil {
			return t, nil
		}
	}
	if !p.onlyEpochs && startsLikeISO(text) {
		return p.parseISO(text)
	}
	t, err := parseEpoch(text)
	switch {
	case err == nil && !p.numbersAreEpochs:
		return t, p.ambiguity(text, t)
	case err == nil || !errors.Is(err, ErrSyntax):
		return t, err
	case p.onlyEpochs:
		return Time{}, &mismatch{epochFormat}
	}
	for _, stamp := range stamps() {
		if t, err := p.parseAs(stamp, text); !errors.Is(err, stamp.mismatch) {
			p.stamp = stamp
			return t, err
		}
	}
	return Time{}, ErrSyntax
}

// local turns a reading of the zone's clocks into a time.
func (p *Parser) local(reading Time) (Time, error) {
	switch p.location {
	case time.UTC:
		return reading, nil
	case UnknownZone:
		return Time{}, ErrNoZone
	}
	return Time{Seconds: p.instant(reading.Seconds*1000) / 1000, Nanos: reading.Nanos}, nil
}

// ShortestTime is the least length of a time that is no number.
const ShortestTime = len("2026-3")

// MayBeTime is a quick test that every time in the usual forms passes, unless it is a number. Few other texts do.
func MayBeTime(text []byte) bool {
	const shortestWithClock = len("Mar 1 9:0:0")
	if text = trimBlanks(text); len(text) < ShortestTime {
		return false
	}
	if startsWithYear := text[0]-'0' <= 9 && text[3]-'0' <= 9; startsWithYear {
		isPacked := len(text) > 8 && (text[8] == 'T' || text[8] == ' ')
		return text[4] == '-' || text[4] == '/' || isPacked
	}
	if len(text) < shortestWithClock {
		return false
	}
	colon := bytes.IndexByte(text, ':')
	return colon > 0 && text[colon-1]-'0' <= 9
}

// startsLikeISO reports whether a text begins as 2026-03-01 or 20260301T0 does.
func startsLikeISO(text []byte) bool {
	if len(text) < len(time.DateOnly) {
		return false
	}
	hasDashes := text[4] == '-' && text[7] == '-'
	isCompact := text[4]-'0' <= 9 && (text[8] == 'T' || text[8] == ' ')
	return hasDashes || isCompact
}
