package record

import (
	"bytes"
	"math"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/schema"
)

// Table is a block with all of its fields found. A thread keeps one and reuses it:
//
//	table.Scan(block, need)
//	for row := range table.Len() {
//		if ok, err := table.Accept(row); !ok {
//			if err != nil {
//				return err
//			}
//			continue
//		}
//		use(table.Field(row, 0))
//	}
type Table struct {
	Block *Block

	// Field j of the block is Data[Starts[j] : Starts[j+1]-1], and a row's fields are those from
	// Rows[row] up to Rows[row+1]. Data is the block's own, except that runs of blanks become TABs.
	Data   []byte
	Starts []uint32
	Rows   []uint32

	need   int
	used   int  // how many fields the caller looks at
	quoted bool // the block has quotes that may matter

	// Rows of sureWidth up to sureWidth+sureSpan fields need no closer look.
	sureWidth int
	sureSpan  uint

	squeezed []byte
	original *Table
}

// Scan finds the fields of a block whose records must have at least need of them.
func (t *Table) Scan(b *Block, need int) {
	format := b.Origin.Format
	memory.CheckPadding(b.Data)
	t.Block, t.need, t.used = b, need, need
	if b.Origin.Watch != nil {
		defer b.Origin.Watch(t)
	}
	least, most := max(need, min(b.Origin.Width(), 2)), schema.MaxFields
	if b.Origin.isTable() {
		least, most = max(need, b.Origin.Width()), b.Origin.Width()
	}
	t.quoted = b.Origin.quotesMatter() && bytes.IndexByte(b.Data, '"') >= 0
	t.sureWidth, t.sureSpan = least, uint(most-least)
	if t.quoted || least > most {
		t.sureWidth, t.sureSpan = math.MaxInt, 0
	}
	if !format.Blanks {
		t.original = nil
		t.Index(b.Data, format.Separator, format.Terminator)
		return
	}
	if t.original == nil {
		t.original = new(Table)
	}
	t.original.Index(b.Data, format.Terminator, format.Terminator)
	t.squeezed = squeezeBlanks(slices.Grow(t.squeezed[:0], len(b.Data)+memory.Padding), b.Data, format.Terminator)
	t.Index(t.squeezed, format.Separator, format.Terminator)
}

// ScanAll is Scan for a caller that uses every field, however many a record has.
func (t *Table) ScanAll(b *Block, need int) {
	t.Scan(b, need)
	t.used = math.MaxInt
}

// Index is the bare search behind Scan, for data that ends in the terminator. With the terminator
// as the separator it finds lines alone. Somewhere beyond MaxFields, the rest of a line becomes its last field.
func (t *Table) Index(data []byte, separator, terminator byte) {
	// Working piece by piece keeps the lists near their real size.
	const piece = 16 * memory.KiB
	t.Data = data
	t.Starts, t.Rows = append(t.Starts[:0], 0), append(t.Rows[:0], 0)
	for from := 0; from < len(data); from += piece {
		if len(t.Starts)-int(t.Rows[len(t.Rows)-1]) > schema.MaxFields+1 {
			from += bytes.IndexByte(data[from:], terminator)
		}
		to := min(from+piece, len(data))
		room := to - from + memory.Padding
		t.Starts, t.Rows = findDelimiters(data[:to], from, separator, terminator, grow(t.Starts, room), grow(t.Rows, room))
	}
}

func grow(list []uint32, room int) []uint32 {
	if cap(list)-len(list) >= room {
		return list
	}
	return append(make([]uint32, 0, 2*len(list)+room), list...) // slices.Grow would touch every page
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.Rows) - 1 }

// Width returns the number of fields in a row.
func (t *Table) Width(row int) int { return int(t.Rows[row+1] - t.Rows[row]) }

// Widths returns the least and the most fields in a row that is not blank, and whether any row is blank.
func (t *Table) Widths() (least, most int, anyBlank bool) {
	data, mayStartBlank := t.Data, func(c byte) bool { return c <= ' ' }
	isOneColumn := t.Len() > 0 && len(t.Starts) == len(t.Rows)
	if isOneColumn && !slices.ContainsFunc(t.Starts[:t.Len()], func(start uint32) bool { return mayStartBlank(data[start]) }) {
		return 1, 1, false // lists of words have so many rows that the loop below would show
	}
	least = math.MaxInt
	for row := range t.Len() {
		if width := t.Width(row); width == 1 && IsBlank(t.Line(row)) {
			anyBlank = true
		} else {
			least, most = min(least, width), max(most, width)
		}
	}
	return min(least, most), most, anyBlank
}

// Field returns a field that the row has. Columns count from 0.
func (t *Table) Field(row, column int) []byte {
	j := int(t.Rows[row]) + column
	return t.Data[t.Starts[j] : t.Starts[j+1]-1]
}

// Fields returns the columns from first up to end, with the separators between them.
func (t *Table) Fields(row, first, end int) []byte {
	j := int(t.Rows[row])
	return t.Data[t.Starts[j+first] : t.Starts[j+end]-1]
}

// Line returns a row without its terminator.
func (t *Table) Line(row int) []byte {
	return t.Data[t.Starts[t.Rows[row]] : t.Starts[t.Rows[row+1]]-1]
}

// Original is Line with its blanks as they were read. A block of Vectors has none.
func (t *Table) Original(row int) []byte {
	if t.Block != nil && t.Block.Vectors != nil {
		return nil
	} else if t.original != nil {
		return t.original.Line(row)
	}
	return t.Line(row)
}

// Accept reports whether a row is a record with the fields that Scan was told to expect.
// It passes over blank lines in a table of several columns, and bad records under --skip-bad.
func (t *Table) Accept(row int) (bool, error) {
	if t.Sure(row) {
		return true, nil
	}
	return t.inspect(row)
}

// AppendAccepted appends the rows that Accept accepts, up to the first error.
func (t *Table) AppendAccepted(rows []uint32) ([]uint32, error) {
	n := len(rows)
	sureWidth := t.sureWidth
	sureSpan := t.sureSpan
	first := t.Rows[0]
	rows = slices.Grow(rows, t.Len())[:n+t.Len()]
	for row, end := range t.Rows[1:] {
		width := int(end - first)
		first = end
		if uint(width-sureWidth) > sureSpan {
			if ok, err := t.inspect(row); err != nil {
				return rows[:n], err
			} else if !ok {
				continue
			}
		}
		rows[n] = uint32(row)
		n++
	}
	return rows[:n], nil
}

// AppendFields appends the chosen fields of a row, joined by separator.
func (t *Table) AppendFields(dst []byte, row int, fields schema.List, separator byte) []byte {
	for i, r := range fields {
		if r.End == schema.Open {
			r.End = t.Width(row)
		}
		for column := r.First; column < r.End; column++ {
			if i > 0 || column > r.First {
				dst = append(dst, separator)
			}
			dst = append(dst, t.Field(row, column)...)
		}
	}
	return dst
}

// IsBlank reports whether a line holds nothing but spaces.
func IsBlank(line []byte) bool { return len(bytes.TrimLeft(line, " ")) == 0 }

// squeezeBlanks turns each inner run of blanks into one TAB, and drops the outer ones.
func squeezeBlanks(dst, data []byte, terminator byte) []byte {
	dst = dst[:len(data)]
	n, inField := 0, false
	for _, c := range data {
		switch c {
		case ' ', '\t':
			if inField {
				dst[n] = '\t'
				n++
			}
			inField = false
			continue
		case terminator:
			if n > 0 && dst[n-1] == '\t' {
				n--
			}
		}
		dst[n] = c
		n++
		inField = c != terminator
	}
	return dst[:n]
}

// Sure reports whether Accept would accept a row at a glance. Unlike Accept, it is inlined.
func (t *Table) Sure(row int) bool { return uint(t.Width(row)-t.sureWidth) <= t.sureSpan }
