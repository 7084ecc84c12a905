package aggregate

import (
	"encoding/binary"
	"math"
	"strconv"

	"mrtools/internal/decimal"
)

// cell is a fixed part of a state. Its words are all zero until it has seen a value.
type cell interface {
	// add counts the records of a batch, each in the row given for it.
	add(s *storage, rows []uint32, b *Batch)
	// encode appends the cell. A portable encoding depends on the records alone, and has no ordinals.
	encode(dst []byte, state cellView, portable bool) []byte
	// merge adds in an encoded cell. It is portable if ordinal, its place in the input, is not 0.
	merge(state cellView, src *decoder, ordinal uint64)
}

// storage is the memory behind some states.
type storage struct {
	rows    *arena
	extras  arena // texts, and numbers too wide for their cells
	adder   decimal.Adder
	places  []uint32
	squares []int64

	newest, horizon int64 // the latest time seen that is not past the horizon
}

// cellView is the cells of one state.
type cellView struct {
	*storage
	row int
}

func (v cellView) word(at int) *uint64 { return &v.rows.words[v.row+at] }

// decoder reads an encoded state. Once it is bad, it returns zeros.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { d.rest, d.bad = nil, true }

func (d *decoder) uvarint() uint64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		n := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(n)
	}
	n, used := binary.Uvarint(d.rest)
	if used <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[used:]
	return n
}

func (d *decoder) text() []byte {
	n := d.uvarint()
	if n > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func layoutCount(p *Plan, spec Spec) column {
	at := p.place(cellID{op: spec.Op}, 1, func(at int) cell { return countCell{at} })
	return column{print: countCell{at}.print}
}

type countCell struct{ at int }

func (c countCell) add(s *storage, rows []uint32, _ *Batch) {
	counts := s.rows.words[c.at:]
	for _, row := range rows {
		counts[row]++
	}
}

func (c countCell) encode(dst []byte, state cellView, _ bool) []byte {
	return binary.AppendUvarint(dst, *state.word(c.at))
}

func (c countCell) merge(state cellView, src *decoder, _ uint64) { *state.word(c.at) += src.uvarint() }

func (c countCell) print(dst []byte, state cellView) []byte {
	count := *state.word(c.at)
	if count < 10 {
		return append(dst, '0'+byte(count))
	}
	return strconv.AppendUint(dst, count, 10)
}

// newestCell holds the latest event time, which is how that reaches a live merge of partials.
type newestCell struct{ at int }

const timeBias = 1 << 47 // puts every time above zero

// NoTime is earlier than every time.
const NoTime = math.MinInt64 / 2

func (c newestCell) note(state cellView, t int64) {
	*state.word(c.at) = max(*state.word(c.at), uint64(t+timeBias))
	if t <= state.horizon {
		state.newest = max(state.newest, t)
	}
}

func (c newestCell) add(s *storage, rows []uint32, b *Batch) {
	for i, row := range rows {
		c.note(cellView{s, int(row)}, b.Times[i])
	}
}

func (c newestCell) encode(dst []byte, state cellView, _ bool) []byte {
	return binary.AppendUvarint(dst, *state.word(c.at))
}

func (c newestCell) merge(state cellView, src *decoder, _ uint64) {
	if biased := src.uvarint(); biased != 0 {
		c.note(state, int64(biased)-timeBias)
	}
}
