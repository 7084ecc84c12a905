package aggregate

import (
	"cmp"
	"encoding/binary"
	"strconv"

	"mrtools/internal/aggregate/arena"
	"mrtools/internal/decimal"
)

// cell is a fixed part of a state. Its words are all zero until it has seen a value.
type cell interface {
	// add counts the records of a batch, each in the row given for it.
	add(s *Storage, rows []uint32, b *Batch)
	// encode appends the cell. A portable encoding depends on the records alone, and has no ordinals.
	encode(dst []byte, state State, portable bool) []byte
	// merge adds in an encoded cell. It is portable if ordinal, its place in the input, is not 0.
	merge(state State, src *Decoder, ordinal uint64)
}

// Storage is the memory behind some states.
type Storage struct {
	Rows    *arena.Arena
	Extras  arena.Arena // texts, and numbers too wide for their cells
	adder   decimal.Adder
	places  []uint32
	squares []int64
	sameRow []uint32
	filled  struct {
		rows  []uint32
		units []int64
	} // a batch without its empty numbers
	time []byte
}

// State is the cells of one state.
type State struct {
	*Storage
	row int
}

// State returns the state that starts at a row.
func (s *Storage) State(row uint32) State { return State{s, int(row)} }

// Word returns a word of the cells.
func (v State) Word(at int) *uint64 { return &v.Rows.Words[v.row+at] }

// Decoder reads an encoded state. Once it has failed, it returns zeros.
type Decoder struct {
	Rest []byte
	Err  error
}

func (d *Decoder) fail() { d.refuse(ErrDamaged) }

func (d *Decoder) refuse(err error) { d.Rest, d.Err = nil, cmp.Or(d.Err, err) }

func (d *Decoder) Uvarint() uint64 {
	if len(d.Rest) > 0 && d.Rest[0] < 0x80 {
		n := d.Rest[0]
		d.Rest = d.Rest[1:]
		return uint64(n)
	}
	n, used := binary.Uvarint(d.Rest)
	if used <= 0 {
		d.fail()
		return 0
	}
	d.Rest = d.Rest[used:]
	return n
}

func (d *Decoder) Text() []byte {
	n := d.Uvarint()
	if n > uint64(len(d.Rest)) {
		d.fail()
		return nil
	}
	text := d.Rest[:n]
	d.Rest = d.Rest[n:]
	return text
}

func AppendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func placeCount(p *Plan, spec Spec) printer {
	at := p.place(cellID{op: spec.Op}, 1, func(at int) cell { return countCell{at} })
	return countCell{at}.print
}

type countCell struct{ at int }

func (c countCell) add(s *Storage, rows []uint32, _ *Batch) {
	counts := s.Rows.Words[c.at:]
	for _, row := range rows {
		counts[row]++
	}
}

func (c countCell) encode(dst []byte, state State, _ bool) []byte {
	return binary.AppendUvarint(dst, *state.Word(c.at))
}

func (c countCell) merge(state State, src *Decoder, _ uint64) { *state.Word(c.at) += src.Uvarint() }

func (c countCell) print(dst []byte, state State) []byte {
	count := *state.Word(c.at)
	if count < 10 {
		return append(dst, '0'+byte(count))
	}
	return strconv.AppendUint(dst, count, 10)
}

// tallyCell counts the values of a list, so that percentiles can be picked as those stream by. It is
// filled from the list itself and never stored, so the two cannot disagree.
type tallyCell struct{ countCell }

func (tallyCell) add(*Storage, []uint32, *Batch) {}

func (c tallyCell) encode(dst []byte, state State, portable bool) []byte {
	if portable {
		return dst
	}
	return c.countCell.encode(dst, state, portable)
}

func (c tallyCell) merge(state State, src *Decoder, ordinal uint64) {
	if ordinal == 0 {
		c.countCell.merge(state, src, ordinal)
	}
}
