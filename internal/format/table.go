package format

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/temp"
	"mrtools/internal/terminal"
)

const (
	tableMemory  = 4 * memory.MiB // more waits in a temporary file until the widths are known
	widestColumn = 1000           // a wider value sticks out, so that it cannot blow up every line
	longestBar   = 40
)

// table lines up fields for people to read. On a live input its columns and scale grow as they must.
type table struct {
	header    []byte // until it is written
	separator byte
	hasBars   bool
	columns   []tableColumn
	largest   float64
	cells     runewidth.Condition
	fields    record.Table
	text      []byte
}

type tableColumn struct {
	width  int
	isText bool // numbers stand to the right
}

func newTableEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	encoder := &Encoder{layOut: newTable(columns, false).layOut}
	if columns.Format.Blanks {
		encoder.NewStage = newSqueezeStage
	}
	return encoder, nil
}

func newBarsEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	return &Encoder{NewStage: checkBarsStage, layOut: newTable(columns, true).layOut}, nil
}

func newTable(columns *record.Origin, hasBars bool) *table {
	return &table{header: namesLine(columns, columns.Format.Separator), separator: columns.Format.Separator, hasBars: hasBars, cells: runewidth.Condition{StrictEmojiNeutral: true}}
}

func (t *table) layOut(o Output, out io.Writer, write func(io.Writer) error) error {
	if !o.Header {
		t.header = nil
	}
	t.measure(t.header, true)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	waiting := temp.Buffer{Dir: o.TempDir}
	defer waiting.Close()
	b := pipeline.StartBatches(ctx, tableMemory, 1, o.Live, write)
	for next := range b.Batches {
		var err error
		t.measure(next.Lines, false)
		if next.Last {
			err = t.flush(out, &waiting, next.Lines)
		} else {
			_, err = waiting.Write(next.Lines)
		}
		if err != nil {
			return err
		}
		b.Recycle(next.Lines)
	}
	if b.Fault != nil {
		return b.Fault
	}
	return t.flush(out, &waiting, nil)
}

// barColumn is a row's last field or, where that is the status of one of mrreduce's live rows, the one before.
func barColumn(t *record.Table, row int) int {
	last := t.Width(row) - 1
	switch string(t.Field(row, last)) {
	case "ontime", "late", "revised":
		return max(last-1, 0)
	}
	return last
}

// newSqueezeStage puts TABs in the place of the blanks between fields.
func newSqueezeStage() record.Stage {
	return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) { return append(out, t.Line(row)...), nil })
}

// checkBarsStage passes on the records whose field for the bar is a number, or empty.
func checkBarsStage() record.Stage {
	return record.RowStage(0, func(out []byte, t *record.Table, row int) ([]byte, error) {
		last := barColumn(t, row)
		if _, err := decimal.Split(t.Field(row, last)); err != nil && !errors.Is(err, decimal.ErrEmpty) {
			return nil, t.Block.Origin.BadValue(t.Line(row), last, t.Field(row, last), err)
		}
		return append(out, t.Line(row)...), nil
	})
}

func (t *table) measure(lines []byte, isHeader bool) {
	t.fields.Index(lines, t.separator, '\n')
	for row := range t.fields.Len() {
		width := t.fields.Width(row)
		t.columns = append(t.columns, make([]tableColumn, max(0, width-len(t.columns)))...)
		for i := range width {
			column, field := &t.columns[i], t.fields.Field(row, i)
			if _, cells := t.show(field); cells <= widestColumn {
				column.width = max(column.width, cells)
			}
			if !isHeader && !column.isText {
				_, err := decimal.Split(field)
				column.isText = errors.Is(err, decimal.ErrSyntax)
			}
		}
		if t.hasBars && !isHeader {
			t.largest = max(t.largest, math.Abs(barValue(t.fields.Field(row, barColumn(&t.fields, row)))))
		}
	}
}

// show returns a field as it is printed, and how many cells that takes.
func (t *table) show(field []byte) (text string, cells int) {
	for _, c := range field {
		if c < ' ' || c > '~' {
			text = terminal.Escape(memory.String(field))
			return text, t.cells.StringWidth(text)
		}
	}
	return memory.String(field), len(field)
}

// flush writes the header if it is still due, the lines that have waited, and then the given ones.
func (t *table) flush(out io.Writer, waiting *temp.Buffer, lines []byte) error {
	defer waiting.Close()
	if err := t.write(out, t.header, true); err != nil {
		return err
	}
	t.header = nil
	blocks := bufio.NewScanner(waiting.Reader())
	blocks.Buffer(make([]byte, min(waiting.Size(), record.BlockSize)), math.MaxInt)
	blocks.Split(func(data []byte, _ bool) (int, []byte, error) {
		if whole := bytes.LastIndexByte(data, '\n') + 1; whole > 0 {
			return whole, data[:whole], nil
		}
		return 0, nil, nil
	})
	for blocks.Scan() {
		if err := t.write(out, blocks.Bytes(), false); err != nil {
			return err
		}
	}
	if err := blocks.Err(); err != nil {
		return temp.Error(waiting.Dir, err)
	}
	return t.write(out, lines, false)
}

func (t *table) write(out io.Writer, lines []byte, isHeader bool) error {
	t.fields.Index(lines, t.separator, '\n')
	for row := range t.fields.Len() {
		if t.text = t.appendRow(t.text, row, t.hasBars && !isHeader); len(t.text) > record.BlockSize || row == t.fields.Len()-1 {
			if _, err := out.Write(t.text); err != nil {
				return err
			}
			t.text = t.text[:0]
		}
	}
	return nil
}

func (t *table) appendRow(out []byte, row int, withBar bool) []byte {
	owed := 0 // spaces, which are written only if something follows them
	put := func(text string) {
		for ; owed > 0 && len(text) > 0; owed-- {
			out = append(out, ' ')
		}
		out = append(out, text...)
	}
	for i, column := range t.columns[:t.fields.Width(row)] {
		text, cells := t.show(t.fields.Field(row, i))
		slack := max(0, column.width-cells)
		if !column.isText {
			owed, slack = owed+slack, 0
		}
		put(text)
		owed += slack + 2
	}
	if withBar {
		put(bar(barValue(t.fields.Field(row, barColumn(&t.fields, row))), t.largest))
	}
	return append(out, '\n')
}

func barValue(field []byte) float64 {
	value, _ := strconv.ParseFloat(string(bytes.Trim(field, " ")), 64)
	return max(-math.MaxFloat64, min(value, math.MaxFloat64))
}

// bar draws a value in eighths of a cell, or in whole, shaded cells if it is negative. Only zero has no bar.
func bar(value, largest float64) string {
	if value == 0 {
		return ""
	}
	cells := math.Abs(value) / largest * longestBar
	if value < 0 {
		return strings.Repeat("░", max(1, int(math.Round(cells))))
	}
	eighths := max(1, int(math.Round(8*cells)))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
