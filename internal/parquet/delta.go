package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// deltas decodes DELTA_BINARY_PACKED, a window at a time.
//
// It adds in 64 bits whatever the type, because DuckDB does not wrap the differences of 32-bit values: they may
// need 33 bits, and an unsigned first value may exceed the signed range. The low bits are right either way.
type deltas struct {
	data                 []byte // followed by padding
	miniblocks, miniSize int    // of a block, and the values of each
	left                 int    // values that are still in data

	least      int64  // of the block's differences
	widths     []byte // of the block's further miniblocks
	packed     []byte // the rest of this miniblock
	width      uint
	leftInMini int

	last   int64
	ready  []int64
	buffer [256]int64
}

var errDeltas = damaged("a page's differences are malformed")

func (d *deltas) reset(data []byte) error {
	var header [3]uint64 // the values in a block, its miniblocks, and the values in all
	for i := range header {
		value, size := binary.Uvarint(data)
		if size <= 0 || value>>31 != 0 {
			return errDeltas
		}
		header[i], data = value, data[size:]
	}
	first, size := binary.Varint(data)
	if size <= 0 || header[0] == 0 || header[1] == 0 || header[0]%(8*header[1]) != 0 {
		return errDeltas
	}
	d.data = data[size:]
	d.miniblocks = int(header[1])
	d.miniSize = int(header[0] / header[1])
	d.ready = d.buffer[:min(1, header[2])]
	d.left = int(header[2]) - len(d.ready)
	d.widths = nil
	d.leftInMini = 0
	d.last = first
	d.buffer[0] = first
	return nil
}

// rest returns what follows all of the values, of which none may have been read.
func (d deltas) rest() ([]byte, error) {
	for ; d.left > 0; d.left -= d.leftInMini {
		if err := d.nextMiniblock(); err != nil {
			return nil, err
		}
	}
	return d.data, nil
}

func (d *deltas) nextMiniblock() error {
	if len(d.widths) == 0 {
		least, size := binary.Varint(d.data)
		if size <= 0 || len(d.data)-size < d.miniblocks {
			return errDeltas
		}
		d.least = least
		d.widths = d.data[size:][:d.miniblocks]
		d.data = d.data[size+d.miniblocks:]
	}
	d.width = uint(d.widths[0])
	d.widths = d.widths[1:]
	d.leftInMini = min(d.miniSize, d.left)
	if d.width > 64 || bitpack.ByteCount(d.width*uint(d.leftInMini)) > len(d.data) {
		return errDeltas
	}
	size := min(d.miniSize/8*int(d.width), len(d.data)) // some writers do not fill up the last
	d.packed, d.data = d.data[:size], d.data[size:]
	return nil
}

func (d *deltas) read(dst []int64) error {
	for {
		n := copy(dst, d.ready)
		dst, d.ready = dst[n:], d.ready[n:]
		if len(dst) == 0 {
			return nil
		} else if err := d.unpack(); err != nil {
			return err
		}
	}
}

func (d *deltas) unpack() error {
	if d.left == 0 {
		return errShortRuns
	} else if d.leftInMini == 0 {
		if err := d.nextMiniblock(); err != nil {
			return err
		}
	}
	sums := d.buffer[:min(d.leftInMini, len(d.buffer))]
	size := bitpack.ByteCount(d.width * uint(len(sums)))
	clear(sums)
	if d.width > 0 {
		bitpack.Unpack(sums, d.packed[:size+bitpack.PaddingInt64], d.width)
	}
	last, least := d.last, d.least
	for i, excess := range sums {
		last += least + excess
		sums[i] = last
	}
	d.ready, d.last, d.packed = sums, last, d.packed[size:]
	d.left, d.leftInMini = d.left-len(sums), d.leftInMini-len(sums)
	return nil
}
