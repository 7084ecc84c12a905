package format

import (
	"bytes"
	"io"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Encoder turns lines of fields into a format.
type Encoder struct {
	// Header is what stands for the header line under -H, with its LF; nil if nothing does.
	Header []byte
	// NewStage returns the part of the work that threads share. It is nil if there is none.
	NewStage func() record.Stage

	// layOut is the part that needs to see all lines, in a format that is written Whole. It writes the output,
	// header included, from what write gives it, which has been through the stage.
	layOut func(o Output, out io.Writer, write func(io.Writer) error) error
}

// NewEncoder returns the encoder of lines with the given columns.
func (o Options) NewEncoder(columns *record.Origin) (*Encoder, error) {
	switch {
	case o.To != "":
		return find(o.To).newEncoder(o, columns)
	case o.Encodes():
		return newSeparatedEncoder(o.Separator[0], columns), nil
	case columns.IsNamed():
		return &Encoder{Header: append(slices.Clip(columns.Heading()), columns.Format.Terminator)}, nil
	}
	return new(Encoder), nil
}

// namesLine returns the names of the columns as a line, or nil.
func namesLine(columns *record.Origin, separator byte) []byte {
	if !columns.IsNamed() {
		return nil
	}
	return append(record.Made(columns.Columns(), separator).Heading(), '\n')
}

// newSeparatedEncoder changes the TABs between fields to another separator.
func newSeparatedEncoder(separator byte, columns *record.Origin) *Encoder {
	all := schema.List{{End: schema.Open}}
	return &Encoder{Header: namesLine(columns, separator), NewStage: func() record.Stage {
		return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) {
			if bytes.IndexByte(t.Line(row), separator) >= 0 {
				return nil, hint.Errorf("leave out -t, or use --to csv", "a value holds the separator %q: %s", separator, record.Excerpt(t.Line(row)))
			}
			return t.AppendFields(out, row, all, separator), nil
		})
	}}
}
