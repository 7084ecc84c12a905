package aggregate

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"mrtools/internal/aggregate/arena"
	"mrtools/internal/decimal"
	"mrtools/internal/memory"
)

func placeNumber(p *Plan, id cellID, wrap func(numberCell) cell) numberCell {
	input := indexOf(&p.NumberFields, id.field)
	return numberCell{p.place(id, numberWords, func(at int) cell { return wrap(numberCell{at, input}) }), input}
}

// numberCell holds a number, and how many values went into it. Its words are the units, and the count
// above the scale. Two scales mean that the first word has an offset in the extras instead: under longScale
// that of a decimal.Long, above its scale, and under wideScale that of a decimal.Total, above its room.
type numberCell struct{ at, input int }

const (
	numberWords = 2
	scaleBits   = 16
	wideScale   = 1<<scaleBits - 1
	longScale   = wideScale - 1 // only sums have it
	roomBits    = 16
	longSize    = 8 * len(decimal.Long{})
)

func (c numberCell) words(state State) *[numberWords]uint64 {
	return (*[numberWords]uint64)(state.Rows.Words[state.row+c.at:])
}

// get returns the number, which is valid until the cell changes, and the count.
func (c numberCell) get(state State) (n decimal.Number, count uint64) {
	words := c.words(state)
	switch scale, count := words[1]&wideScale, words[1]>>scaleBits; scale {
	case wideScale:
		return state.total(words[0]).Number(), count
	case longScale:
		return state.long(words[0]).Number(int(uint16(words[0]))), count
	default:
		return decimal.New(int64(words[0]), int(scale)), count
	}
}

// set replaces the number, and keeps the count.
func (c numberCell) set(state State, n decimal.Number) {
	words := c.words(state)
	if units, scale, small := n.Small(); small && words[1]&wideScale != wideScale {
		words[0], words[1] = uint64(units), words[1]&^wideScale|uint64(scale)
		return
	}
	c.setWide(state, state.adder.Add(nil, n))
}

func (s *Storage) long(place uint64) *decimal.Long {
	return (*decimal.Long)(s.Extras.Words[place>>roomBits:])
}

func (s *Storage) total(place uint64) decimal.Total {
	return memory.View[big.Word](s.Extras.Bytes[8*(place>>roomBits):][:8*uint16(place)])
}

func (c numberCell) setWide(state State, total decimal.Total) {
	words := c.words(state)
	if words[1]&wideScale != wideScale || len(total) > int(uint16(words[0])) {
		room := len(total) + 1
		words[0], words[1] = uint64(state.Extras.Allocate(8*room)/8<<roomBits|room), words[1]|wideScale
	}
	copy(state.total(words[0]), total)
}

// prefetchLongs spares a wait for each number in the extras.
func (c numberCell) prefetchLongs(s *Storage, rows []uint32) {
	if s.Extras.Used < arena.HeapSize {
		return
	}
	s.places = s.places[:0]
	for _, row := range rows {
		words, place := c.words(State{s, int(row)}), uint32(0)
		if uint16(words[1]) >= longScale {
			place = uint32(words[0] >> roomBits)
		}
		s.places = append(s.places, place)
	}
	memory.Prefetch(s.Extras.Words, s.places, 0)
}

// An encoded cell is its count and, unless that is 0, its number. A portable number is in decimal's binary
// form. Any other starts with a byte that is its scale, followed by the length and the bytes of its units,
// or is one of these.
const (
	longForm   = 254 // two bytes of scale, and the words
	binaryForm = 255
)

func (c numberCell) encode(dst []byte, state State, portable bool) []byte {
	words := c.words(state)
	count, scale := words[1]>>scaleBits, words[1]&wideScale
	dst = binary.AppendUvarint(dst, count)
	switch {
	case count == 0:
		return dst
	case portable:
		n, _ := c.get(state)
		return n.Canonical().AppendBinary(dst)
	case scale < longForm:
		length := bits.Len64(words[0]^uint64(int64(words[0])>>63))/8 + 1
		dst = binary.LittleEndian.AppendUint64(append(dst, byte(scale), byte(length)), words[0])
		return dst[:len(dst)-8+length]
	case scale == longScale:
		dst = binary.LittleEndian.AppendUint16(append(dst, longForm), uint16(words[0]))
		for _, word := range state.long(words[0]) {
			dst = binary.LittleEndian.AppendUint64(dst, word)
		}
		return dst
	}
	n, _ := c.get(state)
	return n.AppendBinary(append(dst, binaryForm))
}

// number reads any form but longForm.
func (d *Decoder) number(portable bool) (n decimal.Number) {
	if !portable {
		if d.Rest[0] != binaryForm {
			return decimal.New(d.smallNumber())
		}
		d.Rest = d.Rest[1:]
	}
	var ok bool
	if n, d.Rest, ok = decimal.CutBinary(d.Rest); !ok {
		d.fail()
	}
	return n
}

// smallNumber needs padding after the data, as a sorter's records have.
func (d *Decoder) smallNumber() (units int64, scale int) {
	scale, length := int(d.Rest[0]), int(d.Rest[1])
	unused := uint(64-8*length) & 63
	units = int64(memory.Word(d.Rest, 2)<<unused) >> unused
	d.Rest = d.Rest[2+length:]
	return units, scale
}

func (c numberCell) print(dst []byte, state State) []byte {
	if n, count := c.get(state); count > 0 {
		return n.Append(dst)
	}
	return dst
}
