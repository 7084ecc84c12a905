package aggregate

import (
	"bytes"
	"errors"

	"mrtools/internal/expr"
)

// An extremeCell that holds a time has holdsTime for its count. The time lies in the extras: the ordered form of its
// seconds, the text as it was written, and a byte with the length of that. The first word has its offset above its
// room, both in words, and the scale is its size in bytes.
//
// It is encoded as holdsTime and then those bytes, as a text. Users store this form: it must never change.
const holdsTime = 2

// ErrMixed refuses to merge a minimum or a maximum of numbers with one of times.
var ErrMixed = errors.New("min or max has numbers in one state, and times in another")

// storedTime returns nil unless the cell holds a time.
func (c extremeCell) storedTime(state State) []byte {
	words := c.words(state)
	if words[1]>>scaleBits != holdsTime {
		return nil
	}
	return state.Extras.Bytes[8*(words[0]>>roomBits):][:uint16(words[1])]
}

func cutStoredTime(stored []byte) (ordered, written []byte) {
	end := len(stored) - 1
	start := end - int(stored[end])
	return stored[:start], stored[start:end]
}

func appendStoredTime(dst, stored []byte) []byte { return AppendText(append(dst, holdsTime), stored) }

func (c extremeCell) addTimes(s *Storage, rows []uint32, b *Batch) {
	seconds, texts := &b.Numbers[c.input], &b.Written[c.input]
	for i, row := range rows {
		if !seconds.IsEmpty(i) {
			written := texts.At(i)
			s.time = append(append(seconds.At(i).AppendOrdered(s.time[:0]), written...), byte(len(written)))
			c.offerTime(s.State(row), s.time)
		}
	}
}

func (c extremeCell) mergeTime(state State, src *Decoder) {
	const longest = 2 * expr.MaxTimeLength
	stored := src.Text()
	if len(stored) == 0 || len(stored) > longest || int(stored[len(stored)-1]) >= len(stored) {
		src.fail()
		return
	}
	c.offerTime(state, stored)
}

// offerTime lets the bytes decide between two spellings of one instant, so that the order of the input does not.
func (c extremeCell) offerTime(state State, stored []byte) {
	if best := c.storedTime(state); best != nil {
		ordered, written := cutStoredTime(stored)
		bestOrdered, bestWritten := cutStoredTime(best)
		order := bytes.Compare(ordered, bestOrdered)
		if order == 0 {
			order = bytes.Compare(written, bestWritten)
		}
		if order != c.sign {
			return
		}
	}
	words := c.words(state)
	if room := (len(stored) + 7) / 8; room > int(uint16(words[0])) {
		words[0] = uint64(state.Extras.Allocate(8*room)/8<<roomBits | room)
	}
	words[1] = holdsTime<<scaleBits | uint64(len(stored))
	copy(c.storedTime(state), stored)
}
