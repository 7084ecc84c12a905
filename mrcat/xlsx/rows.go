package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// row is a row of a sheet, with only the cells that have a value.
type row struct {
	number int // 0 if it just follows the row before
	cells  []field
}

type field struct {
	column int // from 1
	text   []byte
}

// writeRows gives each row the line of its number, and at least as many fields as any row before it.
// A blank row is an empty line, and those at the end are left out.
func (w *workbook) writeRows(out io.Writer, sheet io.Reader, threads int) error {
	lines := bufio.NewWriterSize(out, chunkSize)
	tabs := bytes.Repeat([]byte{'\t'}, excelize.MaxColumns)
	number, written, width := 0, 0, 0
	err := parseChunks(sheet, "row", threads, w.parseRows, func(rows []row) (err error) {
		for _, r := range rows {
			number = cmp.Or(r.number, number+1)
			if len(r.cells) == 0 {
				continue
			} else if number <= written || number > excelize.TotalRows {
				return damaged(fmt.Errorf("row %d follows row %d", number, written))
			}
			for written++; written < number; written++ {
				_ = lines.WriteByte('\n') // the row's last write reports the error
			}
			column := 1
			for _, cell := range r.cells {
				_, _ = lines.Write(tabs[:cell.column-column])
				_, _ = lines.Write(cell.text)
				column = cell.column
			}
			width = max(width, column)
			_, _ = lines.Write(tabs[:width-column])
			err = lines.WriteByte('\n')
		}
		return err
	})
	return cmp.Or(err, lines.Flush())
}

// rowParser reads the rows of one chunk.
type rowParser struct {
	*workbook
	*chunk
	fields []field // of all rows, so that a row costs no allocation
	text   []byte  // likewise
	value  []byte  // of the cell at hand, as it is stored
}

func (w *workbook) parseRows(c *chunk) (rows []row) {
	const usualCellSize = 32
	p := rowParser{workbook: w, chunk: c, text: make([]byte, 0, len(c.rest)/2), fields: make([]field, 0, len(c.rest)/usualCellSize)}
	for element := range c.all {
		if element.is("row") {
			rows = append(rows, p.parseRow(element))
		}
	}
	return rows
}

// numberOf returns that of an attribute, which is 0 if it is absent, and -1 if it is none.
func numberOf(attribute []byte) int {
	if number, err := strconv.Atoi(cmp.Or(memory.String(attribute), "0")); err == nil {
		return number
	}
	return -1
}

// columnOf returns the column of a cell's name, such as AB12, or 0.
func columnOf(name []byte) (column int) {
	for ; len(name) > 0 && name[0]-'A' < 26 && column <= excelize.MaxColumns; name = name[1:] {
		column = 26*column + int(name[0]-'A') + 1
	}
	return column
}

func (p *rowParser) parseRow(element tag) row {
	number := numberOf(element.attribute("r"))
	first := len(p.fields)
	column := 0
	for cell := range p.elements {
		if !cell.is("c") {
			continue
		}
		before, name := column, cell.attribute("r")
		column++
		if name != nil {
			column = columnOf(name)
		}
		if text, err := p.parseCell(cell); err != nil {
			letters, _ := excelize.ColumnNumberToName(column)
			p.err = cmp.Or(p.err, fmt.Errorf("cell %s%d: %w", letters, number, err))
		} else if column <= before || column > excelize.MaxColumns {
			p.err = damaged(fmt.Errorf("the cell %q is out of place", name))
		} else if len(text) > 0 {
			p.fields = append(p.fields, field{column, text})
		}
	}
	return row{number, p.fields[first:]}
}

var errNotComputed = hint.Errorf("open the workbook in a spreadsheet and save it, or run soffice --convert-to xlsx --outdir computed FILE",
	"its formula has never been computed")

// parseCell returns the cell that has just started as a field.
func (p *rowParser) parseCell(cell tag) (text []byte, err error) {
	cellType := memory.String(cell.attribute("t"))
	hasFormula := false
	hasValue := false
	p.value = p.value[:0]
	for part := range p.elements {
		switch string(part.name) {
		case "f":
			hasFormula = true
		case "v":
			p.value, hasValue = p.appendText(p.value), true
		case "is":
			p.value, hasValue = p.appendString(p.value), true
		}
	}
	isText := cellType == "str" || cellType == "inlineStr"
	isPlaceholder := p.Calculation.IsDue && string(p.value) == "0" // as XlsxWriter stores for every formula
	start := len(p.text)
	value := bytes.TrimSpace(p.value)
	hasResult := hasValue && (len(value) > 0 || isText)
	switch {
	case hasFormula && (!hasResult || isPlaceholder):
		return nil, errNotComputed
	case cellType == "d" && bytes.IndexByte(value, '.') >= 0: // it is in ISO 8601 already
		p.text = record.AppendValue(p.text, bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte(".")))
	case isText || cellType == "e" || cellType == "d":
		p.text = record.AppendValue(p.text, unescape(p.value))
	case len(value) == 0:
	case cellType == "s":
		text, ok := p.strings.at(numberOf(value))
		if !ok {
			return nil, damaged(fmt.Errorf("it has no text number %q", value))
		}
		return text, nil
	case cellType == "b":
		p.text = strconv.AppendBool(p.text, string(value) != "0" && string(value) != "false")
	default:
		p.text, err = p.formatOf(numberOf(cell.attribute("s"))).append(p.text, value, p.Properties.From1904)
	}
	return p.text[start:], err
}
