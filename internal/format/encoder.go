package format

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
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
	switch shown, hidesSome := columns.Shown(); {
	case hidesSome:
		return o.newHidingEncoder(columns, shown)
	case o.To != "":
		return find(o.To).newEncoder(o, columns)
	case o.Encodes():
		return newSeparatedEncoder(o.Separator[0], columns), nil
	case columns.IsNamed():
		return &Encoder{Header: append(slices.Clip(columns.Heading()), columns.Format.Terminator)}, nil
	}
	return new(Encoder), nil
}

// newHidingEncoder cuts each line after the columns that are shown.
func (o Options) newHidingEncoder(columns *record.Origin, shown []schema.Column) (*Encoder, error) {
	cut := *columns
	cut.Declare(schema.Stored, shown)
	cut.HeaderLine = nil
	encoder, err := o.NewEncoder(&cut)
	if err != nil {
		return nil, err
	}
	newNext := encoder.NewStage
	encoder.NewStage = func() record.Stage {
		hide := record.RowStage(len(shown)+1, func(out []byte, t *record.Table, row int) ([]byte, error) {
			starts := t.Starts[t.Rows[row]:]
			return append(out, t.Data[starts[0]:starts[len(shown)]-1]...), nil
		})
		if newNext == nil {
			return hide
		}
		next, lines := newNext(), new(record.Block)
		return func(in, out *record.Block) error {
			*lines = record.Block{Origin: &cut, Parent: in, Data: lines.Data[:0], ParentRows: lines.ParentRows[:0]}
			fault := hide(in, lines)
			lines.Data = slices.Grow(lines.Data, 2*memory.Padding)
			before := len(out.ParentRows)
			err := next(lines, out)
			for i, row := range out.ParentRows[before:] {
				out.ParentRows[before+i] = lines.ParentRows[row]
			}
			return cmp.Or(err, fault)
		}
	}
	return encoder, nil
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
