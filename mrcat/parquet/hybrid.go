package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// hybrid decodes the mix of repeated and bit-packed runs in which levels, dictionary indexes and some booleans
// are stored. It goes a batch at a time, since a few bytes may stand for billions of values.
type hybrid struct {
	data  []byte
	width uint

	repeats int
	value   int32
	groups  int     // of eight packed values, still in data
	ready   []int32 // unpacked
	buffer  [256]int32
}

var errShortRuns = damaged("a page has too few values")

func (h *hybrid) reset(data []byte, width uint) {
	h.data, h.width, h.repeats, h.groups, h.ready = data, width, 0, 0, nil
}

// skipEqual passes over the next count values if they are a repeat of value.
func (h *hybrid) skipEqual(value int32, count int) bool {
	if h.repeats == 0 && h.groups == 0 && len(h.ready) == 0 && h.nextRun() != nil {
		return false
	}
	if h.repeats < count || h.value != value {
		return false
	}
	h.repeats -= count
	return true
}

func (h *hybrid) read(dst []int32) error {
	for len(dst) > 0 {
		n := 0
		switch {
		case len(h.ready) > 0:
			n = copy(dst, h.ready)
			h.ready = h.ready[n:]
		case h.repeats > 0:
			n = min(len(dst), h.repeats)
			for i := range dst[:n] {
				dst[i] = h.value
			}
			h.repeats -= n
		case h.groups > 0:
			h.unpack()
		default:
			if err := h.nextRun(); err != nil {
				return err
			}
		}
		dst = dst[n:]
	}
	return nil
}

func (h *hybrid) nextRun() error {
	header, size := binary.Uvarint(h.data)
	if size <= 0 || header>>32 != 0 || h.width > 32 {
		return errShortRuns
	}
	count, data := int(header>>1), h.data[size:]
	if header&1 == 1 && h.width > 0 {
		h.groups, h.data = count, data
		return nil
	} else if header&1 == 1 {
		count *= 8
	}
	var value [4]byte
	size = bitpack.ByteCount(h.width)
	if copy(value[:size], data) < size {
		return errShortRuns
	}
	h.repeats, h.value, h.data = count, int32(binary.LittleEndian.Uint32(value[:])), data[size:]
	return nil
}

// unpack accepts a last group that is cut short, as some writers leave it. It reads into the padding of data.
func (h *hybrid) unpack() {
	groups := min(h.groups, len(h.buffer)/8)
	size := groups * int(h.width)
	h.groups -= groups
	if size > len(h.data) {
		size, h.groups = len(h.data), 0
	}
	h.ready = h.buffer[:8*size/int(h.width)]
	bitpack.Unpack(h.ready, h.data[:size+bitpack.PaddingInt32], h.width)
	h.data = h.data[size:]
}
