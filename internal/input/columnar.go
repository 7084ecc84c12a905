package input

import (
	"io"
	"os"
	"sync"

	"mrtools/internal/delegate"
	"mrtools/internal/format"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// RowGroups is a piece of a Parquet file. It has no bytes on the stream: the tool opens the file itself, since only
// it knows which columns it needs.
type RowGroups struct {
	Path     sealed.Text      `json:",omitempty"`
	Object   *delegate.Object `json:",omitempty"` // in place of Path
	From, To int

	// Columns, if not nil, makes the piece a lead: it has these columns, no rows, and no file.
	Columns []delegate.Column `json:",omitempty"`
}

// columnarRows is the text of a Parquet file. mrcat starts on it at the first Read, when the columns have been chosen.
type columnarRows struct {
	format    format.Columnar
	described record.Origin
	parquet   delegate.Parquet
	selection delegate.Selection
	copied    *os.File // of a piece of a stream

	starting sync.Mutex
	rows     io.ReadCloser
}

func (f *file) openColumnar(r *Reader, columnar format.Columnar, in entry) (err error) {
	c := &columnarRows{format: columnar, selection: delegate.Selection{Threads: r.Threads}}
	f.columnar, f.text = c, &source.Text{Reader: c}
	var groups *RowGroups
	if f.shape != nil {
		groups, f.origin.Gap = f.shape.Parquet, f.shape.Line
	}
	var footer delegate.Footer
	if groups != nil && groups.Columns != nil {
		footer.Columns = groups.Columns
	} else if c.parquet, err = f.findParquet(r, in, groups); err != nil {
		return err
	} else if footer, err = c.parquet.Footer(); err != nil {
		return store.Named(in.Name, err)
	}
	c.selection.To = len(footer.Groups)
	if groups != nil {
		c.selection.From, c.selection.To = groups.From, groups.To
	}
	columnar.Describe(f.origin, footer.Columns)
	c.described = *f.origin
	return nil
}

func (f *file) findParquet(r *Reader, in entry, groups *RowGroups) (p delegate.Parquet, err error) {
	switch {
	case groups != nil && groups.Object != nil:
		return delegate.Parquet{Object: *groups.Object}, nil
	case groups != nil:
		found, err := source.Resolve(string(groups.Path))
		if err != nil {
			return p, err
		}
		in.Input = found[0]
	case in.stream != nil:
		if f.columnar.copied, err = temp.File(r.TempDir); err == nil {
			_, err = io.Copy(f.columnar.copied, in.stream)
		}
		return delegate.Parquet{File: f.columnar.copied}, store.Named(in.Name, err)
	}
	if f.stored, err = in.Open(); err != nil {
		return p, err
	}
	return f.stored.Parquet(r.TempDir)
}

func (c *columnarRows) Read(p []byte) (n int, err error) {
	if c.rows == nil {
		if c.selection.Columns, err = c.format.Select(&c.described); err != nil {
			return 0, err
		} else if c.selection.From == c.selection.To {
			return 0, io.EOF
		}
		c.starting.Lock()
		c.rows, err = c.parquet.Rows(c.selection)
		c.starting.Unlock()
		if err != nil {
			return 0, err
		}
	}
	return c.rows.Read(p)
}

func (c *columnarRows) close() {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.rows != nil {
		_ = c.rows.Close()
	}
	_ = c.copied.Close() // it may be nil
}
