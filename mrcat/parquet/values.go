package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// A span is the place of a value's text.
type span struct{ start, size uint32 }

// cells are the texts of consecutive values. text is followed by padding.
type cells struct {
	text  []byte
	spans []span
}

func (c *cells) at(i int) []byte { return c.text[c.spans[i].start:][:c.spans[i].size] }

// values makes cells of the values in a leaf's pages. Rarer encodings are first turned into the plain one.
type values struct {
	*leaf
	dictionary cells
	indexed    bool
	indexes    hybrid
	data       []byte // plain values
	offset     int    // in data

	numbers                   []int32
	printed, replaced, joined []byte
	offsets                   []uint32 // in joined
}

func (v *values) loadDictionary(data []byte, count int) (err error) {
	if count < 0 || count > 8*len(data) {
		return errShortRuns
	}
	if err := v.load(format.Plain, data, count); err != nil {
		return err
	}
	v.dictionary.spans = resized(v.dictionary.spans, count)
	text, err := v.next(v.dictionary.spans)
	v.dictionary.text = padded(append(v.dictionary.text[:0], text...), len(text))
	return err
}

// load starts on a page, which has at most count values.
func (v *values) load(encoding format.Encoding, data []byte, count int) (err error) {
	v.data, v.offset = data, 0
	v.indexed = encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // files still have it
	switch {
	case len(data) == 0: // all are null
		v.indexes.reset(nil, 0)
	case v.indexed:
		v.indexes.reset(data[1:], uint(data[0]))
	case v.physical == format.Boolean:
		return v.loadBooleans(encoding, data, count)
	case encoding != format.Plain:
		if v.replaced, err = v.toPlain(v.replaced[:0], encoding, data); err != nil {
			return err
		}
		v.replaced = padded(v.replaced, len(v.replaced))
		v.data = v.replaced
	}
	return nil
}

// loadBooleans takes them for indexes into a dictionary of two words.
func (v *values) loadBooleans(encoding format.Encoding, data []byte, count int) error {
	v.indexed, v.dictionary = true, cells{append(padded(v.dictionary.text[:0], 9)[:0], "falsetrue"...), []span{{0, 5}, {5, 4}}}
	switch {
	case encoding == format.Plain:
		v.indexes.reset(data, 1)
		v.indexes.groups = (count + 7) / 8
	case encoding == format.RLE && len(data) >= 4:
		v.indexes.reset(data[4:], 1)
	default:
		return fmt.Errorf("booleans in the encoding %v cannot be read", encoding)
	}
	return nil
}

func (v *values) toPlain(dst []byte, encoding format.Encoding, data []byte) (plain []byte, err error) {
	var offsets []uint32
	switch {
	case encoding == format.DeltaBinaryPacked && (v.physical == format.Int32 || v.physical == format.Int64):
		plain, err = sumDeltas(dst, data, v.width)
	case encoding == format.DeltaByteArray && v.physical == format.FixedLenByteArray:
		plain, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(dst, data, v.width)
	case encoding == format.ByteStreamSplit && v.width > 0:
		plain, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(dst, data, v.width)
	case encoding == format.DeltaByteArray && v.width == 0:
		v.joined, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(v.joined[:0], data, v.offsets[:0])
	case encoding == format.DeltaLengthByteArray && v.width == 0:
		v.joined, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(v.joined[:0], data, v.offsets[:0])
	default:
		return nil, fmt.Errorf("the encoding %v cannot be read", encoding)
	}
	if err != nil {
		return nil, damaged("%v", err)
	}
	if v.width == 0 {
		plain, v.offsets = dst, offsets
		for i := 1; i < len(offsets); i++ {
			plain = append(binary.LittleEndian.AppendUint32(plain, offsets[i]-offsets[i-1]), v.joined[offsets[i-1]:offsets[i]]...)
		}
	}
	return plain, nil
}

// sumDeltas adds in 64 bits whatever the width, because DuckDB does not wrap the differences of 32-bit values:
// they may need 33 bits, and an unsigned first value may exceed the signed range. The low bits are right either way.
func sumDeltas(dst, data []byte, width int) ([]byte, error) {
	sums, err := new(delta.BinaryPackedEncoding).DecodeInt64(unsafecast.Slice[int64](dst), data)
	if width == 8 {
		return unsafecast.Slice[byte](sums), err
	}
	narrow := unsafecast.Slice[int32](sums)[:len(sums)]
	for i, sum := range sums {
		narrow[i] = int32(sum)
	}
	return unsafecast.Slice[byte](narrow), err
}

// next fills spans with the places of the next values in text, which lasts until the next call.
func (v *values) next(spans []span) (text []byte, err error) {
	switch {
	case v.indexed:
		return v.dictionary.text, v.lookUp(spans)
	case v.width == 0:
		err = v.cutVarying(spans)
	default:
		err = v.cutFixed(spans)
	}
	if err != nil || v.print == nil {
		return v.data, err
	}
	data, printed, printValue := v.data, v.printed[:0], v.print
	for i, s := range spans {
		start := len(printed)
		printed = printValue(printed, data[s.start:s.start+s.size])
		spans[i] = span{uint32(start), uint32(len(printed) - start)}
	}
	v.printed = padded(printed, len(printed))
	return v.printed, nil
}

func (v *values) lookUp(spans []span) error {
	v.numbers = resized(v.numbers, len(spans))
	if err := v.indexes.read(v.numbers); err != nil {
		return err
	}
	known := v.dictionary.spans
	for i, index := range v.numbers {
		if uint(index) >= uint(len(known)) {
			return damaged("an index lies outside its dictionary")
		}
		spans[i] = known[index]
	}
	return nil
}

func (v *values) cutFixed(spans []span) error {
	offset, width := v.offset, v.width
	if v.offset += len(spans) * width; v.offset > len(v.data) {
		return errShortRuns
	}
	for i := range spans {
		spans[i] = span{uint32(offset + i*width), uint32(width)}
	}
	return nil
}

func (v *values) cutVarying(spans []span) error {
	data, offset := v.data, v.offset
	for i := range spans {
		if offset += 4; offset > len(data) {
			return errShortRuns
		}
		size := binary.LittleEndian.Uint32(data[offset-4 : offset])
		spans[i] = span{uint32(offset), size}
		offset += int(size)
	}
	v.offset = offset
	if offset > len(data) {
		return errShortRuns
	}
	return nil
}

// resized returns a slice of the given length, with any content.
func resized[T span | int32](s []T, size int) []T {
	if cap(s) < size {
		return make([]T, size)
	}
	return s[:size]
}
