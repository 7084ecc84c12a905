package mrmap

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-faster/jx"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// addExplosions adds a stage for each field of --explode, unless the reader of JSON has done the work.
func (p *plan) addExplosions() error {
	if p.explodesJSON() {
		return nil
	}
	for _, name := range p.Explode {
		list, err := p.lookUp(name)
		if err != nil {
			return err
		}
		column, err := list.Single(name)
		if err != nil {
			return err
		}
		p.add(nil, func() record.Stage { return (&exploder{column: column, separator: []byte(p.ListSeparator)}).run })
	}
	return nil
}

func (c Config) explodesJSON() bool {
	return (c.Input.Reads().Nests || c.ParseJSON != nil) && c.ListSeparator == ""
}

// exploder repeats each record for each element of a list in one of its fields. Its output can be thousands of
// times its input, so it stops and goes on.
type exploder struct {
	column    int
	separator []byte // between the elements; empty if the list is a JSON array

	table    record.Table
	rows     []uint32
	next     int // in rows
	fault    error
	elements []byte // what is left of those of the row before that, each followed by an LF
	buffer   []byte
	decoder  jx.Decoder
}

func (e *exploder) run(in, out *record.Block) error {
	more := func() bool { return e.next < len(e.rows) || len(e.elements) > 0 }
	if !more() {
		e.table.Scan(in, e.column+1)
		e.rows, e.fault = e.table.AppendAccepted(e.rows[:0])
		e.next = 0
	}
	for more() {
		if len(out.Data) > outputAtOnce {
			return errMore
		}
		if len(e.elements) > 0 {
			e.writeElement(out)
			continue
		}
		row := int(e.rows[e.next])
		e.next++
		if err := e.split(in.Origin.Unmarked(e.table.Field(row, e.column))); err != nil {
			if err := in.Reject(row, err); err != nil {
				return err
			}
		}
	}
	return e.fault
}

func (e *exploder) writeElement(out *record.Block) {
	t, row, data := &e.table, int(e.rows[e.next-1]), out.Data
	var element []byte
	element, e.elements, _ = bytes.Cut(e.elements, []byte{'\n'})
	starts := t.Starts[t.Rows[row]:]
	data = append(append(data, t.Data[starts[0]:starts[e.column]]...), element...)
	out.EndLine(append(data, t.Data[starts[e.column+1]-1:starts[t.Width(row)]-1]...), row)
}

// split finds the elements of a list. An empty field has none.
func (e *exploder) split(field []byte) (err error) {
	e.buffer = e.buffer[:0]
	switch {
	case len(field) == 0:
	case len(e.separator) > 0:
		for element := range bytes.SplitSeq(field, e.separator) {
			e.buffer = append(append(e.buffer, element...), '\n')
		}
	default:
		origin := e.table.Block.Origin
		e.decoder.ResetBytes(field)
		if e.decoder.Arr(e.appendJSON) != nil || !errors.Is(e.decoder.Skip(), io.EOF) {
			return hint.Errorf(format.ListRemedy, "%s: %s is not a JSON array", origin.FieldName(e.column), record.Excerpt(field))
		}
		if separator := origin.Format.Separator; bytes.IndexByte(e.buffer, separator) >= 0 {
			return hint.Errorf("read the file with --from csv", "%s: an element holds the separator %q", origin.FieldName(e.column), separator)
		}
	}
	e.elements = e.buffer
	return nil
}

func (e *exploder) appendJSON(d *jx.Decoder) (err error) {
	var value []byte
	switch d.Next() {
	case jx.String:
		value, err = d.StrBytes()
	case jx.Null:
		err = d.Null()
	default:
		value, err = d.Raw()
	}
	e.buffer = append(record.AppendText(e.buffer, value), '\n')
	return err
}
