package extsort

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/memory"
)

// A run is a list of records on a stream: extents, and then a trailer.
//
//	extent:  u32 length, u32 runFormat, u64 XXH64 of the records, the records
//	trailer: u32 0, u32 runFormat, u64 chain of the extents' lengths and checksums
//	record:  uvarint value length, uvarint key length × 2 + 1, uvarint offset of the key in the value, value
//	     or  uvarint value length, uvarint key length × 2, key, value
//
// Without the trailer, a sender that crashed would look like one that had finished.
const (
	runFormat  = 'm' | 'r'<<8 | 'r'<<16 | 1<<24
	headerSize = 16
	maxExtent  = 1<<32 - 1
)

// DefaultExtent is the extent size of runs that are read by a merge with a fair budget.
const DefaultExtent = 128 * memory.KiB

// ErrDamagedRun means that a run is not as it was written.
var ErrDamagedRun = errors.New("sorted run is damaged or cut short")

// RunWriter writes records to a stream, through Add or through Sink.
type RunWriter struct {
	w          io.Writer
	extentSize int
	open       extentBuilder
	chain      uint64
	largest    int
}

// NewRunWriter returns a writer whose extents take about extentSize bytes of a reader's memory.
func NewRunWriter(w io.Writer, extentSize int) *RunWriter {
	return &RunWriter{w: w, extentSize: extentSize}
}

// Add writes one record.
func (r *RunWriter) Add(key, value []byte) error {
	r.open.add(key, value)
	if r.open.cost() < r.extentSize {
		return nil
	}
	return r.flush()
}

func (r *RunWriter) flush() error {
	r.open.seal()
	extents := r.open.data
	r.open = (extentBuilder{})
	if len(extents) <= 2*r.extentSize { // many writers must not each keep a long record's buffer
		r.open.data = extents[:0]
	}
	return r.writeExtents(extents)
}

// Sink returns the sink that writes to the run.
func (r *RunWriter) Sink() Sink {
	return Sink{
		Encode: func(dst []byte, records Records) []byte {
			extents := extentBuilder{data: slices.Grow(dst, records.size+records.size/8)}
			for key, value := range records.All() {
				extents.add(key, value)
				if extents.cost() >= r.extentSize {
					extents.seal()
				}
			}
			extents.seal()
			return extents.data
		},
		Write: func(extents []byte, _ Records) error {
			if err := r.flush(); err != nil {
				return err
			}
			return r.writeExtents(extents)
		},
	}
}

func (r *RunWriter) writeExtents(extents []byte) error {
	if len(extents) == 0 {
		return nil
	}
	for rest := extents; len(rest) > 0; {
		length := int(binary.LittleEndian.Uint32(rest))
		r.chain, r.largest = link(r.chain, rest), max(r.largest, length)
		rest = rest[headerSize+length:]
	}
	_, err := r.w.Write(extents)
	return err
}

// Close ends the run. It does not close the stream.
func (r *RunWriter) Close() error {
	if err := r.flush(); err != nil {
		return err
	}
	var trailer [headerSize]byte
	putHeader(trailer[:], 0, r.chain)
	_, err := r.w.Write(trailer[:])
	return err
}

func link(chain uint64, header []byte) uint64 {
	return chain*0x9e3779b97f4a7c15 + xxhash.Sum64(header[:headerSize])
}

func putHeader(header []byte, length int, checksum uint64) {
	binary.LittleEndian.PutUint32(header, uint32(length))
	binary.LittleEndian.PutUint32(header[4:], runFormat)
	binary.LittleEndian.PutUint64(header[8:], checksum)
}

type extentBuilder struct {
	data         []byte
	start, count int // of the open extent
}

func (e *extentBuilder) add(key, value []byte) {
	data := e.data
	if e.count == 0 {
		e.start, data = len(data), append(data, make([]byte, headerSize)...)
	}
	e.count++
	offset, inside := memory.Within(value, key)
	if inside && len(value)|2*len(key) < 0x80 {
		e.data = append(append(data, byte(len(value)), byte(2*len(key)+1), byte(offset)), value...)
		return
	}
	data = binary.AppendUvarint(data, uint64(len(value)))
	if inside {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(2*len(key)+1)), uint64(offset))
	} else {
		data = append(binary.AppendUvarint(data, uint64(2*len(key))), key...)
	}
	data = append(data, value...)
	e.data = data
}

// cost is what the open extent will take of a reader's memory.
func (e *extentBuilder) cost() int { return len(e.data) - e.start + entrySize*e.count }

func (e *extentBuilder) seal() {
	if e.count > 0 {
		records := e.data[e.start+headerSize:]
		putHeader(e.data[e.start:], len(records), xxhash.Sum64(records))
		e.count = 0
	}
}

// RunReader reads a run. It is a Source, and reads nothing past the run's end.
type RunReader struct {
	r       io.Reader
	header  [headerSize]byte // of the next extent, which is read together with the one before it
	started bool
	chain   uint64
}

// NewRunReader returns the reader of the run on r.
func NewRunReader(r io.Reader) *RunReader { return &RunReader{r: r} }

// Close closes the stream, if it can be closed.
func (r *RunReader) Close() error {
	if closer, ok := r.r.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Next fills b with the next extent, or returns io.EOF after a good trailer.
func (r *RunReader) Next(b *Batch) error {
	b.Reset()
	if !r.started {
		if err := r.readFull(r.header[:]); err != nil {
			return err
		}
		r.started = true
	}
	length := int(binary.LittleEndian.Uint32(r.header[:]))
	checksum := binary.LittleEndian.Uint64(r.header[8:])
	switch {
	case binary.LittleEndian.Uint32(r.header[4:]) != runFormat, length == 0 && checksum != r.chain:
		return ErrDamagedRun
	case length == 0:
		return io.EOF
	}
	r.chain = link(r.chain, r.header[:])
	// The buffer grows only as data arrives, so a damaged length cannot claim gigabytes.
	for len(b.data) < length+headerSize {
		have := len(b.data)
		more := min(length+headerSize-have, max(have, 4*memory.MiB))
		b.own = reserve(b.data, more)
		b.data = b.own[:have+more]
		if err := r.readFull(b.data[have:]); err != nil {
			return err
		}
	}
	copy(r.header[:], b.data[length:])
	if b.data = b.data[:length]; xxhash.Sum64(b.data) != checksum || !b.parseExtent() {
		return ErrDamagedRun
	}
	return nil
}

func (r *RunReader) readFull(p []byte) error {
	_, err := io.ReadFull(r.r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it ends too early", ErrDamagedRun)
	}
	return err
}

// EachBatch passes every extent of the run to use.
func (r *RunReader) EachBatch(use func(*Batch) error) error {
	var batch Batch
	for {
		if err := r.Next(&batch); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := use(&batch); err != nil {
			return err
		}
	}
}

// Each passes every record of the run to use.
func (r *RunReader) Each(use func(key, value []byte) error) error {
	return r.EachBatch(func(batch *Batch) error {
		for i := range batch.Len() {
			if err := use(batch.Record(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Batch) parseExtent() (ok bool) {
	data, items := b.data, b.items
	for at := 0; at < len(data); {
		var valueLen, keyField, keyAt int
		if word := memory.Word(data, at); word&0x808080 == 0 { // the lengths are a byte each
			valueLen = int(byte(word))
			keyField = int(byte(word >> 8))
			keyAt = int(byte(word >> 16))
			at += 2 + keyField&1
		} else {
			valueLen, at = uvarint(data, at)
			if keyField, at = uvarint(data, at); keyField&1 == 1 {
				keyAt, at = uvarint(data, at)
			}
		}
		keyLen := keyField >> 1
		if keyField&1 == 1 {
			keyAt += at
		} else {
			keyAt, at = at, at+keyLen
		}
		if max(at+valueLen, keyAt+keyLen) > len(data) {
			return false
		}
		var it *item
		items, it = appendItem(items)
		it.set(data, keyAt, keyLen, at, valueLen)
		at += valueLen
	}
	b.items = items
	return true
}

// uvarint reads a length. After a bad one, next is past the end of data.
func uvarint(data []byte, at int) (n, next int) {
	if at < len(data) && data[at] < 0x80 {
		return int(data[at]), at + 1
	}
	return longUvarint(data, at)
}

func longUvarint(data []byte, at int) (n, next int) {
	value, size := binary.Uvarint(data[min(at, len(data)):])
	if size <= 0 || value > maxExtent {
		return 0, len(data) + 1
	}
	return int(value), at + size
}
