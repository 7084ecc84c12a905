package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/clitest"
)

// libraryValues decodes a page's values with parquet-go, and gives each in the plain encoding.
func libraryValues(l *leaf, encoding format.Encoding, data []byte) (values [][]byte, err error) {
	defer contain(&err)
	var joined []byte
	var offsets []uint32
	width := l.width
	switch {
	case encoding == format.RLEDictionary:
		var codes []int32
		codes, err = new(rle.DictionaryEncoding).DecodeInt32(nil, data)
		joined, width = unsafecast.Slice[byte](codes), 4
	case encoding == format.DeltaBinaryPacked: // the library misreads the 33-bit differences of 32-bit values
		var sums []int64
		sums, err = new(delta.BinaryPackedEncoding).DecodeInt64(nil, data)
		for _, sum := range sums {
			joined = binary.LittleEndian.AppendUint64(joined, uint64(sum))[:len(joined)+width]
		}
	case encoding == format.ByteStreamSplit:
		joined, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, data, width)
	case encoding == format.DeltaLengthByteArray:
		joined, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
	case encoding == format.DeltaByteArray:
		joined, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, data, nil)
	case width == 0:
		joined, offsets, err = new(plain.Encoding).DecodeByteArray(nil, data, nil)
	default:
		joined = data[:len(data)/width*width]
	}
	for i := 1; i < len(offsets) && err == nil; i++ {
		values = append(values, joined[offsets[i-1]:offsets[i]])
	}
	if offsets == nil && width > 0 {
		values = slices.Collect(slices.Chunk(joined, width))
	}
	return values, err
}

// compareWithLibrary reads a page in windows of any size, and skips some. It returns our decoder's refusal.
func compareWithLibrary(t *testing.T, l *leaf, encoding format.Encoding, data []byte, want [][]byte) error {
	t.Helper()
	v, p, r := values{leaf: l}, new(pool), rand.New(rand.NewPCG(uint64(len(data)), 1))
	if err := v.load(encoding, append(padded(nil, len(data))[:0], data...), len(want)); err != nil {
		return err
	}
	for len(want) > 0 {
		count := 1 + r.IntN(min(len(want), 1<<r.IntN(11)))
		codes, isSkipped := make([]uint32, count), r.IntN(4) == 0
		var err error
		switch {
		case isSkipped:
			err = v.skip(p, count)
		case v.isIndexed():
			err = v.indexes.read(codes)
		default:
			err = v.read(p, count)
		}
		for i := 0; i < count && err == nil && !isSkipped; i++ {
			got := binary.LittleEndian.AppendUint32(nil, codes[i])
			if !v.isIndexed() && l.isInteger() {
				got = binary.LittleEndian.AppendUint64(nil, uint64(p.integers[i]))[:l.width]
			} else if !v.isIndexed() {
				got = p.bytesOf(i)
			}
			if !bytes.Equal(got, want[i]) {
				t.Fatalf("%v in %v, %d from the end: got %x, the library %x", l.physical, encoding, len(want)-i, got, want[i])
			}
		}
		if want = want[count:]; err != nil {
			return err
		}
	}
	return nil
}

// eachPage passes on the values of each data page that DuckDB and Polars write, over the whole ranges of the types.
func eachPage(t testing.TB, rows int, use func(l *leaf, encoding format.Encoding, data []byte)) {
	t.Helper()
	dir := t.TempDir()
	query := fmt.Sprintf(`SELECT (hash(i) %% 4294967296)::UINTEGER a, (hash(i) %% 4294967296 - 2147483648::BIGINT)::INTEGER b, hash(i) c,
		(hash(i)::HUGEINT - 9223372036854775808)::BIGINT d, hash(i) >> (i // 64 %% 64) e, IF(hash(i) %% 5 = 0, NULL, i * 3) f, hash(i) / (i + 7) g,
		(hash(i) / 3)::FLOAT h, hash(i)::DECIMAL(38, 9) j, md5(i::TEXT)[:i %% 33] k, 'k' || hash(i // 9) %% 7 l, hash(i) %% 600 m FROM range(%d) t(i)`, rows)
	duckdb(t, fmt.Sprintf("COPY (%s) TO '%s/1.parquet'; COPY (%[1]s) TO '%[2]s/2.parquet' (PARQUET_VERSION V2)", query, dir))
	clitest.Python(t, "polars", fmt.Sprintf("import polars; polars.read_parquet('%s/1.parquet').write_parquet('%[1]s/3.parquet', data_page_size=9000)", dir))
	paths, _ := filepath.Glob(dir + "/*")
	for _, path := range paths {
		data := contentOf(t, path)
		f, err := Open(bytes.NewReader(data), int64(len(data)), false)
		for i := 0; err == nil && i < len(f.fields); i++ {
			c := chunk{values: values{leaf: f.fields[i].leaves[0]}}
			for err = c.open(f, &f.groups[0], 1); err == nil && c.left > 0; c.left -= c.leftInPage {
				_, err = c.nextPage(0)
				page := c.pages.plain // behind the length of its levels, and those
				encoding := c.pages.header.DataPageHeader.V.Encoding
				if c.values.isIndexed() {
					encoding = format.RLEDictionary
				}
				use(c.values.leaf, encoding, bytes.Clone(page[4+binary.LittleEndian.Uint32(page):]))
			}
		}
		if err != nil {
			t.Fatal(path, err)
		}
	}
}

func TestPagesAgreeWithTheLibrary(t *testing.T) {
	seen := map[format.Encoding]bool{}
	eachPage(t, 9000, func(l *leaf, encoding format.Encoding, data []byte) {
		want, err := libraryValues(l, encoding, data)
		if err == nil {
			err = compareWithLibrary(t, l, encoding, data, want)
		}
		if seen[encoding] = true; err != nil || len(want) == 0 {
			t.Errorf("%v in %v, of %d values: %v", l.physical, encoding, len(want), err)
		}
	})
	if len(seen) < 5 {
		t.Errorf("the files have only %v", seen)
	}
}

// FuzzPages demands that what both decoders accept is the same, and that ours never panics.
func FuzzPages(f *testing.F) {
	eachPage(f, 300, func(l *leaf, encoding format.Encoding, data []byte) { f.Add(uint8(l.physical), uint8(encoding), data) })
	prefixed, _ := new(delta.ByteArrayEncoding).EncodeByteArray(nil, []byte("abcabdabdd"), []uint32{0, 3, 6, 10})
	f.Add(uint8(format.ByteArray), uint8(format.DeltaByteArray), prefixed)
	f.Add(uint8(format.Int32), uint8(format.RLEDictionary), []byte{3, 0, 2, 0, 2, 1}) // decoders disagree on a run of no values
	f.Fuzz(func(t *testing.T, physical, encoding uint8, data []byte) {
		l := newLeaf(&format.SchemaElement{Type: given(format.Type(physical)), TypeLength: given[int32](16)}, 0, levels{})
		v, p := values{leaf: l}, new(pool)
		isKnown := l.err == nil && l.physical != format.Boolean && encoding != 2 // the old name of RLE_DICTIONARY
		if !isKnown || v.load(format.Encoding(encoding), append(padded(nil, len(data))[:0], data...), 0) != nil {
			return
		}
		for count := 0; v.skip(p, 512) == nil; count++ {
			if count == 100 { // a few bytes can stand for more than the library has memory for
				return
			}
		}
		if len(v.indexes.data) > 0 { // and so can the runs after one that we refuse
			return
		}
		if want, err := libraryValues(l, format.Encoding(encoding), data); err == nil {
			_ = compareWithLibrary(t, l, format.Encoding(encoding), data, want) // a refusal is no wrong value
		}
	})
}
