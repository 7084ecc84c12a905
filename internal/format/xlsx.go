package format

import (
	"io"

	"mrtools/internal/delegate"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// newSheetReader returns no Reader: package source has made lines of the sheet already.
func newSheetReader(Options) (Reader, error) { return nil, nil }

func newSheetEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	var sheet delegate.Sheet
	for _, column := range columns.Columns() {
		sheet.IsText = append(sheet.IsText, column.Type == schema.Text)
	}
	var header []byte
	for i, name := range columns.Names() {
		if i > 0 {
			header = append(header, '\t')
		}
		header = record.AppendText(header, []byte(name))
	}
	encoder := &Encoder{layOut: func(o Output, out io.Writer, write func(io.Writer) error) error {
		sheet.Header, sheet.TempDir = columns.IsNamed(), o.TempDir // even without -H, as a sheet is read with one
		return sheet.Write(out, func(lines io.Writer) error {
			if sheet.Header {
				if _, err := lines.Write(append(header, '\n')); err != nil {
					return err
				}
			}
			return write(lines)
		})
	}}
	if columns.Format.Separator != '\t' || columns.Format.Blanks {
		encoder.NewStage = newTabsStage
	}
	return encoder, nil
}

// newTabsStage puts TABs between fields that have another separator.
func newTabsStage() record.Stage {
	return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) {
		for column := range t.Width(row) {
			if column > 0 {
				out = append(out, '\t')
			}
			out = record.AppendText(out, t.Field(row, column))
		}
		return out, nil
	})
}
