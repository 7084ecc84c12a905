package delegate

import (
	"io"
	"os"
)

// Parquet is a Parquet file: a regular File or, if that is nil, an Object.
type Parquet struct {
	File   *os.File
	Object Object
}

// Footer is what a Parquet file says of itself.
type Footer struct {
	Columns []Column
	Groups  []RowGroup
}

// Column is a field of the rows. All that is nested in it makes one value.
type Column struct {
	Name string
	Kind Kind
}

// Kind is what a column's values would be in JSON.
type Kind int

// The kinds. A Number may also be NaN, Inf or -Inf.
const (
	Text Kind = iota
	Number
	Bool
	JSON
)

// RowGroup is a run of rows that can be read by itself. Size counts its bytes before compression.
type RowGroup struct {
	Rows, Size int64
}

// NoColumn in a Selection is a field that is always empty. It keeps the place of a column that is not needed.
const NoColumn = -1

// Selection chooses a part of a Parquet file.
type Selection struct {
	Columns  []int // indexes in Footer.Columns, in any order
	From, To int   // the row groups, with To left out
	Threads  int
}

// Footer reads the file's footer.
func (p Parquet) Footer() (Footer, error) {
	reply, err := ask(Request{Op: OpFooter, Object: p.Object}, p.File)
	return reply.Footer, err
}

// Rows returns the chosen rows as TSV, with no header. A null is an empty field.
func (p Parquet) Rows(selection Selection) (io.ReadCloser, error) {
	return openStream(Request{Op: OpRows, Object: p.Object, Selection: selection}, p.File)
}
