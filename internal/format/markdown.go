package format

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/terminal"
)

// markup is what means something within a cell of GitHub's Markdown. A backslash makes each stand for itself.
const markup = "\\|`*_[]<>&~$!#"

// newMarkdownEncoder writes a table, which must have a header. Fields with no names are called by their numbers.
func newMarkdownEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	names := columns.Names()
	newStage := func() record.Stage {
		return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) {
			for column := range t.Width(row) {
				out = appendCell(out, t.Field(row, column))
			}
			return append(out, '|'), nil
		})
	}
	return &Encoder{NewStage: newStage, layOut: func(_ Output, out io.Writer, write func(io.Writer) error) error {
		table := &markdownTable{out: out, names: names}
		if err := write(table); err != nil || names == nil {
			return err
		}
		_, err := table.Write(nil)
		return err
	}}, nil
}

// markdownTable puts the header before the rows, and refuses one that is wider: readers would drop its last cells.
type markdownTable struct {
	out   io.Writer
	names []string
	begun sync.Once
}

func (m *markdownTable) Write(rows []byte) (n int, err error) {
	if len(rows) == 0 && m.names == nil {
		return 0, nil
	}
	m.begun.Do(func() { _, err = m.out.Write(m.header(rows)) })
	for row := range bytes.Lines(rows) {
		if cells := countCells(row); err == nil && cells > len(m.names) {
			err = hint.Errorf("choose the fields with mrmap -f", "a row has %d fields, but the table has %d columns", cells, len(m.names))
		}
	}
	if err != nil {
		return 0, err
	}
	return m.out.Write(rows)
}

func (m *markdownTable) header(rows []byte) (header []byte) {
	if first, _, _ := bytes.Cut(rows, []byte{'\n'}); m.names == nil {
		for column := range countCells(first) {
			m.names = append(m.names, strconv.Itoa(column+1))
		}
	}
	for _, name := range m.names {
		header = appendCell(header, []byte(name))
	}
	return append(header, "|\n"+strings.Repeat("|---", len(m.names))+"|\n"...)
}

// countCells relies on the space before each bar that ends one.
func countCells(row []byte) int { return bytes.Count(row, []byte(" |")) }

func appendCell(out, field []byte) []byte {
	out = append(out, "| "...)
	text := terminal.Escape(string(field))
	for i := range len(text) {
		// Between letters or digits an underscore is text anyway, and names are full of them.
		isInWord := text[i] == '_' && i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1])
		if strings.IndexByte(markup, text[i]) >= 0 && !isInWord {
			out = append(out, '\\')
		}
		out = append(out, text[i])
	}
	return append(out, ' ')
}

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || c|0x20-'a' <= 'z'-'a' }
