package format

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// jsonParser makes fields of the wanted paths, for one thread.
type jsonParser struct {
	jsonPaths
	columns    []*keyedColumn
	slots      []int // by column: where its value is
	closed     bool
	decoder    jx.Decoder
	known      skeleton
	scratch    []byte
	hasPicture bool // the block may have one

	// What the record at hand has.
	values  []jx.Raw    // by slot; nil if absent
	parents []*pathNode // of those that visit has found
	fault   error       // it is JSON, but cannot be made into fields
}

func newJSONParser(columns []*keyedColumn, closed bool) *jsonParser {
	r := &jsonParser{jsonPaths: jsonPaths{nodes: map[string]*pathNode{}}, columns: columns, closed: closed}
	for _, column := range columns {
		slot := -1
		if column.kind != schema.Record {
			slot = r.slotOf(column.key)
		}
		r.slots = append(r.slots, slot)
	}
	r.values = make([]jx.Raw, len(r.nodes))
	r.parents = make([]*pathNode, len(r.nodes))
	r.known.first.object = &r.known.outside
	return r
}

func (r *jsonParser) convert(in, out *record.Block) error {
	data := in.Data
	r.known.startBlock(data)
	r.hasPicture = record.HasPicture(data)
	for row, start := 0, 0; start < len(data); row++ {
		if data[start] == '\n' {
			start++
			continue
		}
		clear(r.values)
		r.fault = nil
		if next := r.known.match(r, data, start); next > 0 && r.fault == nil {
			out.EndLine(r.appendValues(out.Data, data[start:next-1]), row)
			start = next
			continue
		}
		line := data[start : start+bytes.IndexByte(data[start:], '\n')]
		start += len(line) + 1
		if err := r.convertAny(in, out, line, row); err != nil {
			return err
		}
	}
	return nil
}

// convertAny takes a line that is not built like an earlier one.
func (r *jsonParser) convertAny(in, out *record.Block, line []byte, row int) error {
	fields, fault := r.appendRecord(out.Data, line)
	if fault == nil {
		out.EndLine(fields, row)
		r.known.learn(r, line)
		return nil
	}
	objects := objectsOn(line)
	if objects == nil && len(bytes.TrimSpace(line)) > 0 {
		return in.Reject(row, fault)
	}
	for _, object := range objects {
		if err := r.convertAny(in, out, object, row); err != nil {
			return err
		}
	}
	return nil
}

// appendRecord reads any line.
func (r *jsonParser) appendRecord(out, line []byte) ([]byte, error) {
	clear(r.values)
	r.fault = nil
	if err := readObject(&r.decoder, line, func() error { return r.visitMembers(&r.decoder, &r.root, r.closed) }); err != nil {
		return nil, err
	}
	if r.fault != nil {
		return nil, r.fault
	}
	return r.appendValues(out, line), nil
}

func (r *jsonParser) appendValues(out, line []byte) []byte {
	for i, column := range r.columns {
		if i > 0 {
			out = append(out, '\t')
		}
		switch {
		case column.kind == schema.Record:
			column.noteSeen()
			out = swapBlanks(append(out, line...), len(out), jsonBlanks, hiddenBlanks)
		case r.values[r.slots[i]] != nil:
			column.noteSeen()
			out = r.appendField(out, r.values[r.slots[i]], column.kind)
		}
	}
	return out
}

// JSON may have TABs and CRs between its tokens, which would break a field. It never has these other bytes.
const jsonBlanks, hiddenBlanks = "\t\r", "\x01\x02"

// swapBlanks replaces bytes in text, from start on.
func swapBlanks(text []byte, start int, from, to string) []byte {
	for i := range len(from) {
		for rest := text[start:]; ; {
			at := bytes.IndexByte(rest, from[i])
			if at < 0 {
				break
			}
			rest[at], rest = to[i], rest[at+1:]
		}
	}
	return text
}

// appendField takes a value that has been checked, so only an escape can stand for a TAB or the end of
// a line. Bytes that are not UTF-8 stay.
func (r *jsonParser) appendField(out []byte, value jx.Raw, kind schema.Type) []byte {
	switch {
	case value[0] == 'n':
		return out
	case value[0] == '{', value[0] == '[':
		compact := bytes.NewBuffer(out)
		_ = json.Compact(compact, value)
		if r.hasPicture {
			return append(out, record.EscapePictures(compact.Bytes()[len(out):])...)
		}
		return compact.Bytes()
	case r.hasPicture && kind == schema.JSON:
		return append(out, record.EscapePictures(value)...)
	case value[0] != '"', kind == schema.JSON:
		return append(out, value...)
	case !r.hasPicture && bytes.IndexByte(value, '\\') < 0:
		return append(out, value[1:len(value)-1]...)
	}
	r.decoder.ResetBytes(value)
	r.scratch, _ = r.decoder.StrAppend(r.scratch[:0])
	return record.AppendValue(out, r.scratch)
}

// visit notes a value under its parent, and the wanted ones in it. closed says that no other may be there.
func (r *jsonParser) visit(value []byte, node, parent *pathNode, closed bool) error {
	if earlier := r.values[node.slot]; earlier != nil {
		r.forget(earlier, node, parent)
	}
	r.values[node.slot], r.parents[node.slot] = value, parent
	if node.children == nil {
		return nil
	}
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(value)
	return r.visitMembers(d, node, closed && !node.wanted)
}

// forget deals with a path that comes again. Of a repeated key the last counts, with all that is in it.
func (r *jsonParser) forget(earlier []byte, node, parent *pathNode) {
	if r.parents[node.slot] != parent && node.wanted {
		r.fault = hint.Errorf("name the object, as a field of its own, or rename the key that has a dot",
			"two values have the path %q: one in an object, and one under a key with a dot", node.path)
	}
	for slot, value := range r.values {
		if _, isInside := memory.Within(earlier, value); isInside && r.parents[node.slot] == parent {
			r.values[slot] = nil
		}
	}
}

func (r *jsonParser) visitMembers(d *jx.Decoder, node *pathNode, closed bool) error {
	kind := d.Next()
	if closed && kind != jx.Object && kind != jx.Null {
		r.noteStray(node.path)
	}
	member := func(d *jx.Decoder, key []byte) error {
		child := node.child(key)
		if child == nil {
			if closed {
				r.noteStray(strings.TrimPrefix(node.path+"."+string(key), "."))
			}
			return d.Skip()
		}
		d.Next() // passes over blanks
		value, err := d.Raw()
		if err != nil {
			return err
		}
		return r.visit(value, child, node, closed)
	}
	switch kind {
	case jx.Object:
		return d.ObjBytes(member)
	case jx.Array:
		index := int64(-1)
		return d.Arr(func(d *jx.Decoder) error {
			index++
			r.scratch = strconv.AppendInt(r.scratch[:0], index, 10)
			return member(d, r.scratch)
		})
	}
	return d.Skip()
}

func (r *jsonParser) noteStray(path string) {
	if r.fault == nil {
		r.fault = strayKeyError(path)
	}
}
