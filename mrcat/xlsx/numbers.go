package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

// numberFormat is what a cell's display format says of its meaning. A time is stored as a number of days.
type numberFormat struct {
	hasDate, hasClock bool
	isElapsed         bool   // its hours go on past 24
	zone              string // a sheet has none, but Write shows one as text
}

// builtInFormat returns a format like the one that has a fixed number, as far as it shows a time.
// See ECMA-376, part 1, 18.8.30. Those from 27 on are of East Asia and Thailand.
func builtInFormat(id int) string {
	within := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case within(14, 17), within(27, 31), id == 36, within(50, 58), within(71, 74), id == 81:
		return "yyyy-mm-dd"
	case id == 22, id == 77:
		return "yyyy-mm-dd hh:mm"
	case id == 46, id == 79:
		return "[h]:mm:ss"
	case within(18, 21), within(32, 35), within(45, 47), within(75, 80):
		return "hh:mm:ss"
	}
	return ""
}

func parseFormat(code string) (f numberFormat) {
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return f
	}
	hasM := false // a month, or else minutes
	for _, token := range sections[0].Items {
		switch text := strings.ToLower(token.TValue); {
		case token.TType == nfp.TokenTypeElapsedDateTimes:
			f.hasClock, f.isElapsed = true, true
		case token.TType != nfp.TokenTypeDateTimes:
		case strings.ContainsAny(text, "hs/"): // the last is of AM/PM
			f.hasClock = true
		case strings.HasPrefix(text, "m"):
			hasM = true
		default:
			f.hasDate = true
		}
	}
	f.hasDate = f.hasDate || hasM && !f.hasClock
	if quoted := strings.Split(code, `"`); len(quoted) == 3 && quoted[2] == "" && isZone(quoted[1]) {
		f.zone = quoted[1]
	}
	return f
}

func isZone(text string) bool {
	_, err := time.Parse("Z07:00", text)
	return err == nil
}

func (w *workbook) readFormats() error {
	name := w.linked("styles")
	if name == "" {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := decode(w, name, &styles); err != nil {
		return err
	}
	const firstCustom, longestCode = 164, 1024 // Excel allows 255 characters
	known := map[int]numberFormat{}
	for id := range firstCustom {
		known[id] = parseFormat(builtInFormat(id))
	}
	for _, f := range styles.Custom {
		known[f.ID] = parseFormat(f.Code[:min(len(f.Code), longestCode)])
	}
	for _, style := range styles.Cells {
		w.formats = append(w.formats, known[style.ID])
	}
	return nil
}

func (w *workbook) formatOf(style int) numberFormat {
	if style < 0 || style >= len(w.formats) {
		return numberFormat{}
	}
	return w.formats[style]
}

const (
	isoLayout = "2006-01-02T15:04:05.999"

	dayInMilliseconds = 24 * 60 * 60 * 1000
	daysBefore1970    = 25569   // since 30 December 1899
	daysBefore1904    = 1462    // likewise
	daysBefore10000   = 2958466 // likewise
	daysSinceYear1    = 693593  // up to it
	firstOfMarch1900  = 61      // Excel takes 1900 for a leap year, so the days before this one are off by one
)

// append writes a stored number in full: a time in ISO 8601, and any other with the fewest digits that keep its value.
func (f numberFormat) append(out, stored []byte, from1904 bool) ([]byte, error) {
	number, err := strconv.ParseFloat(memory.String(stored), 64)
	digits, rest := decimal.CutDigits(bytes.TrimPrefix(stored, []byte{'-'}))
	isWhole := len(digits) > 0 && len(rest) == 0 // it may have more digits than a float
	switch {
	case err != nil:
		return out, damaged(fmt.Errorf("%q is not a number", stored))
	case (f.hasDate || f.hasClock) && number > -daysSinceYear1 && number < daysBefore10000:
		return f.appendTime(out, int64(math.Round(number*dayInMilliseconds)), from1904), nil
	case isWhole:
		return append(out, stored...), nil
	}
	return strconv.AppendFloat(out, number, 'f', -1, 64), nil
}

func (f numberFormat) appendTime(out []byte, milliseconds int64, from1904 bool) []byte {
	isWithinDay := milliseconds >= 0 && milliseconds < dayInMilliseconds
	switch {
	case f.isElapsed || !f.hasDate && isWithinDay:
		if milliseconds < 0 {
			out, milliseconds = append(out, '-'), -milliseconds
		}
		out = fmt.Appendf(out, "%02d", milliseconds/time.Hour.Milliseconds())
		return time.UnixMilli(milliseconds).UTC().AppendFormat(out, ":04:05.999")
	case from1904:
		milliseconds += daysBefore1904 * dayInMilliseconds
	case milliseconds >= dayInMilliseconds && milliseconds < (firstOfMarch1900-1)*dayInMilliseconds:
		milliseconds += dayInMilliseconds
	}
	moment := time.UnixMilli(milliseconds - daysBefore1970*dayInMilliseconds).UTC()
	if !f.hasClock && milliseconds%dayInMilliseconds == 0 {
		return moment.AppendFormat(out, time.DateOnly)
	}
	return append(moment.AppendFormat(out, isoLayout), f.zone...)
}
