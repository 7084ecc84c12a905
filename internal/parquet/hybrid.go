package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// hybrid decodes the mix of repeated and bit-packed runs in which levels, dictionary indexes and some booleans
// are stored. It goes a window at a time, since a few bytes may stand for billions of values.
type hybrid struct {
	data  []byte // followed by padding
	width uint

	repeats int
	value   uint32
	groups  int      // of eight packed values, still in data
	ready   []uint32 // what is left of a group that has been unpacked
	buffer  [8]uint32
}

var errShortRuns = damaged("a page has too few values")

func (h *hybrid) reset(data []byte, width uint) {
	h.data, h.width, h.repeats, h.groups, h.ready = data, width, 0, 0, nil
}

// skipEqual passes over the next count values if they are a repeat of value.
func (h *hybrid) skipEqual(value uint32, count int) bool {
	if h.repeats == 0 && h.groups == 0 && len(h.ready) == 0 && h.nextRun() != nil {
		return false
	}
	if h.repeats < count || h.value != value {
		return false
	}
	h.repeats -= count
	return true
}

func (h *hybrid) read(dst []uint32) (err error) {
	for len(dst) > 0 && err == nil {
		n := h.wholeGroups(len(dst))
		switch {
		case len(h.ready) > 0:
			n = copy(dst, h.ready)
			h.ready = h.ready[n:]
		case h.repeats > 0:
			n = min(len(dst), h.repeats)
			fill(dst[:n], h.value)
			h.repeats -= n
		case n > 0:
			bitpack.Unpack(dst[:n], h.take(n/8), h.width)
		default:
			err = h.advance()
		}
		dst = dst[n:]
	}
	return err
}

func (h *hybrid) skip(count int) (err error) {
	for count > 0 && err == nil {
		n := h.wholeGroups(count)
		switch {
		case len(h.ready) > 0:
			n = min(count, len(h.ready))
			h.ready = h.ready[n:]
		case h.repeats > 0:
			n = min(count, h.repeats)
			h.repeats -= n
		case n > 0:
			h.take(n / 8)
		default:
			err = h.advance()
		}
		count -= n
	}
	return err
}

// wholeGroups returns how many of the next count values are packed in whole groups.
func (h *hybrid) wholeGroups(count int) int {
	groups := min(h.groups, count/8)
	if groups*int(h.width) > len(h.data) {
		groups = len(h.data) / int(h.width)
	}
	return 8 * groups
}

// take returns the bytes of some groups, and the padding that unpacking reads into.
func (h *hybrid) take(groups int) []byte {
	size := min(groups*int(h.width), len(h.data))
	packed := h.data[:size+bitpack.PaddingInt32]
	h.data, h.groups = h.data[size:], h.groups-groups
	return packed
}

// advance unpacks one group, or starts the next run. It accepts a last group that is cut short, as some writers leave it.
func (h *hybrid) advance() error {
	if h.groups == 0 {
		return h.nextRun()
	}
	if h.ready = h.buffer[:min(8, 8*len(h.data)/int(h.width))]; len(h.ready) == 0 {
		return errShortRuns
	}
	bitpack.Unpack(h.ready, h.take(1), h.width)
	return nil
}

func (h *hybrid) nextRun() error {
	header, size := binary.Uvarint(h.data)
	if isEmpty := header>>1 == 0; size <= 0 || isEmpty || header>>32 != 0 || h.width > 32 {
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
	h.repeats = count
	h.value = binary.LittleEndian.Uint32(value[:])
	h.data = data[size:]
	return nil
}

// fill sets all of dst to value, by ever longer copies.
func fill(dst []uint32, value uint32) {
	done := min(len(dst), 32)
	for i := range dst[:done] {
		dst[i] = value
	}
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}
