package aggregate

import (
	"encoding/binary"
	"iter"

	"mrtools/internal/memory"
)

// An encoded state is a head, and then the items of its lanes in order:
//
//	head: a 0 byte, and each cell
//	item: uvarint lane + 1, uvarint length, the value, uvarint count
//
// A long state is cut into pieces between items, and only the first has a head, but for
// sessions. Users store the portable encoding: it must never change.
const headTag = 0

// item is a value in a lane, and how often it occurred.
type item struct {
	lane  int
	value []byte
	count uint64

	others uint64 // further distinct values that it stands for; only a distinctCounter makes any
}

func (i *item) append(dst []byte) []byte {
	return binary.AppendUvarint(appendText(binary.AppendUvarint(dst, uint64(i.lane+1)), i.value), i.count)
}

// decode reads the next item of src.
func (i *item) decode(plan *Plan, src *decoder) {
	// Mostly each uvarint is a single byte.
	if b := src.rest; len(b) > 2 && b[0]|b[1] < 0x80 && int(b[1])+2 < len(b) && b[b[1]+2] < 0x80 && int(b[0]-1) < len(plan.lanes) {
		end := 2 + int(b[1])
		i.lane, i.value, i.count, src.rest = int(b[0]-1), b[2:end], uint64(b[end]), b[end+1:]
		return
	}
	tag := src.uvarint()
	i.lane, i.value, i.count = int(tag-1), src.text(), src.uvarint()
	if tag == headTag || tag > uint64(len(plan.lanes)) {
		src.fail()
	}
}

func (p *Plan) appendHead(dst []byte, state cellView, portable bool) []byte {
	dst = append(dst, headTag)
	for _, cell := range p.cells {
		dst = cell.encode(dst, state, portable)
	}
	return dst
}

// mergeHead merges in the head, if src starts with one.
func (p *Plan) mergeHead(state cellView, src *decoder, ordinal uint64) {
	if len(src.rest) > 0 && src.rest[0] == headTag {
		src.rest = src.rest[1:]
		for _, cell := range p.cells {
			cell.merge(state, src, ordinal)
		}
	}
}

// Values yields the values in a piece of a portable state, for a plan that has no cells but the time.
func (p *Plan) Values(piece []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		src := &decoder{rest: piece}
		p.mergeHead(newLoneState(p), src, 1)
		for next := new(item); len(src.rest) > 0; {
			next.decode(p, src)
			if !yield(next.value) {
				return
			}
		}
	}
}

// newLoneState returns the memory for one state.
func newLoneState(p *Plan) cellView {
	lone := new(struct {
		_ linePad
		storage
		arena
		_ linePad
	})
	lone.rows = &lone.arena
	lone.allot(8*p.width + 2*len(linePad{}))
	return cellView{&lone.storage, len(linePad{}) / 8}
}

// clear empties a lone state.
func (v cellView) clear(p *Plan) {
	clear(v.rows.words[v.row:][:p.width])
	if v.extras.used > 0 {
		v.extras.reset()
	}
}

// Frame appends a key and a piece of its state to dst.
type Frame func(dst, key, piece []byte) []byte

// AppendEntry is the Frame that Entries reads.
func AppendEntry(dst, key, piece []byte) []byte { return appendText(appendText(dst, key), piece) }

// CutEntry removes what AppendEntry wrote from the start of data.
func CutEntry(data []byte) (key, piece, rest []byte, ok bool) {
	src := decoder{rest: data}
	key, piece = src.text(), src.text()
	return key, piece, src.rest, !src.bad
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

// stateWriter encodes portable states.
type stateWriter struct {
	plan       *Plan
	frame      Frame
	out        *[]byte
	key, piece []byte
	state      cellView
}

// pieceSize bounds a piece of a state, unless it holds one long value.
const pieceSize = 16 << 10

func (w *stateWriter) begin(key []byte, state cellView) {
	w.key, w.state, w.piece = key, state, w.plan.appendHead(w.piece[:0], state, true)
}

func (w *stateWriter) item(next *item) {
	if len(w.piece)+len(next.value) > pieceSize {
		w.end()
		if w.plan.Sessions { // pieces may reach different tables, and each needs the times that place it
			w.piece = w.plan.appendHead(w.piece, onlyTimes(w.plan, w.state), true)
		}
	}
	if w.plan.lanes[next.lane].kind != numberLane {
		next.count = 1 // only percentiles need more
	}
	w.piece = next.append(w.piece)
}

func (w *stateWriter) end() { *w.out, w.piece = w.frame(*w.out, w.key, w.piece), w.piece[:0] }

// States returns the output that passes portable states to write, as frame spells them.
func States(plan *Plan, frame Frame, write func([]byte) error) Output {
	return Output{write: write, newWriter: func(out *[]byte) writer {
		return &stateWriter{plan: plan, frame: frame, out: out, piece: memory.Scratch()}
	}}
}

// Entries returns the output that passes each piece of each portable state to use.
func Entries(plan *Plan, use func(key, piece []byte) error) Output {
	return States(plan, AppendEntry, func(entries []byte) error { return EachEntry(entries, use) })
}
