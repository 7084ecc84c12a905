package format

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"sync"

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

// pathWalker finds the same paths quickly in many lines. It keeps those of a repeated key's earlier values too.
type pathWalker struct {
	decoder jx.Decoder
	path    []byte
	paths   []byte // back to back
	leaves  []leaf
}

type leaf struct {
	end     int
	isEmpty bool // null, or an object with no member
}

var pathWalkers = sync.Pool{New: func() any { return new(pathWalker) }}

// walk reports whether the line is an object.
func (w *pathWalker) walk(line []byte, depth int) bool {
	w.path, w.paths, w.leaves = w.path[:0], w.paths[:0], w.leaves[:0]
	return readObject(&w.decoder, line, func() error { return w.visit(depth) }) == nil
}

func (w *pathWalker) visit(depth int) error {
	prefix := len(w.path)
	return w.decoder.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		w.path = append(w.path[:prefix], key...)
		size, before, kind := len(w.path), len(w.leaves), d.Next()
		if kind == jx.Object && depth > 1 {
			w.path = append(w.path, '.')
			err = w.visit(depth - 1)
		} else {
			err = d.Skip()
		}
		if len(w.leaves) == before {
			w.paths = append(w.paths, w.path[:size]...)
			w.leaves = append(w.leaves, leaf{len(w.paths), kind == jx.Null || kind == jx.Object && depth > 1})
		}
		return err
	})
}

func (w *pathWalker) each(note func(path []byte, isEmpty bool)) {
	start := 0
	for _, l := range w.leaves {
		note(w.paths[start:l.end], l.isEmpty)
		start = l.end
	}
}
