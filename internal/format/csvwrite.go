package format

import (
	"bytes"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

func newCSVEncoder(o Options, columns *record.Origin) (*Encoder, error) {
	encoder := &Encoder{NewStage: func() record.Stage { return (&csvEncoder{separator: csvSeparator(o.Separator)}).encode }}
	if line := namesLine(columns, columns.Format.Separator); line != nil {
		var out record.Block
		if err := encoder.NewStage()(blockOf(record.MadeUnnamed(columns.Format.Separator), line), &out); err != nil {
			return nil, err
		}
		encoder.Header = out.Data
	}
	return encoder, nil
}

// csvEncoder changes the separators of a whole block at once, and then copies it but for the fields that need care.
type csvEncoder struct {
	separator byte
	table     record.Table
	rows      []uint32
	text      []byte // the block with the new separators

	escaped record.Bitmap // quotes, and what may start a picture or a mark
	special record.Bitmap // those, and all else that needs quotes around it
	marks   record.Bitmap
}

func (e *csvEncoder) encode(in, out *record.Block) (err error) {
	t := &e.table
	t.ScanAll(in, 0)
	e.rows, err = t.AppendAccepted(e.rows[:0])
	e.escaped.Mark(t.Data, '"', '"')
	e.escaped.Add(t.Data, record.PicturePrefix[0], &e.marks)
	if bytes.IndexByte(t.Data, record.QuotedEmpty[0]) >= 0 {
		e.escaped.Add(t.Data, record.QuotedEmpty[0], &e.marks)
	}
	e.special = append(e.special[:0], e.escaped...)
	e.special.Add(t.Data, '\r', &e.marks)
	e.text = append(slices.Grow(e.text[:0], len(t.Data)+memory.Padding), t.Data...)
	if between := in.Origin.Format.Separator; between != e.separator {
		e.special.Add(t.Data, e.separator, &e.marks)
		record.Replace(e.text, between, e.separator)
	}
	out.ParentRows = append(out.ParentRows, e.rows...)
	isEmpty := func(row uint32) bool { return len(t.Line(int(row))) == t.Width(int(row))-1 }
	for rows := e.rows; len(rows) > 0; {
		if isEmpty(rows[0]) { // readers would take it for a blank row
			out.Data = append(out.Data, `""`...)
		}
		n := 1
		for n < len(rows) && rows[n] == rows[n-1]+1 && !isEmpty(rows[n]) {
			n++
		}
		out.Data, rows = e.appendFields(out.Data, t.Starts[t.Rows[rows[0]]:t.Rows[rows[n-1]+1]+1]), rows[n:]
	}
	return err
}

// appendFields appends neighbouring fields, each with what follows it. starts has their offsets, and that of the end.
func (e *csvEncoder) appendFields(out []byte, starts []uint32) []byte {
	from, end := int(starts[0]), int(starts[len(starts)-1])
	for at := e.special.Next(from, end); at < end; at = e.special.Next(from, end) {
		for int(starts[1]) <= at {
			starts = starts[1:]
		}
		start, stop := int(starts[0]), int(starts[1])-1
		out = append(e.appendText(out, from, start), '"')
		switch {
		case string(e.text[start:stop]) == record.QuotedEmpty:
			out = append(out, '"')
		case e.escaped.Next(at, stop) == stop:
			out = append(e.appendText(out, start, stop), '"')
		default:
			out = e.appendEscaped(out, start, stop)
		}
		from = stop
	}
	return append(out, e.text[from:end]...)
}

// appendText copies a short text without a call.
func (e *csvEncoder) appendText(out []byte, from, to int) []byte {
	if to-from > 64 || cap(out)-len(out) < 64 {
		return append(out, e.text[from:to]...)
	}
	memory.Move32(out, len(out), e.text, from)
	memory.Move32(out, len(out)+32, e.text, from+32)
	return out[:len(out)+to-from]
}

// appendEscaped goes on after an opening quote, which it takes back if there is no need for it.
func (e *csvEncoder) appendEscaped(out []byte, from, stop int) []byte {
	opening, needsQuotes := len(out)-1, false
	for at := e.special.Next(from, stop); at < stop; at = e.special.Next(from, stop) {
		c, size := record.NextByte(e.text[at:stop])
		out = append(e.appendText(out, from, at), c)
		if c == '"' {
			out = append(out, c)
		}
		from, needsQuotes = at+size, needsQuotes || c == e.separator || c == '"' || c == '\n' || c == '\r'
	}
	out = e.appendText(out, from, stop)
	if needsQuotes {
		return append(out, '"')
	}
	return slices.Delete(out, opening, opening+1)
}
