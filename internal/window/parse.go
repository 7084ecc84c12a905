package window

import (
	"bytes"
	"errors"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

// The ways in which text fails to be a time. They read on from the quoted text.
var (
	ErrSyntax = errors.New("is not an ISO 8601 time, or epoch seconds or milliseconds")
	errDate   = errors.New("names a day that does not exist")
	errRange  = errors.New("is not within the years 1 to 9999")
)

// The range of times, and the least number that counts milliseconds: as seconds it would be past the year 5000.
const (
	earliest    = -62135596800000
	latest      = 253402300799999
	leastMillis = 1e11
)

// Parser reads times. Each thread needs its own.
type Parser struct {
	zone
	format *strptime // nil for ISO 8601 and epoch times

	// Neighbouring records mostly share their date, and often their whole time.
	date, midnight int64
	text           []byte
	time           int64
}

// NewParser returns a parser for a strptime format, or for the usual forms if that is empty. Times with
// no zone are read in location, and those with no year are taken to be recent as of now.
func NewParser(format string, location *time.Location, now time.Time) *Parser {
	p := &Parser{zone: zone{location: location}, date: -1, text: memory.Scratch()}
	if format != "" {
		p.format = newStrptime(format, location, now)
	}
	return p
}

// Parse returns the time that text stands for, rounded down to a millisecond.
func (p *Parser) Parse(text []byte) (int64, error) {
	if len(text) == 0 {
		return 0, decimal.ErrEmpty
	}
	if bytes.Equal(text, p.text) {
		return p.time, nil
	}
	t, err := p.parse(text)
	if err != nil {
		return 0, err
	}
	if t < earliest || t > latest {
		return 0, errRange
	}
	p.text, p.time = append(p.text[:0], text...), t
	return t, nil
}

func (p *Parser) parse(text []byte) (int64, error) {
	if p.format != nil {
		return p.format.parse(text)
	}
	if text[0] == ' ' || text[len(text)-1] == ' ' {
		text = bytes.Trim(text, " ")
	}
	if len(text) >= 10 && (text[4] == '-' && text[7] == '-' || text[8] == 'T') {
		return p.parseISO(text)
	}
	return parseEpoch(text)
}

func parseEpoch(text []byte) (int64, error) {
	if n, scale, ok := decimal.ParseSmall(text); ok && scale == 0 {
		if max(n, -n) < leastMillis {
			n *= 1000
		}
		return n, nil
	}
	n, err := decimal.Parse(text)
	if err != nil {
		return 0, ErrSyntax
	}
	if n.Compare(decimal.New(leastMillis, 0)) < 0 && n.Compare(decimal.New(-leastMillis, 0)) > 0 {
		n = n.Mul(decimal.New(1000, 0))
	}
	if t, ok := n.Floor(); ok {
		return t, nil
	}
	return 0, errRange
}

// LooksLikeDate reports whether text, which would pass for an epoch time, is more likely a date with
// no punctuation, and returns its format.
func LooksLikeDate(text []byte) (format string, ok bool) {
	const layout = "20060102150405"
	format, ok = map[int]string{8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}[len(text)]
	if !ok {
		return "", false
	}
	date, err := time.Parse(layout[:len(text)], string(text))
	return format, err == nil && date.Year() >= 1970 && date.Year() < 2100
}
