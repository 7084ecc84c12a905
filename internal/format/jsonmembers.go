package format

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"mrtools/internal/memory"
)

// member is a part of an object or an array.
type member struct {
	key   []byte // as a path spells it: decoded, or the element's index
	label []byte // the key as it is stored, with its colon; empty in an array
	value []byte
}

// members yields those of an object or an array that has been checked, and has no blanks around it.
func members(container []byte) iter.Seq[member] {
	return func(yield func(member) bool) {
		d := jx.GetDecoder()
		defer jx.PutDecoder(d)
		d.ResetBytes(container)
		end, index, more := 1, int64(0), true
		visit := func(d *jx.Decoder, key []byte) error {
			d.Next() // passes over blanks
			value, err := d.Raw()
			start, _ := memory.Within(container, value)
			label := bytes.Trim(container[end:start], ", \t\r")
			end, more = start+len(value), more && err == nil && yield(member{key, label, value})
			return err
		}
		if container[0] == '{' {
			_ = d.ObjBytes(visit)
			return
		}
		var digits [20]byte
		_ = d.Arr(func(d *jx.Decoder) error {
			index++
			return visit(d, strconv.AppendInt(digits[:0], index-1, 10))
		})
	}
}

// cutKey reports whether a path goes through a key, and returns the rest of it.
func cutKey(path string, key []byte) (rest string, leads bool) {
	rest, leads = strings.CutPrefix(path, memory.String(key))
	return strings.TrimPrefix(rest, "."), leads && (rest == "" || rest[0] == '.')
}

// valueAt returns the part of a checked value that a path of keys leads to, or nil.
func valueAt(value []byte, path string) (found []byte) {
	if path == "" {
		return value
	}
	if value[0] != '{' {
		return nil
	}
	for m := range members(value) {
		if rest, leads := cutKey(path, m.key); leads {
			if deeper := valueAt(m.value, rest); deeper != nil {
				found = deeper
			}
		}
	}
	return found
}

// leafPaths returns the paths in an object that has been checked, down to a depth at which an object is one value.
// It does not go into arrays. Of a repeated key, the last counts.
func leafPaths(object []byte, depth int) (paths []string) {
	var keys []string
	values := map[string][]byte{}
	for m := range members(object) {
		if values[string(m.key)] == nil {
			keys = append(keys, string(m.key))
		}
		values[string(m.key)] = m.value
	}
	for _, key := range keys {
		var inner []string
		if values[key][0] == '{' && depth > 1 {
			inner = leafPaths(values[key], depth-1)
		}
		for _, path := range inner {
			paths = append(paths, key+"."+path)
		}
		if inner == nil {
			paths = append(paths, key)
		}
	}
	return paths
}
