package format

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// jsonEncoder calls the fields by their numbers if there are no keys.
type jsonEncoder struct {
	columns   []schema.Column
	whole     int      // the column that is a Record, or -1
	keys      [][]byte // each in quotes, with its colon; nil for a column that is a Spelling
	spellings [][]int  // by column
	nulls     record.Nulls
}

func newJSONEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	e, err := newJSONColumns(columns)
	return &Encoder{NewStage: func() record.Stage {
		appendObject, need := e.newAppender()
		return inUTF8(record.RowStage(need, appendObject))
	}}, err
}

// newAppender returns one thread's way to write a row, and how many fields that must have.
func (e *jsonEncoder) newAppender() (appendObject func([]byte, *record.Table, int) ([]byte, error), need int) {
	if e.whole < 0 {
		return e.appendObject, len(e.keys)
	}
	patcher := e.newPatcher()
	return patcher.appendRecord, patcher.need()
}

func newJSONColumns(columns *record.Origin) (*jsonEncoder, error) {
	e := &jsonEncoder{columns: columns.Columns(), whole: slices.Index(columns.Types(), schema.Record), nulls: columns.Nulls}
	if e.whole >= 0 {
		return e, nil
	}
	if !utf8.Valid(columns.Heading()) {
		return nil, hint.Errorf(record.EncodingRemedy, "JSON cannot hold the names %s", record.Excerpt(columns.Heading()))
	}
	places := map[string]int{}
	e.keys, e.spellings = make([][]byte, len(columns.Names())), make([][]int, len(e.columns))
	for i, name := range columns.Names() {
		switch place, taken := places[name]; {
		case e.columns[i].Role == schema.Spelling:
			e.spellings[place] = append(e.spellings[place], i)
		case taken:
			return nil, hint.Errorf("choose the fields with mrmap -f", "two fields are named %q, and readers of JSON would keep only one", name)
		default:
			e.keys[i], places[name] = append(appendJSONString(nil, []byte(name)), ':'), i
		}
	}
	return e, nil
}

// FindNonUTF8 returns the number and the offset of the first line that is not UTF-8, with its fault.
func FindNonUTF8(lines []byte) (row, offset int, fault error) {
	if utf8.Valid(lines) {
		return 0, 0, nil
	}
	for line := range bytes.Lines(lines) {
		if !utf8.Valid(line) {
			return row, offset, hint.Errorf(record.EncodingRemedy, "JSON cannot hold %s", record.Excerpt(bytes.TrimRight(line, "\r\n")))
		}
		row, offset = row+1, offset+len(line)
	}
	return 0, 0, nil
}

// inUTF8 stops at a line that no reader of JSON would take. The record is good, so --skip-bad does not drop it.
func inUTF8(stage record.Stage) record.Stage {
	return func(in, out *record.Block) error {
		err := stage(in, out)
		row, size, fault := FindNonUTF8(out.Data)
		if fault == nil {
			return err
		}
		err = in.At(int(out.ParentRows[row]), fault)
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
		switch {
		case len(e.keys) == 0:
			out = append(strconv.AppendInt(append(out, '"'), int64(column+1), 10), `":`...)
		case e.keys[column] == nil:
			continue
		default:
			out = append(out, e.keys[column]...)
		}
		out = append(e.appendValue(out, t, row, column), ',')
	}
	out[len(out)-1] = '}'
	return out, nil
}

func (e *jsonEncoder) appendValue(out []byte, t *record.Table, row, column int) []byte {
	field, kind := t.Field(row, column), schema.Unknown
	if column < len(e.columns) {
		field, kind = e.columns[column].Type.Untag(field)
		if len(field) == 0 && (e.columns[column].Stored != "" || kind == schema.Time) { // it is null, unless a Spelling says otherwise
			kind = schema.JSON
		}
	}
	if column < len(e.spellings) {
		for _, twin := range e.spellings[column] {
			if spelled := t.Field(row, twin); kind != schema.JSON && len(spelled) > 0 || len(field) == 0 {
				field, kind = spelled, schema.JSON
			}
		}
	}
	switch {
	case e.nulls.Texts != nil && e.isNull(field, kind):
		return append(out, "null"...)
	case kind.IsString(field):
		return appendJSONString(out, field)
	case len(field) == 0:
		return append(out, "null"...)
	case strings.IndexByte(`{["`, field[0]) >= 0 && record.HasPicture(field):
		return append(out, record.Value(string(field))...)
	}
	return append(out, field...)
}

// isNull reports whether a field is a text of --null.
func (e *jsonEncoder) isNull(field []byte, kind schema.Type) bool {
	if kind == schema.JSON && bytes.HasPrefix(field, []byte{'"'}) {
		field, _ = jx.DecodeBytes(field).StrBytes()
	}
	return e.nulls.Has(field)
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
