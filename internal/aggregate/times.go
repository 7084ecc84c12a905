package aggregate

import (
	"encoding/binary"
	"math"
)

// newestCell holds the latest event time, which is how that reaches a live merge of partials.
type newestCell struct{ at int }

const timeBias = 1 << 47 // puts every time above zero

// NoTime is earlier than every time.
const NoTime = math.MinInt64 / 2

func (c newestCell) note(state State, t int64) {
	*state.Word(c.at) = max(*state.Word(c.at), uint64(t+timeBias))
}

func (c newestCell) add(s *Storage, rows []uint32, b *Batch) {
	for i, row := range rows {
		c.note(State{s, int(row)}, b.Times[i])
	}
}

func (c newestCell) encode(dst []byte, state State, _ bool) []byte {
	return binary.AppendUvarint(dst, *state.Word(c.at))
}

func (c newestCell) merge(state State, src *Decoder, _ uint64) {
	if biased := src.Uvarint(); biased != 0 {
		c.note(state, int64(biased)-timeBias)
	}
}

// oldestCell holds the earliest event time, negated so that a cell with no time is zero.
type oldestCell struct{ at int }

func (c oldestCell) add(s *Storage, rows []uint32, b *Batch) {
	words := s.Rows.Words[c.at:]
	for i, row := range rows {
		words[row] = max(words[row], uint64(oldestBias-b.Times[i]))
	}
}

const oldestBias = 1 << 48 // is after every time

func (c oldestCell) encode(dst []byte, state State, _ bool) []byte {
	return binary.AppendUvarint(dst, *state.Word(c.at))
}

func (c oldestCell) merge(state State, src *Decoder, _ uint64) {
	*state.Word(c.at) = max(*state.Word(c.at), src.Uvarint())
}

// A plan for sessions starts with these cells.
const newestAt, oldestAt = 0, 1

func FirstTime(state State) int64 { return oldestBias - int64(*state.Word(oldestAt)) }
func lastTime(state State) int64  { return int64(*state.Word(newestAt)) - timeBias }

// onlyTimes returns a state with no records, and the first and last time of another.
func onlyTimes(p *Plan, state State) State {
	empty := NewLoneState(p)
	*empty.Word(newestAt), *empty.Word(oldestAt) = *state.Word(newestAt), *state.Word(oldestAt)
	return empty
}

// LastTime returns the latest time in a state with a window, from the piece that has its head.
func LastTime(piece []byte) int64 {
	biased, _ := binary.Uvarint(piece[1:])
	return int64(biased) - timeBias
}
