package aggregate

import (
	"bytes"
	"encoding/binary"
)

// placeText takes a cell that says only which text it keeps.
func placeText(kind textCell) func(*Plan, Spec) printer {
	return func(p *Plan, spec Spec) printer {
		c := kind
		c.input = p.textInput(spec.Field, true)
		c.at = p.place(cellID{spec.Op, spec.Field}, textWords, func(at int) cell {
			c.at = at
			return c
		})
		return c.print
	}
}

// textCell keeps the least or the greatest text, by its bytes or by its place in the input. Its words are
// the ordinal, the text's offset, and its room and length.
type textCell struct {
	at, input         int
	byOrder, greatest bool
}

const textWords = 3

func (c textCell) text(state State) []byte {
	return state.Extras.Bytes[*state.Word(c.at + 1):][:uint32(*state.Word(c.at + 2))]
}

func (c textCell) offer(state State, text []byte, ordinal uint64) {
	words := state.Rows.Words[state.row+c.at:][:textWords]
	if words[0] != 0 {
		greater := ordinal > words[0]
		if !c.byOrder {
			greater = bytes.Compare(text, c.text(state)) > 0
		}
		if greater != c.greatest {
			return
		}
	}
	room := int(words[2] >> 32)
	if len(text) > room {
		room = (max(len(text), 2*room) + 7) &^ 7
		words[1] = uint64(state.Extras.Allocate(room))
	}
	words[0], words[2] = ordinal, uint64(room)<<32|uint64(len(text))
	copy(state.Extras.Bytes[words[1]:], text)
}

func (c textCell) add(s *Storage, rows []uint32, b *Batch) {
	texts := &b.Texts[c.input]
	for i, row := range rows {
		c.offer(State{s, int(row)}, texts.At(i), b.Base+uint64(b.Rows[i]))
	}
}

func (c textCell) encode(dst []byte, state State, portable bool) []byte {
	ordinal := *state.Word(c.at)
	if portable || !c.byOrder {
		ordinal = min(ordinal, 1)
	}
	return AppendText(binary.AppendUvarint(dst, ordinal), c.text(state))
}

func (c textCell) merge(state State, src *Decoder, ordinal uint64) {
	if own, text := src.Uvarint(), src.Text(); own != 0 {
		c.offer(state, text, max(own, ordinal))
	}
}

func (c textCell) print(dst []byte, state State) []byte { return append(dst, c.text(state)...) }
