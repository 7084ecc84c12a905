package xlsx

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/mattn/go-runewidth"

	"mrtools/internal/delegate"
	"mrtools/internal/pipe"
	"mrtools/internal/record"
	"mrtools/internal/spool"
)

// The limits of a sheet.
const (
	mostRows       = 1 << 20
	mostColumns    = 1 << 14
	mostCharacters = 1<<15 - 1 // of a cell, in UTF-16
)

const (
	measuredSize = 256 << 10 // of the first lines, which give the columns their widths
	widestColumn = 60
)

// writer makes the one sheet of a workbook.
type writer struct {
	delegate.Sheet
	formats []string
	styles  map[string]int // by format
}

// Write stores lines of TSV as a workbook. It writes nothing before the last line has proved to fit.
func Write(out io.Writer, tsv io.Reader, options delegate.Sheet) error {
	spill := spool.NewSpill(options.TempDir)
	defer spill.Close()
	stored := spill.NewStream()
	w := &writer{Sheet: options, styles: map[string]int{}}
	w.styleOf(textFormat) // the list of formats may not be empty
	archive := zip.NewWriter(stored)
	for _, part := range fixedParts {
		if _, err := beginPart(archive, part.name, part.content); err != nil {
			return err
		}
	}
	if err := w.writeSheet(archive, bufio.NewReaderSize(tsv, measuredSize)); err != nil {
		return err
	}
	if _, err := beginPart(archive, stylesPart, stylesOf(w.formats)); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return pipe.Copy(out, stored.Reader())
}

func beginPart(archive *zip.Writer, name, start string) (io.Writer, error) {
	part, err := archive.Create(name)
	if err == nil {
		_, err = io.WriteString(part, xml.Header+start)
	}
	return part, err
}

func (w *writer) writeSheet(archive *zip.Writer, tsv *bufio.Reader) error {
	first, _ := tsv.Peek(measuredSize) // a failure comes up again
	sheet, err := beginPart(archive, sheetPart, "<worksheet "+mainSpace+">"+w.layOut(first)+"<sheetData>")
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(tsv)
	lines.Buffer(make([]byte, measuredSize), record.MaxLine)
	lines.Split(scanLine)
	var row []byte
	for number := 1; lines.Scan(); number++ {
		if number > mostRows {
			return tooLarge(fmt.Sprintf("a sheet holds at most %d rows", mostRows))
		}
		if row, err = w.appendRow(row[:0], number, lines.Bytes()); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
		if _, err := sheet.Write(row); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	_, err = io.WriteString(sheet, "</sheetData></worksheet>")
	return err
}

// scanLine is bufio.ScanLines for whole lines, in which a CR is data.
func scanLine(data []byte, _ bool) (advance int, line []byte, err error) {
	if line, _, found := bytes.Cut(data, []byte{'\n'}); found {
		return len(line) + 1, line, nil
	}
	return 0, nil, nil
}

// layOut returns the elements that keep the header in sight, and make the columns wide enough for the first lines.
func (w *writer) layOut(lines []byte) string {
	const leastWidth, margin = 10, 2 // a number that does not fit is shown as ####
	var widths []int
	for line := range bytes.Lines(lines) {
		for column, field := range bytes.SplitN(line, []byte{'\t'}, mostColumns) {
			if column == len(widths) {
				widths = append(widths, leastWidth)
			}
			if len(field) > widths[column] {
				widths[column] = max(widths[column], min(runewidth.StringWidth(string(field)), widestColumn))
			}
		}
	}
	var views, columns []byte
	if w.Header {
		views = []byte(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	for column, width := range widths {
		columns = fmt.Appendf(columns, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, column+1, width+margin)
	}
	if columns == nil {
		return string(views)
	}
	return fmt.Sprintf("%s<cols>%s</cols>", views, columns)
}

func (w *writer) appendRow(out []byte, number int, line []byte) (_ []byte, err error) {
	digits, column := strconv.Itoa(number), -1
	out = append(append(append(out, `<row r="`...), digits...), `">`...)
	for field := range bytes.SplitSeq(line, []byte{'\t'}) {
		if column++; column == mostColumns {
			return nil, tooLarge(fmt.Sprintf("a sheet holds at most %d columns", mostColumns))
		} else if len(field) == 0 {
			continue
		}
		out = append(appendColumnName(append(out, `<c r="`...), column+1), digits...)
		isText := column < len(w.IsText) && w.IsText[column]
		if out, err = w.appendCell(append(out, `" s="`...), field, w.Header && number == 1, isText); err != nil {
			return nil, err
		}
	}
	return append(out, "</row>"...), nil
}

// appendCell goes on from the cell's style.
func (w *writer) appendCell(out, field []byte, isHeader, isText bool) ([]byte, error) {
	number, format, isTyped := asNumber(field)
	if !isTyped {
		number, format, isTyped = asTime(field)
	}
	if isTyped && !isText && !isHeader {
		out = append(strconv.AppendInt(out, int64(w.styleOf(format)), 10), `"><v>`...)
		return append(strconv.AppendFloat(out, number, 'f', -1, 64), "</v></c>"...), nil
	}
	text, err := asText(field)
	style := headerStyle
	if !isHeader {
		style = w.styleOf(textFormat)
	}
	out = append(strconv.AppendInt(out, int64(style), 10), `" t="inlineStr"><is><t xml:space="preserve">`...)
	return append(appendEscaped(out, text), "</t></is></c>"...), err
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", "\n", "&#10;", "\t", "&#9;")

// appendEscaped spells a text in XML. A reader takes _x0041_ for A, unless its first underscore is spelled in that way too.
func appendEscaped(out []byte, text string) []byte {
	for text = escaper.Replace(text); strings.Contains(text, "_x"); {
		at := escapes().FindStringIndex(text)
		if at == nil {
			break
		}
		out, text = append(append(out, text[:at[0]]...), "_x005F_"...), text[at[0]+1:]
	}
	return append(out, text...)
}

func (w *writer) styleOf(format string) int {
	if w.styles[format] == 0 {
		w.styles[format], w.formats = firstStyle+len(w.formats), append(w.formats, format)
	}
	return w.styles[format]
}

// appendColumnName counts from 1, which is A.
func appendColumnName(out []byte, column int) []byte {
	if column == 0 {
		return out
	}
	return append(appendColumnName(out, (column-1)/26), byte('A'+(column-1)%26))
}
