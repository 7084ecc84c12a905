package format

import (
	"bytes"
	"io"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// Encoder turns lines of fields into a format.
type Encoder struct {
	// Header is what stands for the header line under -H, with its LF; nil if nothing does.
	Header []byte
	// NewStage returns the part of the work that threads share. It is nil if there is none.
	NewStage func() record.Stage

	// layOut is the part that needs to see all lines, or nil.
	layOut func(Output, io.Writer, func(io.Writer) error) error
}

// Output is how a job writes.
type Output struct {
	Options
	Format  record.Format // of the lines that the tool makes
	Header  bool          // -H
	Live    bool          // the lines may pause, and those so far must then be shown
	Threads int
	TempDir string
}

// Encodes reports whether the lines are written otherwise than as they are.
func (o Options) Encodes() bool {
	return o.To != "" || o.From != CSV && o.Separator != "" && o.Separator != "\t"
}

// EncodesEachRecord reports whether the output for a record is the same whatever the others are.
func (o Options) EncodesEachRecord() bool { return o.To == "" || !find(o.To).aligned }

// NewEncoder returns the encoder of lines with the given columns.
func (o Options) NewEncoder(columns *record.Origin) (*Encoder, error) {
	switch {
	case o.To != "":
		return find(o.To).newEncoder(o, columns)
	case o.Encodes():
		return newSeparatedEncoder(o.Separator[0], columns), nil
	}
	return &Encoder{Header: headerLine(columns)}, nil
}

// Finish passes to out what write writes: the output of the stage, with no header.
func (e *Encoder) Finish(o Output, out io.Writer, write func(io.Writer) error) error {
	if e.layOut != nil {
		return e.layOut(o, out, write)
	}
	if o.Header && e.Header != nil {
		if _, err := out.Write(e.Header); err != nil {
			return err
		}
	}
	return write(out)
}

func headerLine(columns *record.Origin) []byte {
	if columns.Header == nil {
		return nil
	}
	return append(slices.Clip(columns.Header), '\n')
}

// newSeparatedEncoder changes the TABs between fields to another separator.
func newSeparatedEncoder(separator byte, columns *record.Origin) *Encoder {
	return &Encoder{Header: headerLine(record.Made(columns.Names(), separator)), NewStage: func() record.Stage {
		return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) {
			if bytes.IndexByte(t.Line(row), separator) >= 0 {
				return nil, hint.Errorf("leave out -t, or use --to csv", "a value holds the separator %q: %s", separator, record.Excerpt(t.Line(row)))
			}
			return record.List{{End: record.Open}}.Append(out, t, row, separator), nil
		})
	}}
}
