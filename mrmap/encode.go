package mrmap

import (
	"bytes"
	"fmt"
	"io"
	"strconv"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// byteSet tells at one look-up whether a byte needs care.
type byteSet [256]bool

func (s *byteSet) holdsAny(text []byte) bool {
	for _, c := range text {
		if s[c] {
			return true
		}
	}
	return false
}

func (p *plan) writeCSV(out io.Writer) error {
	e := &csvEncoder{separator: p.csvSeparator()}
	for _, c := range []byte{e.separator, '"', '\r', picturePrefix[0]} {
		e.special[c] = true
	}
	var header []byte
	if line := p.header(); line != nil {
		var t record.Table
		t.Index(line, p.shape.Format.Separator, '\n')
		header = append(e.appendRecord(nil, &t, 0), '\n')
	}
	p.add(nil, func() stage {
		return rowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) { return e.appendRecord(out, t, row), nil })
	})
	return p.writeLines(header, out)
}

type csvEncoder struct {
	separator byte
	special   byteSet
}

func (e *csvEncoder) appendRecord(out []byte, t *record.Table, row int) []byte {
	line, width := t.Line(row), t.Width(row)
	if len(line) == width-1 { // readers take a record of empty values for a blank row
		out = append(out, `""`...)
	}
	for column := range width {
		if field := t.Field(row, column); e.special.holdsAny(field) {
			out = e.appendSpecial(out, field)
		} else {
			out = append(out, field...)
		}
		out = append(out, e.separator)
	}
	return out[:len(out)-1]
}

func (e *csvEncoder) appendSpecial(out, field []byte) []byte {
	start, needsQuotes := len(out), false
	out = append(out, '"')
	for len(field) > 0 {
		c, size := nextByte(field)
		if out, field = append(out, c), field[size:]; c == '"' {
			out = append(out, c)
		}
		needsQuotes = needsQuotes || c == e.separator || c == '"' || c == '\n' || c == '\r'
	}
	if needsQuotes {
		return append(out, '"')
	}
	return append(out[:start], out[start+1:]...)
}

func (p *plan) writeJSON(out io.Writer) error {
	names := p.shape.Names()
	keys, taken := make([][]byte, len(names)), map[string]bool{}
	for column, name := range names {
		if taken[name] {
			return hint.Errorf("choose the fields with -f", "two fields are named %q, and readers of JSON would keep only one", name)
		}
		keys[column], taken[name] = append(appendJSONString(nil, []byte(name)), ':'), true
	}
	p.add(nil, func() stage {
		return rowStage(len(keys), func(out []byte, t *record.Table, row int) ([]byte, error) {
			return appendObject(out, t, row, keys)
		})
	})
	return p.writeLines(nil, out)
}

// appendObject calls the fields by their numbers if there are no keys.
func appendObject(out []byte, t *record.Table, row int, keys [][]byte) ([]byte, error) {
	width := t.Width(row)
	if len(keys) > 0 && width > len(keys) {
		return nil, tooWide(width, len(keys), "choose the fields with -f")
	}
	out = append(out, '{')
	for column := range width {
		if len(keys) > 0 {
			out = append(out, keys[column]...)
		} else {
			out = append(strconv.AppendInt(append(out, '"'), int64(column+1), 10), `":`...)
		}
		if field := t.Field(row, column); isSafeNumber(field) {
			out = append(out, field...)
		} else {
			out = appendJSONString(out, field)
		}
		out = append(out, ',')
	}
	out[len(out)-1] = '}'
	return out, nil
}

// isSafeNumber reports whether a field is a plain number that readers who use floats will not change.
// Codes such as 007 or 1e5, and ids of more than 15 digits, stay strings.
func isSafeNumber(field []byte) bool {
	whole, rest := decimal.CutDigits(bytes.TrimPrefix(field, []byte("-")))
	var fraction []byte
	if len(rest) > 1 && rest[0] == '.' {
		fraction, rest = decimal.CutDigits(rest[1:])
	}
	if len(rest) > 0 || len(whole) == 0 || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if whole[0] == '0' {
		whole, fraction = nil, bytes.TrimLeft(fraction, "0")
	}
	return len(whole)+len(fraction) <= 15 && len(field) < 300
}

// The characters that JSON escapes with a letter, and those letters.
const escapedBytes, escapeLetters = "\"\\\b\f\n\r\t", `"\bfnrt`

func appendJSONString(out, field []byte) []byte {
	out = append(out, '"')
	for len(field) > 0 {
		plain := 0
		for plain < len(field) && field[plain] >= ' ' && field[plain] != '"' && field[plain] != '\\' && field[plain] != picturePrefix[0] {
			plain++
		}
		if out = append(out, field[:plain]...); plain == len(field) {
			break
		}
		c, size := nextByte(field[plain:])
		field = field[plain+size:]
		if i := bytes.IndexByte([]byte(escapedBytes), c); i >= 0 {
			out = append(out, '\\', escapeLetters[i])
		} else if c < ' ' {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}
