package format

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// jsonEncoder calls the fields by their numbers if there are no keys.
type jsonEncoder struct {
	columns *record.Origin
	keys    [][]byte // each in quotes, with its colon
}

func newJSONEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	if whole := slices.Index(columns.Types(), schema.Record); whole >= 0 {
		return &Encoder{NewStage: func() record.Stage {
			return inUTF8(record.RowStage(whole+1, func(out []byte, t *record.Table, row int) ([]byte, error) {
				return swapBlanks(append(out, t.Field(row, whole)...), len(out), hiddenBlanks, jsonBlanks), nil
			}))
		}}, nil
	}
	if !utf8.Valid(columns.Heading()) {
		return nil, hint.Errorf(record.EncodingRemedy, "JSON cannot hold the names %s", record.Excerpt(columns.Heading()))
	}
	e, taken := &jsonEncoder{columns: columns}, map[string]bool{}
	for _, name := range columns.Names() {
		if taken[name] {
			return nil, hint.Errorf("choose the fields with mrmap -f", "two fields are named %q, and readers of JSON would keep only one", name)
		}
		e.keys, taken[name] = append(e.keys, append(appendJSONString(nil, []byte(name)), ':')), true
	}
	return &Encoder{NewStage: func() record.Stage { return inUTF8(record.RowStage(len(e.keys), e.appendObject)) }}, nil
}

// inUTF8 stops at a line that no reader of JSON would take. The record is good, so --skip-bad does not drop it.
func inUTF8(stage record.Stage) record.Stage {
	return func(in, out *record.Block) error {
		err := stage(in, out)
		if utf8.Valid(out.Data) {
			return err
		}
		row, size := 0, 0
		for line := range bytes.Lines(out.Data) {
			if !utf8.Valid(line) {
				err = in.At(int(out.ParentRows[row]), hint.Errorf(record.EncodingRemedy, "JSON cannot hold %s", record.Excerpt(line[:len(line)-1])))
				break
			}
			row, size = row+1, size+len(line)
		}
		out.Data, out.ParentRows = out.Data[:size], out.ParentRows[:row]
		return err
	}
}

func (e *jsonEncoder) appendObject(out []byte, t *record.Table, row int) ([]byte, error) {
	width := t.Width(row)
	if len(e.keys) > 0 && width > len(e.keys) {
		if !t.EmptyFrom(row, len(e.keys)) {
			return nil, t.Block.Origin.TooWide(t.Line(row), width)
		}
		width = len(e.keys)
	}
	out = append(out, '{')
	for column := range width {
		if len(e.keys) > 0 {
			out = append(out, e.keys[column]...)
		} else {
			out = append(strconv.AppendInt(append(out, '"'), int64(column+1), 10), `":`...)
		}
		out = append(appendJSONValue(out, t.Field(row, column), e.columns.Column(column).Type), ',')
	}
	out[len(out)-1] = '}'
	return out, nil
}

func appendJSONValue(out, field []byte, kind schema.Type) []byte {
	switch {
	case len(field) == 0 && (kind == schema.JSON || kind == schema.Literal || kind == schema.Number):
		return append(out, "null"...)
	case kind == schema.JSON, kind == schema.Number:
		return append(out, field...)
	case kind == schema.Text, kind == schema.Time:
	case isSafeNumber(field), kind == schema.Literal && field[0] != '"' && jx.Valid(field):
		return append(out, field...)
	}
	return appendJSONString(out, field)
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
		for plain < len(field) && field[plain] >= ' ' && field[plain] != '"' && field[plain] != '\\' && field[plain] != record.PicturePrefix[0] {
			plain++
		}
		out = append(out, field[:plain]...)
		if plain == len(field) {
			break
		}
		c, size := record.NextByte(field[plain:])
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
