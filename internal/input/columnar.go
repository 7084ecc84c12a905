package input

import (
	"io"
	"os"
	"slices"
	"sync/atomic"

	"mrtools/internal/delegate"
	"mrtools/internal/format"
	"mrtools/internal/parquet"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// RowGroups is a piece of a Parquet file. It has no bytes on the stream: the tool opens the file itself, since only
// it knows which columns it needs.
type RowGroups struct {
	Path     sealed.Text      `json:",omitempty"`
	Object   *delegate.Object `json:",omitempty"` // in place of Path
	From, To int

	// Columns, if not nil, makes the piece a lead: it has these columns, no rows, and no file.
	Columns []parquet.Column `json:",omitempty"`
}

// Filters is a program whose first filters a columnar input can apply, to pass over what they rule out.
type Filters interface {
	// TakeConditions returns those filters, and leaves them to the caller.
	TakeConditions() []record.Condition
	// ExpectVectors prepares it for blocks that have Vectors.
	ExpectVectors()
}

// PushDown has a columnar input apply a program's first filters. The program must have been compiled for First, and
// have no evaluator yet. If the tool takesVectors, blocks may have those in place of Data.
func (r *Reader) PushDown(program Filters, takesVectors bool) {
	if columnar, ok := r.parser.(*format.Columnar); ok && r.StartsRecord == nil {
		program.ExpectVectors()
		columnar.Query.Conditions, r.takesVectors = program.TakeConditions(), takesVectors
	}
}

// KeepBest tells a columnar input that only the first rows in some order are wanted. It may still pass on others.
func (r *Reader) KeepBest(best *parquet.Best) {
	if columnar, ok := r.parser.(*format.Columnar); ok && r.Skips == nil && len(r.Nulls.Texts) == 0 { // or else some would not count
		columnar.Query.Best = best
	}
}

// KeepExtremes tells a columnar input that only the least and the greatest value of each column are wanted, with times
// in UTC. It may still pass on others.
func (r *Reader) KeepExtremes() {
	if columnar, ok := r.parser.(*format.Columnar); ok && r.Skips == nil && len(r.Nulls.Texts) == 0 {
		columnar.Query.OnlyExtremes = true
	}
}

// columnarRows is the rows of a Parquet file. Its scan starts at the first claim, when the columns have been chosen.
type columnarRows struct {
	reader    *Reader
	format    *format.Columnar
	described record.Origin
	footer    parquet.Footer
	columns   []parquet.Column // with those of its directories
	fields    []parquet.Field  // for each of those
	from, to  int              // the row groups

	parquet *parquet.File // nil for a lead
	copied  *os.File      // of a piece of a stream
	scan    atomic.Pointer[parquet.Scan]

	asVectors   bool
	bytesPerRow float64 // for the status line
}

func (f *file) openColumnar(r *Reader, columnar *format.Columnar, in entry) (err error) {
	c := &columnarRows{reader: r, format: columnar}
	f.columnar = c
	var groups *RowGroups
	if f.shape != nil {
		groups, f.origin.Gap = f.shape.Parquet, f.shape.Line
	}
	if groups != nil && groups.Columns != nil {
		c.footer.Columns = groups.Columns
	} else if c.parquet, err = f.findParquet(r, in, groups); err != nil {
		return err
	} else {
		c.footer = c.parquet.Footer()
	}
	c.to = len(c.footer.Groups)
	if groups != nil {
		c.from, c.to = groups.From, groups.To
	} else if size, known := in.Size(); known {
		c.bytesPerRow = float64(size) / float64(max(c.footer.Rows(), 1))
	}
	hasOwn := func(name string) bool {
		return slices.ContainsFunc(c.footer.Columns, func(own parquet.Column) bool { return own.Name == name })
	}
	if err := r.checkConstantRenames(f, hasOwn); err != nil {
		return err
	}
	c.addConstants(f.partition)
	columnar.Describe(f.origin, c.columns)
	err = f.origin.Rename(r.Renames)
	c.described = *f.origin
	return err
}

// addConstants adds the columns of a file's directories, each in the place of any of its own that has the name.
func (c *columnarRows) addConstants(partition source.Partition) {
	c.columns = slices.Clone(c.footer.Columns)
	for i := range c.columns {
		c.fields = append(c.fields, parquet.Field{Column: i})
	}
	for _, constant := range partition {
		column := parquet.Column{Name: string(constant.Name), Kind: parquet.Unknown}
		field := parquet.Field{Column: -1, Constant: fieldOf(string(constant.Value))}
		at := slices.IndexFunc(c.columns, func(own parquet.Column) bool { return own.Name == column.Name || own.IsMember })
		if at < 0 {
			at = len(c.columns)
		}
		if at < len(c.columns) && !c.columns[at].IsMember {
			c.columns[at], c.fields[at] = column, field
		} else {
			c.columns, c.fields = slices.Insert(c.columns, at, column), slices.Insert(c.fields, at, field)
		}
	}
}

func (f *file) findParquet(r *Reader, in entry, groups *RowGroups) (opened *parquet.File, err error) {
	switch {
	case groups != nil && groups.Object != nil:
		opened, err = f.columnar.format.Objects.Open(*groups.Object)
		return opened, store.Named(in.Name, err)
	case groups == nil && in.Object != nil && in.stream == nil:
		const ahead = 16
		for _, next := range r.inputs[:min(ahead, len(r.inputs))] {
			if next.Object != nil {
				f.columnar.format.Objects.Expect(*next.Object)
			}
		}
		opened, err = f.columnar.format.Objects.Open(*in.Object)
		return opened, store.Named(in.Name, err)
	case groups != nil:
		found, err := source.Resolve(string(groups.Path))
		if err != nil {
			return nil, err
		}
		found[0].Name = in.Name
		in.Input = found[0]
	case in.stream != nil:
		opened, f.columnar.copied, err = source.CopyParquet(in.stream, r.TempDir)
		return opened, store.Named(in.Name, err)
	}
	if f.stored, err = in.Open(); err != nil {
		return nil, err
	}
	return f.stored.Parquet(r.TempDir)
}

func (c *columnarRows) start(f *file) error {
	columns, err := c.format.Select(&c.described, c.columns, c.fields)
	if err != nil {
		return err
	} else if c.from == c.to {
		return io.EOF
	}
	c.format.Query.Threads, c.format.Query.Budget = c.reader.Threads, c.reader.ColumnarBudget
	scan, err := c.format.Query.Scan(c.parquet, f.origin, columns, c.from, c.to)
	c.scan.Store(scan)
	c.asVectors = c.reader.takesVectors && c.reader.stepsOf(f) == nil
	return store.Named(f.origin.Name, err)
}

func (c *columnarRows) claim(f *file, slot *pipeline.Slot) (err error) {
	if c.scan.Load() == nil {
		if err := c.start(f); err != nil {
			return err
		}
	}
	if c.asVectors {
		if err = c.scan.Load().Vectors(&slot.Block, func() { _ = c.reader.release(f) }); err == nil { // that only closes it
			f.users.Add(1) // the rows are read after the block has been loaded
		}
	} else {
		block := record.Block{Data: slot.Buffer, ParentRows: slot.Rows}
		err = c.scan.Load().Lines(&block)
		if block.Origin == nil { // there is no block
			return err
		}
		block.Seq, slot.Fault, err = slot.Seq, err, nil
		slot.Block, slot.Buffer, slot.Rows = block, block.Data, block.ParentRows
	}
	progress.Read(int(float64(slot.Lines) * c.bytesPerRow))
	return err
}

func (c *columnarRows) close() {
	if scan := c.scan.Load(); scan != nil {
		scan.Close()
	}
	_ = c.copied.Close() // it may be nil
}
