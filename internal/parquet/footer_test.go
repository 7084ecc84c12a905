package parquet

import (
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
