package parquet

import (
	"bytes"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// What both the library and the walker accept, they read alike.
func FuzzFooter(f *testing.F) {
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{PathInSchema: []string{"a"}, NumValues: 300, Statistics: format.Statistics{MinValue: []byte{0, 1}}}}
	group := format.RowGroup{Columns: make([]format.ColumnChunk, 16), NumRows: 300, SortingColumns: []format.SortingColumn{{Descending: true}}}
	group.Columns[15] = chunk
	seed, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{RowGroups: []format.RowGroup{group, group}, CreatedBy: "w"})
	if meta, groups, _ := decodeFooter(seed); err != nil || meta.CreatedBy != "w" || len(groups) != 2 || groups[1].chunkOf(&leaf{index: 15}).MetaData.NumValues != 300 {
		f.Fatal("the seed is misread", err)
	}
	// The library always writes a count of nulls, so that is made the next field.
	counted, _ := thrift.Marshal(new(thrift.CompactProtocol), &format.ColumnChunk{MetaData: format.ColumnMetaData{Statistics: format.Statistics{NullCount: 42}}})
	uncounted := rowGroup{encoded: [][]byte{bytes.Replace(counted, []byte{0x36, 84}, []byte{0x46, 84}, 1)}, decoded: make([]atomic.Pointer[chunkInfo], 1)}
	if stated := uncounted.chunkOf(new(leaf)).MetaData.Statistics; stated.DistinctCount != 42 || stated.NullCount != -1 {
		f.Fatalf("a count of nulls that is not stated is read as %+v", stated)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, footer []byte) {
		var want format.FileMetaData
		_, groups, err := decodeFooter(footer)
		if err != nil || decodeThrift(footer, &want) != nil || len(groups) != len(want.RowGroups) {
			return
		}
		for i, group := range want.RowGroups {
			if groups[i].rows >= 0 && groups[i].rows != group.NumRows {
				t.Fatalf("row group %d has %d rows, want %d", i, groups[i].rows, group.NumRows)
			}
		}
	})
}
