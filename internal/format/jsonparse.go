package format

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// jsonParser makes fields of the wanted paths, for one thread.
type jsonParser struct {
	jsonPaths
	columns []*keyedColumn
	slots   []int // by column: where its value is
	closed  bool
	decoder jx.Decoder
	known   skeleton
	scratch []byte

	// What the record at hand has.
	values []jx.Raw // nil if absent
	stray  *string  // a path that no column holds
}

func newJSONParser(columns []*keyedColumn, closed bool) *jsonParser {
	r := &jsonParser{jsonPaths: jsonPaths{nodes: map[string]*pathNode{}, root: pathNode{slot: -1}}, columns: columns, closed: closed}
	for _, column := range columns {
		slot := -1
		if column.kind != schema.Record {
			slot = r.slotOf(column.key)
		}
		r.slots = append(r.slots, slot)
	}
	r.values, r.known.first.object = make([]jx.Raw, r.slotCount), &r.known.outside
	return r
}

func (r *jsonParser) convert(in, out *record.Block) error {
	data := in.Data
	r.known.startBlock(data)
	for row, start := 0, 0; start < len(data); row++ {
		clear(r.values)
		r.stray = nil
		if next := r.known.match(r, data, start); next > 0 && r.stray == nil {
			out.EndLine(r.appendValues(out.Data, data[start:next-1]), row)
			start = next
			continue
		}
		line := data[start : start+bytes.IndexByte(data[start:], '\n')]
		start += len(line) + 1
		if fields, fault := r.appendRecord(out.Data, line); fault == nil {
			out.EndLine(fields, row)
			r.known.learn(r, line)
		} else if len(bytes.TrimSpace(line)) > 0 {
			if err := in.Reject(row, fault); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendRecord reads any line.
func (r *jsonParser) appendRecord(out, line []byte) ([]byte, error) {
	clear(r.values)
	r.stray = nil
	if err := readObject(&r.decoder, line, func() error { return r.visit(&r.decoder, &r.root, r.closed) }); err != nil {
		return nil, err
	}
	if r.stray != nil {
		return nil, strayKeyError(*r.stray)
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
		return compact.Bytes()
	case value[0] != '"', kind == schema.JSON:
		return append(out, value...)
	case bytes.IndexByte(value, '\\') < 0:
		return append(out, value[1:len(value)-1]...)
	}
	r.decoder.ResetBytes(value)
	r.scratch, _ = r.decoder.StrAppend(r.scratch[:0])
	return record.AppendValue(out, r.scratch)
}

func (r *jsonParser) visitValue(value []byte, node *pathNode) error {
	r.decoder.ResetBytes(value)
	return r.visit(&r.decoder, node, r.closed)
}

// visit reads the value at a path, and notes the wanted ones in it. closed says that no other may be there.
func (r *jsonParser) visit(d *jx.Decoder, node *pathNode, closed bool) error {
	if node.slot >= 0 {
		value, err := d.Raw()
		r.values[node.slot] = value
		if err != nil || node.children == nil {
			return err
		}
		d, closed = jx.DecodeBytes(value), false
	}
	kind := d.Next()
	if closed && kind != jx.Object && kind != jx.Null {
		r.noteStray(node.path)
	}
	member := func(d *jx.Decoder, key []byte) error {
		if child := node.child(key); child != nil {
			return r.visit(d, child, closed)
		} else if closed {
			r.noteStray(strings.TrimPrefix(node.path+"."+string(key), "."))
		}
		return d.Skip()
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
	if r.stray == nil {
		r.stray = new(path)
	}
}
