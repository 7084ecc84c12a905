package format

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Embedded reads lines in some of whose fields JSON is held as text. It writes each record as an object, with that
// JSON in its field's place, and reads the object as any other. So paths, types and arrays work as in a file of JSON.
type Embedded struct {
	// Parsed describes the lines that its stage makes. Their fields are chosen before NewStage.
	Parsed *record.Origin

	lines   *record.Origin
	holders []int // the columns with JSON in them
	encoder *jsonEncoder
	reader  jsonSource
}

// NewEmbedded takes lines of which nothing has been chosen, and that keep their types if they can. Of the options, To
// and Explode count.
func NewEmbedded(o Options, lines *record.Origin, fields []string) (*Embedded, error) {
	e := &Embedded{lines: lines}
	lines.ChooseAll(true)
	for _, field := range fields {
		column, err := lines.ParseColumn(schema.Escape(field))
		if err != nil {
			return nil, err
		}
		e.holders = append(e.holders, column)
	}
	columns := slices.Clone(lines.Columns())
	for _, holder := range e.holders {
		columns = append(columns, make([]schema.Column, max(0, holder+1-len(columns)))...)
		columns[holder].Type, columns[holder].Role = schema.JSON, schema.Patch
	}
	described := record.Made(columns, '\t')
	if !lines.IsNamed() {
		described.DeclareUnnamed(0, described.Types()...)
	}
	var err error
	if e.encoder, err = newJSONColumns(described); err != nil {
		return nil, err
	}
	e.reader = explode(&jsonReader{keepsTypes: o.Writes().Nests}, o.Explode)
	e.Parsed = &record.Origin{Name: lines.Name, Format: record.TSV, Dialect: record.Dialect{Raw: true, Nulls: lines.Nulls}}
	e.Parsed.Use, e.Parsed.Changed = new(schema.Use), lines.Changed
	if first := lines.FirstLine(); first != nil {
		e.Parsed.First = convertWith(e.newWriter(), &record.Origin{Format: lines.Format}, first)
		e.Parsed.DeclareUnnamed(1)
	}
	return e, e.reader.Settle(e.Parsed)
}

// NewStage returns one thread's stage.
func (e *Embedded) NewStage() record.Stage { return record.Chain(e.newWriter(), e.reader.NewStage()) }

// Check refuses, at the end of the input, a field that no record had.
func (e *Embedded) Check() error {
	if unseen, anyRead := e.reader.Unseen(); anyRead && len(unseen) > 0 {
		return UnseenError(unseen[0], e.reader.FirstKeys())
	}
	return nil
}

// newWriter returns the stage that makes an object of each record.
func (e *Embedded) newWriter() record.Stage {
	var opened record.Table
	var line []byte
	appendObject, need := e.encoder.newAppender()
	return record.RowStage(max(need, slices.Max(e.holders)+1), func(out []byte, t *record.Table, row int) (_ []byte, err error) {
		line = line[:0]
		for column := range t.Width(row) {
			field := t.Field(row, column)
			if !slices.Contains(e.holders, column) {
				line = record.AppendText(line, field)
			} else if line, err = appendCompact(line, field); err != nil {
				return nil, hint.Errorf(record.SkipBadRemedy, "%s: %s is no JSON: %w", e.lines.FieldName(column), record.Excerpt(field), err)
			}
			line = append(line, '\t')
		}
		line[len(line)-1] = '\n'
		line = slices.Grow(line, 2*memory.Padding)
		opened.Index(line, '\t', '\n')
		opened.Block = t.Block
		return appendObject(out, &opened, 0)
	})
}

// appendCompact appends the JSON that a field holds, or nothing for a blank one.
func appendCompact(out, field []byte) ([]byte, error) {
	if record.HasPicture(field) {
		field = []byte(record.Value(string(field)))
	}
	if field = bytes.TrimSpace(field); len(field) == 0 {
		return out, nil
	}
	if field = record.EscapePictures(field); jx.Valid(field) && !bytes.ContainsAny(field, "\t\r\n") {
		return append(out, field...), nil
	}
	compact := bytes.NewBuffer(out)
	if err := json.Compact(compact, field); err != nil {
		return nil, err
	}
	return compact.Bytes(), nil
}
