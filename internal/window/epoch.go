package window

import (
	"time"

	"mrtools/internal/decimal"
)

// These formats read any number: as an epoch time, and as a count of days in the way of spreadsheets.
const (
	epochFormat       = "%s"
	spreadsheetFormat = "spreadsheet"
)

// A number counts the largest unit that keeps it below that unit's limit. Seconds end in the year 5138,
// which leaves milliseconds from 1973 on; the others end with the year 9999.
var epochUnits = [...]struct {
	limit  int64
	digits int
}{{1e11, 0}, {(latest + 1) * 1e3, 3}, {(latest + 1) * 1e6, 6}, {1<<63 - 1, 9}}

func parseEpoch(text []byte) (Time, error) {
	c := cursor{text: text}
	whole, nanos := c.digits(1, 19), int32(0)
	if c.skip('.') && whole < epochUnits[0].limit {
		nanos = c.fraction()
	}
	if c.bad || c.at < len(text) || whole < 0 {
		return parseOddEpoch(text)
	}
	switch {
	case whole < epochUnits[0].limit:
		return Time{whole, nanos, Epoch}, nil
	case whole < epochUnits[1].limit:
		return Time{whole / 1e3, int32(whole % 1e3 * 1e6), Epoch}, nil
	case whole < epochUnits[2].limit:
		return Time{whole / 1e6, int32(whole % 1e6 * 1e3), Epoch}, nil
	}
	return Time{whole / 1e9, int32(whole % 1e9), Epoch}, nil
}

// parseOddEpoch reads a number with a sign, an exponent, or a fraction of a unit below a second.
func parseOddEpoch(text []byte) (Time, error) {
	n, err := decimal.Parse(text)
	if err != nil {
		return Time{}, ErrSyntax
	}
	for _, unit := range epochUnits {
		if n.Compare(decimal.New(unit.limit, 0)) < 0 && n.Compare(decimal.New(-unit.limit, 0)) > 0 {
			n = n.Mul(decimal.New(1, unit.digits))
			seconds, _ := n.Floor()
			nanos, _ := n.Sub(decimal.New(seconds, 0)).Mul(decimal.New(1e9, 0)).Floor()
			return Time{seconds, int32(nanos), Epoch}, nil
		}
	}
	return Time{}, errRange
}

// parseSpreadsheetDay reads days since 30 December 1899. Their fraction was a float, so it is rounded to a millisecond.
func (p *Parser) parseSpreadsheetDay(text []byte) (Time, error) {
	const daysUpTo1970 = 25569
	days, err := decimal.Parse(text)
	if err != nil {
		return Time{}, &mismatch{spreadsheetFormat}
	}
	millis, ok := days.Sub(decimal.New(daysUpTo1970, 0)).Mul(decimal.New(day, 0)).Round(0, decimal.Nearest).Floor()
	if !ok || millis/1000 < earliest || millis/1000 > latest {
		return Time{}, errRange
	}
	whole := floorTo(millis, 1000)
	return p.local(Time{Seconds: whole / 1000, Nanos: int32(millis-whole) * 1e6})
}

// ambiguity returns an error if a number that reads as the epoch time t could well mean something else.
func (p *Parser) ambiguity(number []byte, t Time) error {
	const dayIn1927, dayIn2119 = 10_000, 80_000
	switch {
	case p.dateFormat(number) != "":
		return errDateOrEpoch
	case p.suspectsDays && t.Seconds >= dayIn1927 && t.Seconds < dayIn2119:
		return errDayOrEpoch
	}
	return nil
}

// packedDates are the formats of dates with no punctuation, by their length.
var packedDates = [...]string{
	4: "%Y", 6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 17: "%Y%m%d%H%M%S%3N",
}

// dateFormat returns the format in which a number reads as a date from 1900 to 2099, or "".
func (p *Parser) dateFormat(number []byte) string {
	if len(number) < 4 || string(number[:2]) != "20" && string(number[:2]) != "19" {
		return ""
	}
	if digits, fraction := decimal.CutDigits(number); len(digits) >= 14 || len(fraction) == 0 || string(fraction) == ".0" {
		number = digits
	}
	if len(number) >= len(packedDates) {
		return ""
	}
	c, parts := cursor{text: number}, [...]int64{0, 1, 1, 0, 0, 0}
	parts[0] = c.digits(4, 4)
	if len(number) == len("2026365") {
		days := c.digits(3, 3)
		c.bad = c.bad || days < 1 || days > 366
	}
	for i, most := range [...]int64{12, 31, 23, 59, 60} {
		if c.at < len(number) {
			parts[i+1] = c.pair(most)
		}
	}
	if c.bad || !dateExists(parts[0], parts[1], parts[2]) {
		return ""
	}
	// Ten digits are also the epoch times of the 2030s, and must pass for those once they are near.
	if t, _ := parseEpoch(number); len(number) == 10 && t.Seconds < p.now.Add(365*24*time.Hour).Unix() {
		return ""
	}
	return packedDates[len(number)]
}
