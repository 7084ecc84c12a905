package window

import (
	"time"

	"mrtools/internal/decimal"
)

// epochFormat alone, as a format, reads any number as an epoch time.
const epochFormat = "%s"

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
		return Time{Seconds: whole, Nanos: nanos}, nil
	case whole < epochUnits[1].limit:
		return Time{Seconds: whole / 1e3, Nanos: int32(whole % 1e3 * 1e6)}, nil
	case whole < epochUnits[2].limit:
		return Time{Seconds: whole / 1e6, Nanos: int32(whole % 1e6 * 1e3)}, nil
	}
	return Time{Seconds: whole / 1e9, Nanos: int32(whole % 1e9)}, nil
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
			return Time{Seconds: seconds, Nanos: int32(nanos)}, nil
		}
	}
	return Time{}, errRange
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
