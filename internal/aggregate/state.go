package aggregate

import (
	"encoding/binary"
	"errors"
	"iter"

	"mrtools/internal/aggregate/arena"
	"mrtools/internal/memory"
)

// An encoded state is a head, and then the items of its lists in order:
//
//	head: a 0 byte, and each cell
//	item: uvarint list + 1, uvarint length, the value, uvarint count
//
// A long state is cut into pieces between items, and only the first has a head, but for
// sessions. Users store the portable encoding: it must never change.
const HeadTag = 0

// ErrDamaged means that an encoded state is not one that this plan could have made.
var ErrDamaged = errors.New("an encoded state is damaged")

// Item is a value in a list, and how often it occurred.
type Item struct {
	List  int
	Value []byte
	Count uint64

	Others uint64 // further distinct values that it stands for; only a distinctCounter makes any
}

func (i *Item) Append(dst []byte) []byte {
	return binary.AppendUvarint(AppendText(binary.AppendUvarint(dst, uint64(i.List+1)), i.Value), i.Count)
}

// Decode reads the next item of src.
func (i *Item) Decode(plan *Plan, src *Decoder) {
	// Mostly each uvarint is a single byte.
	if b := src.Rest; len(b) > 2 && b[0]|b[1] < 0x80 && int(b[1])+2 < len(b) && b[b[1]+2] < 0x80 && int(b[0]-1) < len(plan.Lists) {
		end := 2 + int(b[1])
		i.List = int(b[0] - 1)
		i.Value = b[2:end]
		i.Count = uint64(b[end])
		src.Rest = b[end+1:]
		return
	}
	tag := src.Uvarint()
	i.List, i.Value, i.Count = int(tag-1), src.Text(), src.Uvarint()
	if tag == HeadTag || tag > uint64(len(plan.Lists)) {
		src.fail()
	}
}

func (p *Plan) AppendHead(dst []byte, state State, portable bool) []byte {
	dst = append(dst, HeadTag)
	for _, cell := range p.cells {
		dst = cell.encode(dst, state, portable)
	}
	return dst
}

// MergeHead merges in the head, if src starts with one.
func (p *Plan) MergeHead(state State, src *Decoder, ordinal uint64) {
	if len(src.Rest) > 0 && src.Rest[0] == HeadTag {
		src.Rest = src.Rest[1:]
		for _, cell := range p.cells {
			cell.merge(state, src, ordinal)
		}
	}
}

// Values yields the values in a piece of a portable state, for a plan that has no cells but the time.
func (p *Plan) Values(piece []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		src := &Decoder{Rest: piece}
		p.MergeHead(NewLoneState(p), src, 1)
		for next := new(Item); len(src.Rest) > 0; {
			next.Decode(p, src)
			if !yield(next.Value) {
				return
			}
		}
	}
}

// NewLoneState returns the memory for one state.
func NewLoneState(p *Plan) State {
	lone := new(struct {
		_ LinePad
		Storage
		arena.Arena
		_ LinePad
	})
	lone.Rows = &lone.Arena
	lone.Allocate(8*p.Width + 2*len(LinePad{}))
	return State{&lone.Storage, len(LinePad{}) / 8}
}

// Clear empties a lone state.
func (v State) Clear(p *Plan) {
	clear(v.Rows.Words[v.row:][:p.Width])
	if v.Extras.Used > 0 {
		v.Extras.Reset()
	}
}

// Frame appends a key and a piece of its state to dst.
type Frame func(dst, key, piece []byte) []byte

// AppendEntry is the Frame that Entries reads.
func AppendEntry(dst, key, piece []byte) []byte { return AppendText(AppendText(dst, key), piece) }

// CutEntry removes what AppendEntry wrote from the start of data.
func CutEntry(data []byte) (key, piece, rest []byte, ok bool) {
	src := Decoder{Rest: data}
	key, piece = src.Text(), src.Text()
	return key, piece, src.Rest, src.Err == nil
}

// EachEntry passes the entries in data to use.
func EachEntry(data []byte, use func(key, piece []byte) error) error {
	for len(data) > 0 {
		key, piece, rest, ok := CutEntry(data)
		if !ok {
			return ErrDamaged
		}
		if err := use(key, piece); err != nil {
			return err
		}
		data = rest
	}
	return nil
}

// StateWriter encodes portable states.
type StateWriter struct {
	Plan       *Plan
	Frame      Frame
	Out        *[]byte
	key, Piece []byte
	state      State
}

// pieceSize bounds a piece of a state, unless it holds one long value.
const pieceSize = 16 << 10

func (w *StateWriter) Begin(key []byte, state State) {
	w.key = key
	w.state = state
	w.Piece = w.Plan.AppendHead(w.Piece[:0], state, true)
}

func (w *StateWriter) Item(next *Item) {
	if len(w.Piece)+len(next.Value) > pieceSize {
		w.End()
		if w.Plan.Sessions { // pieces may reach different tables, and each needs the times that place it
			w.Piece = w.Plan.AppendHead(w.Piece, onlyTimes(w.Plan, w.state), true)
		}
	}
	if !w.Plan.Lists[next.List].Repeats {
		next.Count = 1
	}
	w.Piece = next.Append(w.Piece)
}

func (w *StateWriter) End() { *w.Out, w.Piece = w.Frame(*w.Out, w.key, w.Piece), w.Piece[:0] }

// States returns the output that passes portable states to write, as frame spells them.
func States(plan *Plan, frame Frame, write func([]byte) error) Output {
	return Output{Write: write, NewWriter: func(out *[]byte) Writer {
		return &StateWriter{Plan: plan, Frame: frame, Out: out, Piece: memory.Scratch()}
	}}
}

// Entries returns the output that passes each piece of each portable state to use.
func Entries(plan *Plan, use func(key, piece []byte) error) Output {
	return States(plan, AppendEntry, func(entries []byte) error { return EachEntry(entries, use) })
}
