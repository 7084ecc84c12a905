package encode

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/vector"
)

// pageRows is how many rows make a page. A reader that wants few of them decompresses only those.
const pageRows = 20 << 10

// chunkEncoder turns values into the pages of a column chunk. Each thread needs its own.
type chunkEncoder struct {
	values
	dictionary
	distinct values

	meta                       format.ColumnMetaData // with offsets from the start of out
	out, page, packed, encoded []byte
	narrow                     []int32
}

// encode makes out and meta of the values.
func (e *chunkEncoder) encode() error {
	e.out = e.out[:0]
	e.meta = format.ColumnMetaData{Type: e.physical(), Codec: format.Snappy, NumValues: int64(len(e.levels))}
	encoding, bounded := format.Plain, &e.values
	if e.class != boolean && e.build(&e.values) {
		encoding, bounded = format.RLEDictionary, e.gatherDistinct()
		header := format.DictionaryPageHeader{NumValues: int32(len(e.firsts)), Encoding: format.Plain}
		e.page = bounded.appendPlain(e.page[:0], 0, len(e.firsts))
		if err := e.addPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: given(header)}); err != nil {
			return err
		}
		e.meta.Encoding = append(e.meta.Encoding, format.Plain)
	} else if e.suitsDeltas() {
		encoding = format.DeltaBinaryPacked
	}
	e.meta.Encoding = append(e.meta.Encoding, format.RLE, encoding)
	e.meta.DataPageOffset = int64(len(e.out))
	e.meta.Statistics.NullCount = int64(len(e.levels) - e.count())
	e.meta.Statistics.MinValue, e.meta.Statistics.MaxValue = bounded.bounds()
	from := 0
	for levels := range slices.Chunk(e.levels, pageRows) {
		to := from + bytes.Count(levels, []byte{1})
		if err := e.addDataPage(levels, encoding, from, to); err != nil {
			return err
		}
		from = to
	}
	e.meta.TotalCompressedSize = int64(len(e.out))
	return nil
}

func (e *chunkEncoder) gatherDistinct() *values {
	d := &e.distinct
	d.Type = e.Type
	d.words = d.words[:0]
	d.texts = vector.Texts{Data: e.texts.Data, Spans: d.texts.Spans[:0]}
	if e.isBytes() {
		d.texts.Spans = vector.Gather(vector.Resize(&d.texts.Spans, len(e.firsts)), e.texts.Spans, e.firsts)
	} else {
		d.words = vector.Gather(vector.Resize(&d.words, len(e.firsts)), e.words, e.firsts)
	}
	return d
}

// suitsDeltas is for integers whose differences do not overflow, on which readers disagree.
func (e *chunkEncoder) suitsDeltas() bool {
	limit := map[format.Type]uint64{format.Int32: 1 << 30, format.Int64: 1 << 62}[e.physical()]
	if limit == 0 || len(e.words) == 0 {
		return false
	}
	least, greatest := slices.Min(e.words), slices.Max(e.words)
	return uint64(greatest-least) < limit && (e.physical() == format.Int64 || greatest <= math.MaxInt32)
}

func (e *chunkEncoder) addDataPage(levels []uint8, encoding format.Encoding, from, to int) (err error) {
	if e.encoded, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.encoded, levels); err != nil {
		return err
	}
	e.page = append(binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(e.encoded))), e.encoded...)
	switch {
	case encoding == format.RLEDictionary:
		e.page = appendCodes(e.page, e.codes[from:to], uint(max(1, bits.Len(uint(len(e.firsts)-1)))))
	case encoding == format.Plain || from == to:
		encoding, e.page = format.Plain, e.appendPlain(e.page, from, to)
	case e.physical() == format.Int64:
		e.encoded, err = new(delta.BinaryPackedEncoding).EncodeInt64(e.encoded, e.words[from:to])
		e.page = append(e.page, e.encoded...)
	default:
		narrow := vector.Resize(&e.narrow, to-from)
		for i, word := range e.words[from:to] {
			narrow[i] = int32(word)
		}
		e.encoded, err = new(delta.BinaryPackedEncoding).EncodeInt32(e.encoded, narrow)
		e.page = append(e.page, e.encoded...)
	}
	if err != nil {
		return err
	}
	return e.addPage(format.PageHeader{Type: format.DataPage, DataPageHeader: given(format.DataPageHeader{
		NumValues: int32(len(levels)), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(len(levels) - (to - from))},
	})})
}

// appendCodes packs codes in runs of 504, the most that Spark's own writer makes, and repeats those that are all alike.
func appendCodes(page []byte, codes []int32, width uint) []byte {
	page = append(page, byte(width))
	for run := range slices.Chunk(codes, 504) {
		if !slices.ContainsFunc(run, func(code int32) bool { return code != run[0] }) {
			page = binary.AppendUvarint(page, uint64(len(run))<<1)
			page = binary.LittleEndian.AppendUint32(page, uint32(run[0]))[:len(page)+bitpack.ByteCount(width)]
			continue
		}
		groups := (len(run) + 7) / 8
		page = append(page, byte(groups<<1|1))
		start := len(page)
		page = append(page, make([]byte, groups*int(width))...)
		bitpack.Pack(page[start:], run, width)
	}
	return page
}

func (e *chunkEncoder) addPage(header format.PageHeader) error {
	e.packed = s2.EncodeSnappy(vector.Resize(&e.packed, s2.MaxEncodedLen(len(e.page))), e.page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.page)), int32(len(e.packed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	e.out = append(append(e.out, head...), e.packed...)
	e.meta.TotalUncompressedSize += int64(len(head) + len(e.page))
	return err
}

// appendPlain appends some of the values in the plain encoding.
func (v *values) appendPlain(dst []byte, from, to int) []byte {
	switch v.physical() {
	case format.ByteArray:
		for _, span := range v.texts.Spans[from:to] {
			dst = append(binary.LittleEndian.AppendUint32(dst, span.To-span.From), v.texts.Data[span.From:span.To]...)
		}
	case format.FixedLenByteArray:
		dst = v.appendJoined(dst, from, to)
	case format.Boolean:
		start := len(dst)
		dst = append(dst, make([]byte, (to-from+7)/8)...)
		for i, word := range v.words[from:to] {
			dst[start+i/8] |= byte(word) << (i % 8)
		}
	case format.Int32, format.Float:
		for _, word := range v.words[from:to] {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
		}
	default:
		for _, word := range v.words[from:to] {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(word))
		}
	}
	return dst
}

func (v *values) appendJoined(dst []byte, from, to int) []byte {
	for i := from; i < to; i++ {
		dst = append(dst, v.texts.At(i)...)
	}
	return dst
}
