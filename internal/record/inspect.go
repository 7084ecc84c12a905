package record

import (
	"bytes"
	"errors"
	"strconv"

	"mrtools/internal/hint"
	"mrtools/internal/schema"
)

// ErrManyFields refuses a line for a job that needs each of its fields.
var ErrManyFields = errors.New("the line has more fields than the limit of " + strconv.Itoa(schema.MaxFields))

// inspect is the close look at a row that is not of a usual width, or whose block has quotes that may matter.
func (t *Table) inspect(row int) (bool, error) {
	origin, line, width := t.Block.Origin, t.Line(row), t.Width(row)
	if width == 1 && origin.Width() > 1 && IsBlank(line) {
		return false, nil
	}
	if t.quoted && bytes.IndexByte(line, '"') >= 0 {
		var err error
		// The record is good, and only the way of reading it is wrong, so --skip-bad must not drop it.
		if width, err = origin.checkQuotes(line, t.used); err != nil {
			return false, t.Block.At(row, err)
		}
	}
	var describe func() error
	switch {
	case width < origin.Width() && origin.isTable() && origin.Delimiter == 0 && bytes.Count(line, []byte{'"'})%2 != 0 && t.hasOuterQuote(row):
		return false, t.Block.At(row, hint.Errorf(origin.csvRemedy(), "the line is a piece of a record with a line break inside quotes: %s", Excerpt(line)))
	case t.isPieceOfEscaped(row):
		return false, t.Block.At(row, escapedBreakError(line))
	case width < t.need:
		describe = func() error { return origin.MissingField(line, width, t.need) }
	case width > schema.MaxFields && t.used > schema.MaxFields:
		describe = func() error { return ErrManyFields }
	case min(width, schema.MaxFields+1) > origin.Width() && origin.isTable() && !t.EmptyFrom(row, origin.Width()):
		describe = func() error { return origin.TooWide(line, width) }
	default:
		return true, nil
	}
	return false, t.Block.RejectFunc(row, describe)
}

// EmptyFrom reports whether a row has no value in a column or after it, as spreadsheets save past the last one.
func (t *Table) EmptyFrom(row, column int) bool {
	return len(bytes.Trim(t.Fields(row, column, t.Width(row)), " "+string(rune(t.Block.Origin.Format.Separator)))) == 0
}

// hasOuterQuote reports whether a row's last field starts with a quote, or its first ends with one and it starts the row.
func (t *Table) hasOuterQuote(row int) bool {
	first, last := t.Field(row, 0), t.Field(row, t.Width(row)-1)
	return bytes.HasPrefix(last, []byte{'"'}) || bytes.HasSuffix(first, []byte{'"'}) && t.Block.Origin.quotesValues()
}

// quotesValues reports whether the start of the input shows a field that opens with a quote. Inches end in one too.
func (o *Origin) quotesValues() bool {
	return bytes.Contains(o.Below, []byte{o.Format.Separator, '"'}) || bytes.Contains(o.Below, []byte("\n\""))
}

// isTable reports whether a header of the user's says how wide each row is.
func (o *Origin) isTable() bool {
	return o.HeaderLine != nil && !o.Raw
}

// quotesMatter reports whether the input may be CSV, whose quotes would shift the fields or hide equal values.
func (o *Origin) quotesMatter() bool {
	return (o.Format.Separator == ',' || o.Format.Separator == ';') && !o.Raw
}

// checkQuotes refuses a line in which CSV quotes hide a line end or, in the fields that are used, a separator; or
// stand around a value that is compared. It returns how many fields the line has as CSV.
func (o *Origin) checkQuotes(line []byte, used int) (width int, err error) {
	column, inQuotes, atStart := 0, false, true
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"' && inQuotes && i+1 < len(line) && line[i+1] == '"':
			i++
		case c == '"' && inQuotes:
			inQuotes = false
			if o.Use != nil && o.Use.Compared.Has(column) {
				return 0, hint.Errorf(o.csvRemedy(), "%s is in quotes, and so would differ from the same value without: %s", o.FieldName(column), Excerpt(line))
			}
		case c == '"' && atStart:
			inQuotes = true
		case c == o.Format.Separator && inQuotes && column < used:
			return 0, hint.Errorf(o.csvRemedy(), "field %d has a separator inside quotes: %s", column+1, Excerpt(line))
		case c == o.Format.Separator && !inQuotes:
			column++
		}
		atStart = !inQuotes && (line[i] == o.Format.Separator || atStart && line[i] == ' ')
	}
	if inQuotes {
		return 0, hint.Errorf(o.csvRemedy(), "field %d opens a quote that the line does not close: %s", column+1, Excerpt(line))
	}
	return column + 1, nil
}

// NeedsWholeCheck reports whether the lines of an input may be other than whole records, in a way that shows.
func (o *Origin) NeedsWholeCheck() bool { return o.isTable() && o.Delimiter == 0 || o.quotesMatter() }

// NewWholeCheck returns the stage for a tool that moves whole lines. It refuses those that are no whole records,
// which would be torn apart.
func NewWholeCheck() Stage {
	var t Table
	var rows []uint32
	return func(in, out *Block) (err error) {
		origin, need := in.Origin, 0
		if origin.isTable() {
			need = origin.Width()
		}
		if origin.Width() == 1 && origin.isTable() && !origin.quotesMatter() {
			if err := checkUnsplitCSV(&t, in); err != nil {
				return err
			}
		}
		t.Scan(in, need)
		t.used = 0
		if origin.Use != nil {
			t.used = origin.Use.Chosen.Need()
		}
		skipped := in.skippedCount()
		if rows, err = t.AppendAccepted(rows[:0]); err == nil && in.skippedCount() == skipped {
			return ErrUnchanged // blank lines stay
		}
		for _, row := range rows {
			out.EndLine(append(out.Data, t.Original(int(row))...), int(row))
		}
		return err
	}
}

// checkUnsplitCSV looks for line breaks inside quotes in CSV that is read as one column.
func checkUnsplitCSV(t *Table, in *Block) error {
	asCSV := Origin{Format: in.Origin.Format, Head: in.Origin.Head}
	at := bytes.IndexAny(in.Origin.HeaderLine, ",;")
	if at < 0 || bytes.IndexByte(in.Data, '"') < 0 {
		return nil
	}
	asCSV.Format.Separator = in.Origin.HeaderLine[at]
	t.Index(in.Data, asCSV.Format.Terminator, asCSV.Format.Terminator)
	for row := range t.Len() {
		if _, err := asCSV.checkQuotes(t.Line(row), 0); err != nil {
			return in.At(row, err)
		}
	}
	return nil
}
