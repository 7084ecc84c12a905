package format

import (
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

func newCSVEncoder(o Options, columns *record.Origin) (*Encoder, error) {
	e := &csvEncoder{separator: csvSeparator(o.Separator)}
	for _, c := range []byte{e.separator, '"', '\r', record.PicturePrefix[0]} {
		e.special[c] = true
	}
	encoder := &Encoder{NewStage: func() record.Stage {
		return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) { return e.appendRecord(out, t, row), nil })
	}}
	if line := headerLine(columns); line != nil {
		var t record.Table
		t.Index(line, columns.Format.Separator, '\n')
		encoder.Header = append(e.appendRecord(nil, &t, 0), '\n')
	}
	return encoder, nil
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
		c, size := record.NextByte(field)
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
