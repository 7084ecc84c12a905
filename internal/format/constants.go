package format

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"mrtools/internal/source"
)

// Extensible is a Keyed format to whose records fields can be added.
type Extensible interface {
	// Extender returns a function that appends a line with some constants as further fields. first is the input's first record.
	Extender(first []byte, constants source.Partition) func(out, line []byte) []byte
}

// Extender implements Extensible. Of a repeated key the last counts, so a constant replaces a member of its name. Where the
// records are written as they are, that member is dropped first, unless it has the constant's value.
func (r *jsonReader) Extender(first []byte, constants source.Partition) func(out, line []byte) []byte {
	var added []byte
	var shared []jsonConstant // with the first record
	for _, c := range constants {
		constant := newJSONConstant(string(c.Name), string(c.Value))
		if r.keepsTypes && r.IsRecord(first) && slices.Contains(leafPaths(bytes.TrimSpace(first), 1), constant.name) {
			shared = append(shared, constant)
		} else {
			added = append(added, constant.member...)
		}
	}
	extend := func(out, object []byte) []byte {
		for _, constant := range shared {
			if r.IsRecord(object) {
				object = constant.setIn(bytes.TrimSpace(object))
			}
		}
		return appendWithMembers(out, object, added)
	}
	return func(out, line []byte) []byte { return appendEachObject(out, line, extend) }
}

type jsonConstant struct {
	name, text string
	member     []byte // after a comma
}

// newJSONConstant makes a value a whole number if it is spelled as one, null if it is empty, and else a string.
func newJSONConstant(name, text string) jsonConstant {
	const exactBits = 50
	key, _ := json.Marshal(name) // any string can be
	value, _ := json.Marshal(text)
	if text == "" {
		value = []byte("null")
	} else if n, err := strconv.ParseInt(text, 10, exactBits); err == nil && strconv.FormatInt(n, 10) == text {
		value = []byte(text)
	}
	return jsonConstant{name, text, slices.Concat([]byte(","), key, []byte(":"), value)}
}

// setIn takes an object that has been checked.
func (c jsonConstant) setIn(object []byte) []byte {
	if value := valueAt(object, c.name); value != nil && string(bytes.Trim(value, `"`)) == c.text {
		return object
	}
	others := []byte{'{'}
	for m := range members(object) {
		if string(m.key) != c.name {
			others = append(append(append(others, m.label...), m.value...), ',')
		}
	}
	return appendWithMembers(nil, append(bytes.TrimSuffix(others, []byte{','}), '}'), c.member)
}

// appendWithMembers takes members that each follow a comma. It leaves alone a line that does not end as an object does.
func appendWithMembers(out, object, added []byte) []byte {
	body, isClosed := bytes.CutSuffix(bytes.TrimRight(object, " \t\r"), []byte("}"))
	if !isClosed || added == nil {
		return append(out, object...)
	}
	if isEmpty := bytes.HasSuffix(bytes.TrimRight(body, " \t"), []byte("{")); isEmpty {
		added = added[1:]
	}
	return append(append(append(out, body...), added...), '}')
}

// Extender implements Extensible.
func (r *logfmtReader) Extender(_ []byte, constants source.Partition) func(out, line []byte) []byte {
	var pairs []byte
	for _, c := range constants {
		pairs = strconv.AppendQuote(append(pairs, " "+c.Name+"="...), string(c.Value))
	}
	return func(out, line []byte) []byte {
		out = append(out, line...)
		if bytes.IndexByte(line, '=') < 0 { // it is blank, or is to stay bad
			return out
		}
		return append(out, pairs...)
	}
}
