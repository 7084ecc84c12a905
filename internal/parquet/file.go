// Package parquet reads Parquet files: as vectors for a tool that can take them, and otherwise as lines of TSV.
//
// parquet-go decodes the metadata (footer.go). Pages are read here, because the speed lies in what is never done. Statistics rule
// out row groups and pages (limits.go, statistics.go). Of the rest, a column is decoded only where rows have met the
// conditions before it (reader.go), and a dictionary's entries are tested, printed or made numbers once (pool.go).
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/codec"
	"mrtools/internal/hint"
)

// File is an open Parquet file. It is safe for concurrent use.
type File struct {
	data   io.ReaderAt
	size   int64
	remote bool
	groups []rowGroup
	fields []*node // the columns, and then the members of those that are structs
	width  int     // how many are columns
	orders []format.ColumnOrder
	writer string
	tail   []byte // it was read with the footer, and is all of a small file
}

func damaged(what string, args ...any) error {
	return fmt.Errorf("damaged Parquet data: "+what, args...)
}

// contain makes an error of a panic, which damage may cause in a decoder.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}

// Open reads the footer. remote says that a read takes long to start, so that few and large ones are best.
func Open(data io.ReaderAt, size int64, remote bool) (f *File, err error) {
	defer contain(&err)
	f = &File{data: data, size: size, remote: remote}
	footer, err := f.readFooter()
	if err != nil {
		return nil, err
	}
	meta, groups, err := decodeFooter(footer)
	if err != nil {
		return nil, err
	}
	var leaves int
	if f.fields, leaves, err = parseSchema(meta.Schema); err != nil {
		return nil, err
	}
	f.width = len(f.fields)
	f.groups = groups
	f.orders = meta.ColumnOrders
	f.writer = meta.CreatedBy
	for _, field := range f.fields[:f.width] {
		f.fields = append(f.fields, field.members()...)
	}
	var rows int64
	for i := range f.groups {
		rows += f.groups[i].rows
		if f.groups[i].rows < 0 || f.groups[i].rows > 1<<36 || len(f.groups[i].encoded) != leaves {
			return nil, damaged("row group %d does not fit the schema", i+1)
		}
	}
	if rows < meta.NumRows { // some writers leave the total at 0
		return nil, damaged("the row groups have %d of %d rows", rows, meta.NumRows)
	}
	return f, nil
}

func (f *File) readFooter() ([]byte, error) {
	const magic, trailer, guess = "PAR1", 8, 64 << 10
	tail, err := f.read(nil, max(0, f.size-guess), min(f.size, guess))
	if err != nil {
		return nil, err
	}
	f.tail = tail
	end := len(tail) - trailer
	switch {
	case end >= 0 && string(tail[end+4:]) == "PARE":
		return nil, errEncrypted
	case end < 0 || string(tail[end+4:]) != magic:
		return nil, f.noFooter()
	}
	length := int64(binary.LittleEndian.Uint32(tail[end:]))
	switch {
	case length > f.size-trailer:
		return nil, damaged("the footer is longer than the file")
	case length <= int64(end):
		return tail[end-int(length) : end], nil
	}
	return f.read(nil, f.size-trailer-length, length)
}

func (f *File) noFooter() error {
	head, _ := f.read(nil, 0, min(f.size, codec.MagicSize)) // it only chooses the message
	if codec.IsParquet(head) {
		return errors.New("the Parquet file is truncated: it has no footer")
	} else if compression := codec.Sniff(head); compression != codec.Plain {
		return hint.Errorf("if it holds one, pipe that in, from "+string(compression)+" -dc", "this is %s data, not a Parquet file", compression)
	}
	return hint.Errorf("give --from parquet only Parquet files, as with *.parquet", "this is not a Parquet file")
}

// read appends size bytes of the file to dst.
func (f *File) read(dst []byte, offset, size int64) ([]byte, error) {
	start := len(dst)
	dst = padded(dst, start+int(size))
	if inTail := offset - (f.size - int64(len(f.tail))); inTail >= 0 && offset+size <= f.size {
		copy(dst[start:], f.tail[inTail:])
		return dst, nil
	}
	n, err := f.data.ReadAt(dst[start:], offset)
	if int64(n) == size {
		return dst, nil
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the file shrank while it was read")
	}
	return dst[:start], err
}

// Footer is what a Parquet file says of itself.
type Footer struct {
	Columns []Column
	Groups  []RowGroup
}

// Column is a field of the rows. All that is nested in it makes one value.
type Column struct {
	Name     string
	Kind     Kind
	Type     string // as --types spells it
	IsMember bool   `json:",omitempty"` // of a struct, which has it too. These come last.
}

// RowGroup is a run of rows that can be read by itself. Size counts its bytes before compression.
type RowGroup struct {
	Rows, Size int64
}

// Rows counts those of all row groups.
func (f Footer) Rows() (rows int64) {
	for _, group := range f.Groups {
		rows += group.Rows
	}
	return rows
}

// ReadFooter is Open and Footer.
func ReadFooter(data io.ReaderAt, size int64) (Footer, error) {
	f, err := Open(data, size, false)
	if err != nil {
		return Footer{}, err
	}
	return f.Footer(), nil
}

// Footer describes the file.
func (f *File) Footer() (footer Footer) {
	for i, field := range f.fields {
		column := Column{Name: field.name, Kind: JSON, Type: "json", IsMember: i >= f.width}
		if field.shape == scalar {
			column.Kind, column.Type = field.leaves[0].kind, field.leaves[0].typeName
		}
		footer.Columns = append(footer.Columns, column)
	}
	for i := range f.groups {
		footer.Groups = append(footer.Groups, RowGroup{Rows: f.groups[i].rows, Size: f.groups[i].size})
	}
	return footer
}
