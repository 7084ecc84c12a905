package parquet

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func given[T any](value T) thrift.Null[T] { return thrift.Null[T]{V: value, Valid: true} }

func marshal[T format.PageHeader | format.FileMetaData](t *testing.T, value *T) []byte {
	t.Helper()
	data, err := thrift.Marshal(new(thrift.CompactProtocol), value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// onePage makes a file of one leaf, in a layout that no writer at hand has. Each element is the parent of the next.
func onePage(t *testing.T, elements []format.SchemaElement, rows int64, header format.PageHeader, page []byte) []byte {
	t.Helper()
	elements = append([]format.SchemaElement{{Name: "root"}}, elements...)
	for i := range elements[1:] {
		elements[i].NumChildren = given[int32](1)
	}
	header.CompressedPageSize = int32(len(page))
	data := append(append([]byte("PAR1"), marshal(t, &header)...), page...)
	chunk := format.ColumnMetaData{
		Type: elements[len(elements)-1].Type.V, NumValues: int64(header.DataPageHeader.V.NumValues), DataPageOffset: 4, TotalCompressedSize: int64(len(data) - 4),
	}
	if int(header.UncompressedPageSize) != len(page) {
		chunk.Codec = format.Zstd
	}
	footer := marshal(t, &format.FileMetaData{Schema: elements, RowGroups: []format.RowGroup{{NumRows: rows, Columns: []format.ColumnChunk{{MetaData: chunk}}}}})
	return append(binary.LittleEndian.AppendUint32(append(data, footer...), uint32(len(footer))), "PAR1"...)
}

func TestOldLayoutsOfListsAndMaps(t *testing.T) {
	group := func(name string, how format.FieldRepetitionType, annotations ...deprecated.ConvertedType) format.SchemaElement {
		e := format.SchemaElement{Name: name, RepetitionType: given(how)}
		for _, annotation := range annotations {
			e.ConvertedType = given(annotation)
		}
		return e
	}
	number := func(name string, how format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: given(how), Type: given(format.Int32)}
	}
	list := group("l", format.Required, deprecated.List)
	for want, layout := range map[string]struct {
		elements []format.SchemaElement
		greatest uint8 // both levels of the second value
	}{
		`{"1":null,"2":null}`: {[]format.SchemaElement{group("m", format.Required, deprecated.Map), group("key_value", format.Repeated), number("key", format.Required)}, 1},
		`[{"n":[1,2]}]`:       {[]format.SchemaElement{list, group("bag", format.Repeated), number("n", format.Repeated)}, 2},
		`[[1,2]]`:             {[]format.SchemaElement{list, group("array", format.Repeated, deprecated.List), number("array", format.Repeated)}, 2},
		`[{"n":1},{"n":2}]`:   {[]format.SchemaElement{list, group("l_tuple", format.Repeated), number("n", format.Required)}, 1},
		`[1,2]`:               {[]format.SchemaElement{list, number("n", format.Repeated)}, 1},
	} {
		var page []byte
		for _, levels := range [][]uint8{{0, layout.greatest}, {layout.greatest, layout.greatest}} {
			runs, _ := (&rle.Encoding{BitWidth: int(layout.greatest)}).EncodeLevels(nil, levels)
			page = append(binary.LittleEndian.AppendUint32(page, uint32(len(runs))), runs...)
		}
		page = append(page, 1, 0, 0, 0, 2, 0, 0, 0)
		header := format.PageHeader{UncompressedPageSize: int32(len(page))}
		header.DataPageHeader = given(format.DataPageHeader{NumValues: 2, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE})
		if got, err := rowsOf(t, onePage(t, layout.elements, 1, header, page), false, selection{}); got != want+"\n" {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
}

func TestAHugeValueIsRefusedBeforeItIsDecompressed(t *testing.T) {
	header := format.PageHeader{UncompressedPageSize: 1 << 30, DataPageHeader: given(format.DataPageHeader{NumValues: 2})}
	data := onePage(t, []format.SchemaElement{{Name: "s", Type: given(format.ByteArray)}}, 2, header, []byte("not zstd"))
	if _, err := rowsOf(t, data, false, selection{}); !errors.Is(err, errLongValue) {
		t.Error(err)
	}
}
