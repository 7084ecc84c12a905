package xlsx

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Under this format a text stays one even when its cell is edited.
const textFormat = "@"

// mostDigits is how many a sheet keeps of a number.
const mostDigits = 15

// rounded keeps excelize from cutting the further digits off.
func rounded(number float64) float64 {
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', mostDigits-1, 64), 64) // it has just been printed
	return number
}

// asNumber takes a plain decimal number that a sheet keeps whole, and gives it a format that shows it as it was written.
// It also takes a float that was printed in full, as 0.30000000000000004 is. Other long numbers are ids or money.
func asNumber(field []byte) (number float64, format string, ok bool) {
	const mostDecimals = 30
	unsigned := field
	if field[0] == '-' {
		unsigned = field[1:]
	}
	whole, rest := decimal.CutDigits(unsigned)
	var fraction []byte
	if len(rest) > 1 && rest[0] == '.' {
		fraction, rest = decimal.CutDigits(rest[1:])
	}
	isCode := len(whole) > 1 && whole[0] == '0'
	if len(rest) > 0 || len(whole) == 0 || isCode || len(whole) > mostDigits || len(fraction) > mostDecimals {
		return 0, "", false
	}
	number, _ = strconv.ParseFloat(memory.String(field), 64) // it has been checked
	if len(whole)+len(fraction) > mostDigits {
		mayBeMoney := len(fraction) <= 4
		if mayBeMoney || strconv.FormatFloat(number, 'f', -1, 64) != trimZeros(memory.String(field)) {
			return 0, "", false
		}
		number = rounded(number)
	}
	const longestFormat = "0.000000000000000000000000000000"
	return number, strings.TrimSuffix(longestFormat[:len("0.")+len(fraction)], "."), true
}

func trimZeros(fraction string) string {
	return strings.TrimSuffix(strings.TrimRight(fraction, "0"), ".")
}

// asTime takes a date or a time in ISO 8601 that a sheet keeps whole. A sheet knows no zones, so the format shows that as text.
func asTime(field []byte) (days float64, format string, ok bool) {
	if len(field) < len(time.DateOnly) || field[4] != '-' || field[7] != '-' {
		return 0, "", false
	}
	text, layout, zone := memory.String(field), time.DateOnly, ""
	format = "yyyy-mm-dd"
	if len(text) >= len(time.DateTime) && (text[10] == 'T' || text[10] == ' ') {
		zone = strings.TrimLeft(text[len(time.DateTime):], ".0123456789")
		layout, format = time.DateOnly+text[10:11]+time.TimeOnly, "yyyy-mm-dd hh:mm:ss"
		text = text[:len(text)-len(zone)]
	}
	moment, err := time.Parse(layout, text)
	days = float64(moment.UnixMilli()+daysBefore1970*dayInMilliseconds) / dayInMilliseconds
	fitsSheet := days >= firstOfMarch1900 && moment.Nanosecond()%int(time.Millisecond) == 0
	if err != nil || !fitsSheet || zone != "" && !isZone(zone) {
		return 0, "", false
	}
	if len(text) > len(time.DateTime) {
		format += ".000"
	}
	if zone != "" {
		format += `"` + zone + `"`
	}
	return rounded(days), format, true
}

// asText turns the pictures of TAB, LF and CR back. The other control characters, which XML cannot hold, get theirs.
func asText(field []byte) (string, error) {
	if !utf8.Valid(field) {
		return "", hint.Errorf(record.EncodingRemedy, "a sheet cannot hold %s", record.Excerpt(field))
	}
	var text strings.Builder
	text.Grow(len(field))
	for len(field) > 0 {
		c, size := record.NextByte(field)
		field = field[size:]
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			text.WriteRune('\u2400' + rune(c))
		} else {
			text.WriteByte(c)
		}
	}
	switch {
	case text.Len() > excelize.TotalCellChars && len(utf16.Encode([]rune(text.String()))) > excelize.TotalCellChars:
		return "", tooLarge(fmt.Sprintf("a cell holds at most %d characters", excelize.TotalCellChars))
	case strings.Contains(text.String(), "\ufffe") || strings.Contains(text.String(), "\uffff"):
		return "", errors.New("a sheet cannot hold U+FFFE or U+FFFF")
	}
	return text.String(), nil
}

func tooLarge(limit string) error { return hint.Errorf("write CSV or Parquet, or less", "%s", limit) }
