package aggregate

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// layoutText takes a cell that says only which text it keeps.
func layoutText(kind textCell) func(*Plan, Spec) column {
	return func(p *Plan, spec Spec) column {
		c := kind
		c.input = indexOf(&p.TextFields, spec.Field)
		c.at = p.place(cellID{spec.Op, spec.Field}, textWords, func(at int) cell {
			c.at = at
			return c
		})
		return column{print: c.print}
	}
}

// layoutList gives each list a lane of its own, as it is printed while that streams by.
func layoutList(kind laneKind) func(*Plan, Spec) column {
	return func(p *Plan, spec Spec) column {
		p.lanes = append(p.lanes, lane{kind: kind, input: indexOf(&p.TextFields, spec.Field)})
		return column{lane: len(p.lanes) - 1}
	}
}

func layoutDistinct(p *Plan, spec Spec) column {
	return column{
		lane:      indexOf(&p.lanes, lane{kind: distinctLane, input: indexOf(&p.TextFields, spec.Field)}),
		newReader: func() laneReader { return distinctCount{} },
	}
}

// distinctCount needs no values: a lane has one item for each.
type distinctCount struct{}

func (distinctCount) begin(cellView)            {}
func (distinctCount) read(*item, uint64) uint64 { return noMoreValues }

func (distinctCount) print(dst []byte, seen laneProgress) []byte {
	return strconv.AppendUint(dst, seen.items, 10)
}

// textCell keeps the least or the greatest text, by its bytes or by its place in the input. Its words are
// the ordinal, the text's offset, and its room and length.
type textCell struct {
	at, input         int
	byOrder, greatest bool
}

const textWords = 3

func (c textCell) text(state cellView) []byte {
	return state.extras.bytes[*state.word(c.at + 1):][:uint32(*state.word(c.at + 2))]
}

func (c textCell) offer(state cellView, text []byte, ordinal uint64) {
	words := state.rows.words[state.row+c.at:][:textWords]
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
		words[1] = uint64(state.extras.allot(room))
	}
	words[0], words[2] = ordinal, uint64(room)<<32|uint64(len(text))
	copy(state.extras.bytes[words[1]:], text)
}

func (c textCell) add(s *storage, rows []uint32, b *Batch) {
	texts := &b.Texts[c.input]
	for i, row := range rows {
		c.offer(cellView{s, int(row)}, texts.At(i), b.Base+uint64(b.Rows[i]))
	}
}

func (c textCell) encode(dst []byte, state cellView, portable bool) []byte {
	ordinal := *state.word(c.at)
	if portable || !c.byOrder {
		ordinal = min(ordinal, 1)
	}
	return appendText(binary.AppendUvarint(dst, ordinal), c.text(state))
}

func (c textCell) merge(state cellView, src *decoder, ordinal uint64) {
	if own, text := src.uvarint(), src.text(); own != 0 {
		c.offer(state, text, max(own, ordinal))
	}
}

func (c textCell) print(dst []byte, state cellView) []byte { return append(dst, c.text(state)...) }
