package input

import (
	"errors"
	"io"

	"mrtools/internal/format"
	"mrtools/internal/record"
)

// First describes the first input that holds a line: the names of its fields, and its width. If none does, the
// result has no name, and no columns unless the format has its own. First waits for that line, and is called before any Claim.
// Fields may have names without -H, and then the output gets no header.
func (r *Reader) First() (*record.Origin, error) {
	for r.first == nil {
		err := r.advance()
		if errors.Is(err, io.EOF) {
			err = r.settle(r.newOrigin(""))
		}
		if err != nil {
			return nil, err
		}
	}
	return r.first, nil
}

func (r *Reader) newOrigin(name string) *record.Origin {
	return &record.Origin{Name: name, Format: r.Format, Raw: r.Raw, Nulls: r.Nulls, Rewriting: r.rewriting(), Use: r.use, Skips: r.Skips}
}

// start is called before the first input is opened.
func (r *Reader) start() (err error) {
	r.use = new(record.Use)
	r.parser, err = r.NewReader()
	r.syntax, _ = r.parser.(format.Syntax)
	return err
}

// namesFields reports whether the names are the format's, and on no line of the input.
func (r *Reader) namesFields() bool { return r.parser != nil && r.syntax == nil }

// settle makes an origin the first.
func (r *Reader) settle(first *record.Origin) error {
	r.first = first
	if r.parser != nil {
		if err := r.parser.Settle(first); err != nil {
			return err
		}
	}
	if r.Needs == ChosenFields {
		return nil
	}
	_, err := first.ChooseAll(r.Needs == WholeRecords)
	if len(first.Kinds) > 0 && first.Kinds[0] < record.JSON { // a name is now found among all, by the usual rules
		first.Maker, first.Raw = nil, true
	}
	return err
}

// adopt gives an input the job's columns.
func (r *Reader) adopt(f *file) error {
	origin := f.origin
	if r.Pieces != nil && origin.Header != nil && !r.namesFields() {
		r.Pieces.TookHeader = true
	}
	switch {
	case origin.Header == nil && origin.First == nil && f.exhausted():
	case r.first == nil:
		return r.settle(origin)
	case r.namesFields():
		origin.Header, origin.Columns, origin.Kinds, origin.First = r.first.Header, r.first.Columns, r.first.Kinds, nil
		origin.Maker = r.first.Maker
	default:
		return f.align(r.first)
	}
	return nil
}

// align has an input whose columns are in another order look like the first.
func (f *file) align(first *record.Origin) (err error) {
	if f.order, err = f.origin.Align(first); f.order == nil {
		return err
	}
	own := *f.origin
	own.Use = new(record.Use)
	for _, column := range first.Use.Compared.Columns(len(f.order)) {
		own.Use.Note(record.List{{First: f.order[column], End: f.order[column] + 1}}, true)
	}
	f.unaligned = &own
	f.origin.Header, f.origin.Columns, f.origin.First, f.origin.Below = first.Header, first.Columns, nil, nil
	return nil
}
