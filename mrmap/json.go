package mrmap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// readObject has walk read the one object that must fill the line. The decoder checks all that it passes.
func readObject(d *jx.Decoder, line []byte, walk func() error) error {
	d.ResetBytes(line)
	if d.Next() != jx.Object || walk() != nil || d.Next() != jx.Invalid || !errors.Is(d.Skip(), io.EOF) {
		return explainJSON(line)
	}
	return nil
}

// explainJSON has package json find the fault again, as that is slower but says where it is.
func explainJSON(line []byte) error {
	const oneEach = "JSON Lines has one object on each line; convert "
	remedy, text := "correct the line, or leave such lines out with --skip-bad", bytes.TrimSpace(line)
	switch {
	case bytes.HasPrefix(text, []byte("[")):
		remedy = oneEach + "an array with jq -c '.[]'"
	case string(text) == "{":
		remedy = oneEach + "indented JSON with jq -c ."
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(line, new(json.RawMessage))); ok && bytes.HasPrefix(text, []byte("{")) {
		return hint.With(fmt.Errorf("bad JSON at byte %d: %w", fault.Offset, fault), remedy)
	}
	return hint.Errorf(remedy, "no JSON object: %s", record.Excerpt(line))
}

// jsonReader makes fields of the wanted paths.
type jsonReader struct {
	paths   *jsonPaths
	decoder jx.Decoder
	lines   record.Table
	scratch []byte

	// What the record at hand has.
	values []jx.Raw // by column; nil if absent
	stray  *string  // a path that no column holds
}

func newJSONReader(paths *jsonPaths) *jsonReader {
	return &jsonReader{paths: paths, values: make([]jx.Raw, len(paths.columns))}
}

func (r *jsonReader) run(in, out *record.Block) error {
	err := parseLines(&r.lines, in, out, r.appendRecord)
	if len(out.Data) > 0 {
		r.paths.anyRead.Store(true)
	}
	return err
}

func (r *jsonReader) appendRecord(out, line []byte) ([]byte, error) {
	clear(r.values)
	r.stray = nil
	if err := readObject(&r.decoder, line, func() error { return r.visit(&r.decoder, &r.paths.root, r.paths.closed) }); err != nil {
		return nil, err
	}
	if r.stray != nil {
		return nil, hint.Errorf("choose the fields with -f", "a field that the first record lacks: %q", *r.stray)
	}
	for column, value := range r.values {
		if seen := &r.paths.columns[column].seen; value != nil && !seen.Load() {
			seen.Store(true)
		}
		out = append(r.appendField(out, value), '\t')
	}
	return out, nil
}

// appendField takes a value that has been checked, so only an escape can stand for a TAB or the end of
// a line. Bytes that are not UTF-8 stay.
func (r *jsonReader) appendField(out []byte, value jx.Raw) []byte {
	switch {
	case value == nil, value[0] == 'n':
		return out
	case value[0] == '{', value[0] == '[':
		compact := bytes.NewBuffer(out)
		_ = json.Compact(compact, value)
		return compact.Bytes()
	case value[0] != '"':
		return append(out, value...)
	case bytes.IndexByte(value, '\\') < 0:
		return append(out, value[1:len(value)-1]...)
	}
	r.decoder.ResetBytes(value)
	r.scratch, _ = r.decoder.StrAppend(r.scratch[:0])
	return appendValue(out, r.scratch)
}

// visit reads the value at a path, and notes the wanted ones in it. closed says that no other may be there.
func (r *jsonReader) visit(d *jx.Decoder, node *pathNode, closed bool) error {
	if node.column >= 0 {
		value, err := d.Raw()
		if r.values[node.column] = value; err != nil || node.children == nil {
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

func (r *jsonReader) noteStray(path string) {
	if r.stray == nil {
		r.stray = new(path)
	}
}

// leafPaths returns the paths in a line of JSON, or nil if it is bad. It does not go into arrays.
func leafPaths(line []byte) (paths []string) {
	const deepest = 16 // a deeper object is one value
	d := new(jx.Decoder)
	var visit func(prefix string, depth int) error
	visit = func(prefix string, depth int) error {
		return d.Obj(func(d *jx.Decoder, key string) (err error) {
			path, before := prefix+key, len(paths)
			if d.Next() == jx.Object && depth < deepest {
				err = visit(path+".", depth+1)
			} else {
				err = d.Skip()
			}
			if len(paths) == before {
				paths = append(paths, path)
			}
			return err
		})
	}
	if readObject(d, line, func() error { return visit("", 1) }) != nil {
		return nil
	}
	return paths
}
