package mrmap

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// decimalCommaStage rewrites the listed fields from 1.234,5 to 1234.5.
func decimalCommaStage(list record.List) record.Stage {
	return record.RowStage(list.Need(), func(out []byte, t *record.Table, row int) ([]byte, error) {
		origin := t.Block.Origin
		for column := range t.Width(row) {
			if column > 0 {
				out = append(out, origin.Format.Separator)
			}
			field, ok := t.Field(row, column), true
			if slices.ContainsFunc(list, func(r record.Range) bool { return column >= r.First && (column < r.End || r.End == record.Open) }) {
				out, ok = appendWithPoint(out, field)
			} else {
				out = append(out, field...)
			}
			if !ok {
				return nil, hint.Errorf("a point or space may only stand between groups of three digits; a header needs -H",
					"%s: %s is not a number with a decimal comma", origin.FieldName(column), record.Excerpt(field))
			}
		}
		return out, nil
	})
}

// groupMarks stand between thousands: a point, an apostrophe, or a space that may be a no-break or thin one.
const groupMarks = ".'\u2019 \u00a0\u202f\u2009"

// appendWithPoint appends a number with a decimal comma as one with a point. An empty value stays empty.
func appendWithPoint(out, field []byte) (_ []byte, ok bool) {
	if field = bytes.Trim(field, " "); len(field) == 0 {
		return out, true
	}
	start := len(out)
	_, unsigned := decimal.CutSign(field)
	leading, rest := decimal.CutDigits(unsigned)
	out = append(out, field[:len(field)-len(rest)]...)
	for len(rest) > 0 {
		mark, size := utf8.DecodeRune(rest)
		if !strings.ContainsRune(groupMarks, mark) {
			break
		}
		var group []byte
		if group, rest = decimal.CutDigits(rest[size:]); len(group) != 3 || len(leading) == 0 || len(leading) > 3 || leading[0] == '0' {
			return out, false
		}
		out = append(out, group...)
	}
	if len(rest) > 0 && rest[0] == ',' {
		out, rest = append(out, '.'), rest[1:]
	}
	out = append(out, rest...)
	_, err := decimal.Split(out[start:])
	return out, err == nil
}
