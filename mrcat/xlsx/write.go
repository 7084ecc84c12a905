package xlsx

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"

	"github.com/klauspost/compress/zip"
	"github.com/mattn/go-runewidth"
	"github.com/xuri/excelize/v2"

	"mrtools/internal/delegate"
	"mrtools/internal/record"
)

const (
	sheetName    = "Sheet1"
	measuredSize = 256 << 10 // of the first lines, which give the columns their widths
	widestColumn = 60
)

// writer fills the one sheet of a workbook.
type writer struct {
	delegate.Sheet
	file   *excelize.File
	sheet  *excelize.StreamWriter
	styles map[string]int // by format
	cells  []excelize.Cell
	values []any // excelize takes a row in this form
}

// Write stores lines of TSV as a workbook. It writes nothing before the last line has proved to fit.
func Write(out io.Writer, tsv io.Reader, options delegate.Sheet) (err error) {
	w := &writer{Sheet: options, file: excelize.NewFile(excelize.Options{TmpDir: options.TempDir}), styles: map[string]int{}}
	defer w.file.Close() //nolint:errcheck // it only removes temporary files
	if w.sheet, err = w.file.NewStreamWriter(sheetName); err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(tsv, measuredSize)
	first, _ := buffered.Peek(measuredSize) // a failure comes up again
	if err := w.layOut(first); err != nil {
		return err
	}
	lines := bufio.NewScanner(buffered)
	lines.Buffer(make([]byte, measuredSize), record.MaxLine)
	lines.Split(scanLine)
	for number := 1; lines.Scan(); number++ {
		if number > excelize.TotalRows {
			return tooLarge(fmt.Sprintf("a sheet holds at most %d rows", excelize.TotalRows))
		} else if err := w.writeRow(number, lines.Bytes()); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	// Left to itself, excelize builds the whole archive in memory.
	w.file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	return w.file.Write(io.Discard)
}

// scanLine is bufio.ScanLines for whole lines, in which a CR is data.
func scanLine(data []byte, _ bool) (advance int, line []byte, err error) {
	if line, _, found := bytes.Cut(data, []byte{'\n'}); found {
		return len(line) + 1, line, nil
	}
	return 0, nil, nil
}

// layOut makes the columns wide enough for the first lines, and keeps the header in sight.
func (w *writer) layOut(lines []byte) error {
	const leastWidth, margin = 10, 2 // a number that does not fit is shown as ####
	var widths []int
	for line := range bytes.Lines(lines) {
		for column, field := range bytes.SplitN(line, []byte{'\t'}, excelize.MaxColumns) {
			if column == len(widths) {
				widths = append(widths, leastWidth)
			}
			if len(field) > widths[column] {
				widths[column] = max(widths[column], min(runewidth.StringWidth(string(field)), widestColumn))
			}
		}
	}
	const mostMeasured = 256 // each call takes time for all the columns before it
	for column, width := range widths[:min(len(widths), mostMeasured)] {
		if err := w.sheet.SetColWidth(column+1, column+1, float64(width+margin)); err != nil {
			return err
		}
	}
	if !w.Header {
		return nil
	}
	return w.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
}

func (w *writer) writeRow(number int, line []byte) error {
	isHeader := w.Header && number == 1
	w.cells, w.values = w.cells[:0], w.values[:0]
	for field := range bytes.SplitSeq(line, []byte{'\t'}) {
		column := len(w.cells)
		if column == excelize.MaxColumns {
			return tooLarge(fmt.Sprintf("a sheet holds at most %d columns", excelize.MaxColumns))
		}
		cell, err := w.cellOf(field, isHeader, isHeader || column < len(w.IsText) && w.IsText[column])
		if err != nil {
			return err
		}
		w.cells = append(w.cells, cell)
		if len(field) > 0 {
			w.values = append(w.values, &w.cells[column])
		} else {
			w.values = append(w.values, nil)
		}
	}
	return w.sheet.SetRow("A"+strconv.Itoa(number), w.values)
}

func (w *writer) cellOf(field []byte, isBold, isText bool) (cell excelize.Cell, err error) {
	if len(field) == 0 {
		return cell, nil
	}
	number, format, isTyped := asNumber(field)
	if !isTyped {
		number, format, isTyped = asTime(field)
	}
	if isTyped && !isText {
		cell.Value = number
	} else if cell.Value, err = asText(field); err != nil {
		return cell, err
	} else {
		format = textFormat
	}
	cell.StyleID, err = w.styleOf(format, isBold)
	return cell, err
}

func (w *writer) styleOf(format string, isBold bool) (id int, err error) {
	key := format
	if isBold {
		key = "bold"
	}
	if id = w.styles[key]; id == 0 {
		style := &excelize.Style{CustomNumFmt: new(format)}
		if isBold {
			style.Font = &excelize.Font{Bold: true}
		}
		id, err = w.file.NewStyle(style)
		w.styles[key] = id
	}
	return id, err
}
