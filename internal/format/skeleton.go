package format

import (
	"math/bits"
	"slices"

	"github.com/go-faster/jx"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// skeleton reads lines of JSON that are built like earlier ones, several times faster than a parser does.
//
// The lines of a log repeat their keys. So all that stands between two values, such as `},"user":{"id":`, is learned
// from a line that jx has checked, and from then on only compared. The values themselves are checked as they come.
// A joint may follow any value of the object in which it was learned, so keys may be missing or change places.
type skeleton struct {
	outside jsonObject // where a line starts
	first   joint      // stands for the line's start
	joints  int

	stops, marks record.Bitmap // of a block: the quotes, backslashes and control characters
}

// jsonObject is an object at one path.
type jsonObject struct {
	node     *pathNode // nil if nothing in it is wanted
	depth    int
	children map[string]*jsonObject
	joints   []*joint // that can follow a value in it
}

// joint is the text between two values, or between one and an end of its line.
type joint struct {
	words, masks [2]uint64 // the first 16 bytes
	text         string

	object *jsonObject // that the value after it is in; nil at the end of a line
	node   *pathNode   // of that value; nil if it is not wanted
	whole  bool        // a brace after it is not the start of a longer joint
	enters uint64      // a bit for each object with wanted members that it starts
	next   *joint      // what followed that value the last time
}

// Limits on what is learned from lines whose keys are data.
const mostJoints, mostJointsInObject, deepestJoint = 4096, 128, 16

// startsAs compares the first 16 bytes. It is inlined.
func (j *joint) startsAs(first, second uint64) bool {
	return (first^j.words[0])&j.masks[0]|(second^j.words[1])&j.masks[1] == 0
}

// endsAs compares all else. Only a last joint holds an LF, so no match of its first bytes runs past the data.
func (j *joint) endsAs(data []byte, at int) bool {
	end := at + len(j.text)
	if len(j.text) > 16 && (end > len(data) || string(data[at+16:end]) != j.text[16:]) {
		return false
	}
	return j.whole || data[end] != '{'
}

func (s *skeleton) startBlock(data []byte) {
	s.stops.Mark(data, 0, 0x1f)
	s.stops.Add(data, '"', &s.marks)
	s.stops.Add(data, '\\', &s.marks)
}

// match reads the line at an offset into p's values, and returns the offset of the next. It returns 0 for a line
// that is of another build, or bad.
func (s *skeleton) match(p *jsonParser, data []byte, at int) (next int) {
	stops, entered := s.stops, uint64(0)
	for last := &s.first; ; {
		j := last.next
		first := memory.Word(data, at)
		second := memory.Word(data, at+8)
		if j == nil || !j.startsAs(first, second) || !j.endsAs(data, at) {
			if j = last.object.find(data, at, first, second); j == nil {
				return 0
			}
			last.next = j
		}
		if entered&j.enters != 0 { // a repeated key, perhaps
			return 0
		}
		at, entered = at+len(j.text), entered|j.enters
		if j.object == nil {
			return at
		}
		start := at
		switch c := data[at]; {
		case c == '"':
			word := (at + 1) >> 6
			found := stops[word] >> (uint(at+1) & 63)
			for at++; found == 0; found = stops[word] { // the LF is a stop
				word++
				at = word << 6
			}
			at += bits.TrailingZeros64(found) + 1
			if data[at-1] != '"' {
				at = s.stringEnd(data, at-1)
			}
		case c-'1' < 9:
			if at = digitsEnd(data, at); data[at] == '.' || data[at]|0x20 == 'e' {
				at = numberEnd(data, start)
			}
		default:
			at = s.valueEnd(data, at, 0)
		}
		if at == 0 {
			return 0
		}
		switch node := j.node; {
		case node == nil:
		case p.values[node.slot] != nil:
			return 0
		case node.children == nil:
			p.values[node.slot], p.parents[node.slot] = data[start:at], j.object.node
		case p.visit(data[start:at], node, j.object.node, p.closed) != nil:
			return 0
		}
		last = j
	}
}

func (o *jsonObject) find(data []byte, at int, first, second uint64) *joint {
	for _, j := range o.joints {
		if j.startsAs(first, second) && j.endsAs(data, at) {
			return j
		}
	}
	return nil
}

// learn takes the joints of a line that p has accepted.
func (s *skeleton) learn(p *jsonParser, line []byte) {
	if s.joints >= mostJoints {
		return
	}
	state, from, enters := &s.outside, 0, uint64(0)
	var walk func(d *jx.Decoder, o *jsonObject) error
	walk = func(d *jx.Decoder, o *jsonObject) error {
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			var node *pathNode
			if o.node != nil {
				node = o.node.child(key)
			}
			if node != nil && node.children != nil {
				enters |= node.bit
			}
			whole := node != nil && node.wanted || o.depth == deepestJoint
			if d.Next() == jx.Object && !whole {
				return walk(d, s.child(o, string(key), node))
			}
			value, err := d.Raw()
			start, _ := memory.Within(line, value)
			s.add(state, &joint{text: string(line[from:start]), object: o, node: node, whole: whole, enters: enters})
			state, from, enters = o, start+len(value), 0
			return err
		})
	}
	if walk(jx.DecodeBytes(line), s.child(&s.outside, "", &p.root)) == nil {
		s.add(state, &joint{text: string(line[from:]) + "\n", whole: true, enters: enters})
	}
}

func (s *skeleton) child(o *jsonObject, key string, node *pathNode) *jsonObject {
	if o.children == nil {
		o.children = map[string]*jsonObject{}
	}
	if o.children[key] == nil {
		o.children[key] = &jsonObject{node: node, depth: o.depth + 1}
		s.joints++
	}
	return o.children[key]
}

func (s *skeleton) add(after *jsonObject, j *joint) {
	const longest = 1 << 10
	if s.joints >= mostJoints || slices.ContainsFunc(after.joints, func(known *joint) bool { return known.text == j.text }) {
		return
	}
	s.joints++
	if len(after.joints) == mostJointsInObject || len(j.text) > longest {
		return
	}
	for i, c := range []byte(j.text[:min(16, len(j.text))]) {
		j.words[i/8] |= uint64(c) << (i % 8 * 8)
		j.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	after.joints = append(after.joints, j)
}
