package parquet

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Nearly all of a footer describes column chunks, of which a job needs few. Decoding them all takes longer than many
// a job does. So only their ends are found here, and the library decodes each when it is first needed.

// rowGroup is what the footer says of a row group.
type rowGroup struct {
	rows, size int64
	encoded    [][]byte // the description of each chunk
	decoded    []atomic.Pointer[chunkInfo]
}

// chunkInfo describes a column chunk. It is empty if it has an error.
type chunkInfo struct {
	format.ColumnChunk
	err error
}

func (g *rowGroup) chunkOf(l *leaf) *chunkInfo {
	info := g.decoded[l.index].Load()
	if info == nil {
		info = new(chunkInfo)
		info.MetaData.Statistics.NullCount = -1 // unless it is stated
		if err := decodeThrift(g.encoded[l.index], &info.ColumnChunk); err != nil {
			*info = chunkInfo{err: err}
		}
		g.decoded[l.index].Store(info)
	}
	return info
}

func decodeThrift[T format.FileMetaData | format.ColumnChunk | format.ColumnIndex | format.OffsetIndex](data []byte, into *T) (err error) {
	defer contain(&err)
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(data)).Decode(into); err != nil {
		return damaged("%v", err)
	}
	return nil
}

// decodeFooter leaves the row groups out of meta.
func decodeFooter(footer []byte) (meta format.FileMetaData, groups []rowGroup, err error) {
	const rowGroupsField = 4
	w, rest := &thriftWalker{data: footer}, footer
	w.eachField(func(id int64, kind byte) bool {
		if id != rowGroupsField || kind != thriftList {
			return false
		}
		if groups != nil { // their rows would be read twice
			w.fail()
		}
		start := w.at
		w.eachStruct(func() { groups = append(groups, w.rowGroup()) })
		rest = slices.Concat(footer[:start], []byte{thriftStruct}, footer[w.at:]) // that is an empty list
		return true
	})
	if w.failed {
		return meta, nil, damaged("the footer is malformed")
	}
	err = decodeThrift(rest, &meta)
	return meta, groups, err
}

func (w *thriftWalker) rowGroup() rowGroup {
	const columnsField, sizeField, rowsField = 1, 2, 3
	g := rowGroup{rows: -1}
	w.eachField(func(id int64, kind byte) bool {
		switch {
		case id == columnsField && kind == thriftList:
			w.eachStruct(func() {
				start := w.at
				w.skip(thriftStruct)
				g.encoded = append(g.encoded, w.data[start:w.at])
			})
		case id == sizeField && kind == thriftInt64:
			g.size = w.integer()
		case id == rowsField && kind == thriftInt64:
			g.rows = w.integer()
		default:
			return false
		}
		return true
	})
	g.decoded = make([]atomic.Pointer[chunkInfo], len(g.encoded))
	return g
}

// The kinds of value in Thrift's compact protocol.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
	thriftUUID
)

// thriftWalker finds the ends of values. Once it has failed, it reads zeros, which end any struct.
type thriftWalker struct {
	data      []byte
	at, depth int
	failed    bool
}

func (w *thriftWalker) fail() { w.at, w.failed = len(w.data), true }

func (w *thriftWalker) byte() byte {
	if w.at == len(w.data) {
		w.failed = true
		return 0
	}
	w.at++
	return w.data[w.at-1]
}

func (w *thriftWalker) advance(size uint64) {
	if size > uint64(len(w.data)-w.at) {
		w.fail()
		return
	}
	w.at += int(size)
}

func (w *thriftWalker) unsigned() uint64 {
	n, size := binary.Uvarint(w.data[w.at:])
	w.at += size
	if size <= 0 {
		w.fail()
	}
	return n
}

func (w *thriftWalker) integer() int64 {
	zigzag := w.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// eachField offers each field of a struct to read, and skips those that it does not take.
func (w *thriftWalker) eachField(read func(id int64, kind byte) (taken bool)) {
	id := int64(0)
	for header := w.byte(); header != 0; header = w.byte() {
		id += int64(header >> 4)
		if header>>4 == 0 {
			id = w.integer()
		}
		kind := header & 0xf
		if isInHeader := kind == thriftTrue || kind == thriftFalse; !isInHeader && (read == nil || !read(id, kind)) {
			w.skip(kind)
		}
	}
}

func (w *thriftWalker) listHeader() (count uint64, kind byte) {
	header := w.byte()
	if count = uint64(header >> 4); count == 0xf {
		count = w.unsigned()
	}
	return count, header & 0xf
}

// eachStruct has read take each element of a list.
func (w *thriftWalker) eachStruct(read func()) {
	count, kind := w.listHeader()
	if count > 0 && kind != thriftStruct {
		w.fail()
	}
	for ; count > 0 && !w.failed; count-- {
		read()
	}
}

func (w *thriftWalker) skip(kind byte) {
	const mostDepth = 32
	w.depth++
	if w.depth > mostDepth {
		w.fail()
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		w.advance(1)
	case thriftInt16, thriftInt32, thriftInt64:
		for w.byte() >= 0x80 {
			continue
		}
	case thriftDouble:
		w.advance(8)
	case thriftUUID:
		w.advance(16)
	case thriftBinary:
		w.advance(w.unsigned())
	case thriftList, thriftSet:
		for count, kind := w.listHeader(); count > 0 && !w.failed; count-- {
			w.skip(kind)
		}
	case thriftStruct:
		w.eachField(nil)
	default: // Parquet has no maps
		w.fail()
	}
	w.depth--
}
