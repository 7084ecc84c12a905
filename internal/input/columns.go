package input

import (
	"errors"
	"io"

	"mrtools/internal/format"
	"mrtools/internal/record"
	"mrtools/internal/schema"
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
	origin := &record.Origin{Name: name, Format: r.Format, Dialect: record.Dialect{Raw: r.Raw, Nulls: r.Nulls}, Skips: r.Skips}
	origin.Use, origin.Rewriting = r.use, func() []string { return r.rewriting() }
	if r.Names != nil {
		origin.SetHeader(record.Made(schema.Untyped(r.Names...), r.Format.Separator).Heading())
	}
	origin.TimeField = r.Reads().TimeField
	return origin
}

// start is called before the first input is opened.
func (r *Reader) start() (err error) {
	r.use = new(schema.Use)
	r.takeConstantRenames()
	r.parser, err = r.NewReader()
	r.syntax, _ = r.parser.(format.Syntax)
	if err == nil && r.unites() {
		err = r.unite()
	}
	return err
}

// namesFields reports whether the names are the format's, and on no line of the input.
func (r *Reader) namesFields() bool { return r.Reads().NamesFields }

// settle makes an origin the first.
func (r *Reader) settle(first *record.Origin) error {
	r.first = first
	r.Witness.note(func(w *Witness) { w.first, w.options = first, &r.Options })
	if r.Witness != nil && !first.IsNamed() && !r.namesFields() {
		first.Watch = r.Witness.watchRows
	}
	if r.parser != nil {
		if err := r.parser.Settle(first); err != nil {
			return err
		}
	}
	if r.namesFields() && !r.use.Union {
		if err := first.Rename(r.Renames); err != nil {
			return err
		}
	}
	if r.namesFields() {
		r.declareLogConstants(first)
	}
	if r.Needs != ChosenFields {
		first.ChooseAll(r.Needs == WholeRecords)
		if r.Needs == WholeRecords && r.Copies && r.Writes().Nests {
			first.ChooseSpellings(schema.List{{End: first.Width()}}.Columns(0))
		}
		first.Seal(r.Copies)
	}
	return nil
}

// adopt gives an input the job's columns.
func (r *Reader) adopt(f *file) error {
	origin := f.origin
	if r.Pieces != nil && origin.HeaderLine != nil && r.Names == nil {
		r.Pieces.TookHeader = true
	}
	switch {
	case origin.Declared() == nil && origin.First == nil && f.exhausted():
	case r.first == nil:
		return r.settle(origin)
	case r.namesFields():
		origin.Schema, origin.First = r.first.Schema, nil
	default:
		return f.align(r.first)
	}
	return nil
}

// align has an input whose columns are in another order look like the first.
func (f *file) align(first *record.Origin) (err error) {
	if f.order, err = f.origin.AlignWith(first); f.order == nil {
		return err
	}
	own := *f.origin
	own.Use = new(schema.Use)
	for _, column := range first.Use.Compared.Columns(len(f.order)) {
		if f.order[column] >= 0 {
			own.Use.Note(schema.List{schema.One(f.order[column])}, schema.Compare, false)
		}
	}
	f.unaligned = &own
	f.origin.Schema = first.Schema
	f.origin.HeaderLine = first.HeaderLine
	f.origin.First = nil
	f.origin.Below = nil
	return nil
}
