package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// values decodes the values of a page, which are those of its entries that are not null.
type values struct {
	*leaf
	encoding format.Encoding // Plain, RLEDictionary or one of the three of differences
	indexes  hybrid
	data     []byte // plain values, or the bytes that lengths tell of; followed by padding

	numbers, prefixes deltas // numbers are the values themselves, or lengths
	previous          []byte // the last value, which the next may share a prefix with

	unsplit         []byte
	lengths, shared []int64
}

// load starts on a page, which has at most count values.
func (v *values) load(encoding format.Encoding, data []byte, count int) (err error) {
	v.encoding, v.data = encoding, data
	isBytes := v.physical == format.ByteArray || v.physical == format.FixedLenByteArray
	switch {
	case len(data) == 0: // all are null
		v.encoding = format.Plain
	case v.physical == format.Boolean:
		return v.loadBooleans(count)
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // files still have it
		v.encoding = format.RLEDictionary
		v.indexes.reset(data[1:], uint(data[0]))
	case encoding == format.Plain:
	case encoding == format.DeltaBinaryPacked && v.isInteger():
		return v.numbers.reset(data)
	case encoding == format.DeltaLengthByteArray && v.width == 0:
		return v.cutLengths(&v.numbers)
	case encoding == format.DeltaByteArray && isBytes:
		v.previous = v.previous[:0]
		if v.cutLengths(&v.prefixes) != nil {
			return errDeltas
		}
		return v.cutLengths(&v.numbers)
	case encoding == format.ByteStreamSplit && v.width > 0:
		if v.unsplit, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(v.unsplit[:0], data, v.width); err != nil {
			return damaged("%v", err)
		}
		v.unsplit = padded(v.unsplit, len(v.unsplit))
		v.encoding, v.data = format.Plain, v.unsplit
	default:
		return fmt.Errorf("the encoding %v cannot be read", encoding)
	}
	return nil
}

// loadBooleans takes them for indexes into a dictionary of two words.
func (v *values) loadBooleans(count int) error {
	switch {
	case v.encoding == format.Plain:
		v.indexes.reset(v.data, 1)
		v.indexes.groups = (count + 7) / 8
	case v.encoding == format.RLE && len(v.data) >= 4:
		v.indexes.reset(v.data[4:], 1)
	default:
		return fmt.Errorf("booleans in the encoding %v cannot be read", v.encoding)
	}
	v.encoding = format.RLEDictionary
	return nil
}

func (v *values) cutLengths(lengths *deltas) (err error) {
	if err = lengths.reset(v.data); err == nil {
		v.data, err = lengths.rest()
	}
	return err
}

func (v *values) isIndexed() bool { return v.encoding == format.RLEDictionary }

// atOnce returns how many values may be read together. Shared prefixes can make each as long as its page.
func (v *values) atOnce() int {
	if v.encoding == format.DeltaByteArray {
		return min(windowSize, 1+record.MaxLine/(1+len(v.data)+len(v.previous)))
	}
	return windowSize
}

// skip passes over values. It may use the pool for that.
func (v *values) skip(scratch *pool, count int) error {
	switch {
	case v.isIndexed():
		return v.indexes.skip(count)
	case v.encoding == format.Plain && v.width > 0:
		_, err := v.cut(count * v.width)
		return err
	}
	return v.read(scratch, count)
}

func (v *values) cut(size int) (data []byte, err error) {
	if size > len(v.data) {
		return nil, errShortRuns
	}
	data, v.data = v.data[:size], v.data[size:]
	return data, nil
}

// read puts the next values of a page that is not indexed in a pool, which may point into the page.
func (v *values) read(p *pool, count int) (err error) {
	p.reset(v.leaf, count)
	switch {
	case v.encoding == format.DeltaBinaryPacked:
		p.integers = vector.Resize(&p.own.Units, count)
		err = v.numbers.read(p.integers)
		if v.width == 4 {
			for i, sum := range p.integers {
				p.integers[i] = v.widen(int32(sum))
			}
		}
	case v.encoding != format.Plain:
		err = v.readByLengths(p)
	case v.width == 0:
		err = v.readVarying(p)
	default:
		if p.stored.Data, err = v.cut(count * v.width); err == nil && v.isInteger() {
			v.readIntegers(p)
		}
	}
	return err
}

func (v *values) readIntegers(p *pool) {
	if v.width == 8 {
		p.integers = littleEndian[int64](p.stored.Data)
		return
	}
	p.integers = vector.Resize(&p.own.Units, p.count)
	wide, mask := p.integers, v.widen(-1)
	for i, n := range littleEndian[int32](p.stored.Data)[:len(wide)] {
		wide[i] = int64(n) & mask
	}
}

// readVarying clears the length before each value, so that the values' bytes can be searched as one.
func (v *values) readVarying(p *pool) error {
	data, spans, offset := v.data, vector.Resize(&p.own.Spans, p.count), 0
	for i := range spans {
		offset += 4
		if offset > len(data) {
			return errShortRuns
		}
		length := data[offset-4 : offset]
		end := offset + int(binary.LittleEndian.Uint32(length))
		binary.LittleEndian.PutUint32(length, 0)
		spans[i], offset = vector.Span{From: uint32(offset), To: uint32(end)}, end
	}
	data, err := v.cut(offset)
	p.stored = vector.Texts{Data: data, Spans: spans}
	return err
}

func (v *values) readByLengths(p *pool) (err error) {
	lengths, spans := vector.Resize(&v.lengths, p.count), vector.Resize(&p.own.Spans, p.count)
	if err := v.numbers.read(lengths); err != nil {
		return err
	}
	size := 0
	for i, length := range lengths {
		end := size + int(uint32(length))
		spans[i], size = vector.Span{From: uint32(size), To: uint32(end)}, end
	}
	p.stored.Spans = spans
	if p.stored.Data, err = v.cut(size); err != nil || v.encoding == format.DeltaLengthByteArray {
		return err
	}
	return v.addPrefixes(p)
}

// addPrefixes completes values of which the pool has only the ends.
func (v *values) addPrefixes(p *pool) error {
	shared := vector.Resize(&v.shared, p.count)
	if err := v.prefixes.read(shared); err != nil {
		return err
	}
	data, previous := p.own.Data[:0], v.previous
	for i, length := range shared {
		if int(uint32(length)) > len(previous) {
			return errDeltas
		}
		start := len(data)
		data = append(append(data, previous[:uint32(length)]...), p.stored.At(i)...)
		if previous = data[start:]; v.width > 0 && len(previous) != v.width {
			return errDeltas
		}
		p.stored.Spans[i] = vector.Span{From: uint32(start), To: uint32(len(data))}
	}
	v.previous, p.own.Data = append(v.previous[:0], previous...), padded(data, len(data))
	p.stored.Data = p.own.Data
	return nil
}

// littleEndian views stored numbers in place. The platforms that the tools run on are all of that order, and
// need no alignment.
func littleEndian[T int32 | int64 | uint64 | float32 | float64](data []byte) []T {
	return memory.View[T](data)
}
