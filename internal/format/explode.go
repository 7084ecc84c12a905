package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// ListRemedy is for a field of --explode that holds no JSON array.
const ListRemedy = "if it is a list, give what separates its elements, as in --list-sep ,"

// explodedJSON reads JSON Lines as if each line had been written once for each element of an array, with the
// element in the array's place. So items.sku is a path like any other.
type explodedJSON struct {
	*jsonReader
	arrays  []*keyedColumn // their paths
	anyLine atomic.Bool
}

func explode(r *jsonReader, paths []string) jsonSource {
	if len(paths) == 0 {
		return r
	}
	exploded := &explodedJSON{jsonReader: r}
	for _, path := range paths {
		exploded.arrays = append(exploded.arrays, &keyedColumn{key: path})
	}
	return exploded
}

// Settle takes the fields from the first element of the first record, if it has one.
func (r *explodedJSON) Settle(first *record.Origin) error {
	errEnough := errors.New("one is enough")
	_ = r.newExploder(nil, func(line []byte) error { // a fault comes up again with its block
		first.First = bytes.Clone(line)
		return errEnough
	}).explodeLine(first.First)
	return r.jsonReader.Settle(first)
}

// Keys implements Keyed.
func (r *explodedJSON) Keys(line []byte, note func(key []byte, isEmpty bool)) {
	_ = r.newExploder(nil, func(line []byte) error { // a fault comes up again with its block
		r.jsonReader.Keys(line, note)
		return nil
	}).explodeLine(line)
}

// Unseen implements Keyed.
func (r *explodedJSON) Unseen() (names []string, anyRead bool) {
	for _, array := range r.arrays {
		if !array.seen.Load() {
			names = append(names, array.key)
		}
	}
	unseen, anyRead := r.jsonReader.Unseen()
	if anyRead {
		return append(names, unseen...), true
	}
	// With no element, no other field could be seen. Only a first array that no line has is then sure.
	return append(names, unseen...), r.anyLine.Load() && !r.arrays[0].seen.Load()
}

// wantedKeys returns the paths that are needed, or nil if whole records are.
func (r *explodedJSON) wantedKeys() (keys []string) {
	for _, column := range slices.Concat(r.arrays, r.columns()) {
		if r.first.IsClosed() || column.kind == schema.Record {
			return nil
		}
		keys = append(keys, column.key)
	}
	return keys
}

func (r *explodedJSON) NewStage() record.Stage {
	var lines record.Table
	var made, read record.Block
	var row, budget int
	convert := r.jsonReader.NewStage()
	e := r.newExploder(r.wantedKeys(), func(line []byte) error {
		budget -= len(line)
		if budget < 0 {
			return hint.Errorf("choose fewer fields with -f", "--explode makes more than %d MiB of this record", record.MaxLine/memory.MiB)
		}
		made.EndLine(append(made.Data, line...), row)
		return nil
	})
	flush := func(out *record.Block) error {
		made.Data = slices.Grow(made.Data, memory.Padding)
		read.Data, read.ParentRows = out.Data, read.ParentRows[:0]
		err := convert(&made, &read)
		out.Data = read.Data
		for _, row := range read.ParentRows {
			out.ParentRows = append(out.ParentRows, made.ParentRows[row])
		}
		made.Data, made.ParentRows = made.Data[:0], made.ParentRows[:0]
		return err
	}
	return func(in, out *record.Block) error {
		made.Origin, made.Parent = in.Origin, in
		lines.Index(in.Data, '\n', '\n')
		for row = range lines.Len() {
			size, count := len(made.Data), len(made.ParentRows)
			budget = record.MaxLine
			if err := e.explodeLine(lines.Line(row)); err != nil {
				made.Data, made.ParentRows = made.Data[:size], made.ParentRows[:count]
				if err = in.Reject(row, err); err != nil {
					return cmp.Or(flush(out), err)
				}
			}
		}
		return flush(out)
	}
}

// exploder is one thread's part of an explodedJSON.
type exploder struct {
	*explodedJSON
	wanted []string // other members are left out, so that they are not read again for each element
	emit   func(line []byte) error
	levels []level // one for each array
}

type level struct {
	decoder    jx.Decoder
	kept, line []byte
}

func (r *explodedJSON) newExploder(wanted []string, emit func([]byte) error) *exploder {
	return &exploder{explodedJSON: r, wanted: wanted, emit: emit, levels: make([]level, len(r.arrays))}
}

func (e *exploder) explodeLine(line []byte) error {
	objects := objectsOn(line)
	if objects == nil {
		return e.explode(line, 0)
	}
	for _, object := range objects {
		if err := e.explode(object, 0); err != nil {
			return err
		}
	}
	return nil
}

// explode emits a line once for each element of the arrays from this one on.
func (e *exploder) explode(line []byte, depth int) error {
	if depth == len(e.arrays) {
		return e.emit(line)
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	l, path := &e.levels[depth], e.arrays[depth].key
	from, to, err := e.keepMembers(l, line, path)
	if err != nil {
		return err
	}
	if !e.anyLine.Load() {
		e.anyLine.Store(true)
	}
	if from == to {
		return nil
	}
	e.arrays[depth].noteSeen()
	if array := l.kept[from:to]; array[0] == 'n' {
		return nil
	} else if array[0] != '[' {
		return hint.With(fmt.Errorf("%s: %s is not an array", path, record.Excerpt(bytes.Trim(array, `"`))), ListRemedy)
	}
	l.decoder.ResetBytes(l.kept[from:to])
	elements, _ := l.decoder.ArrIter() // the line has been checked
	for elements.Next() && err == nil {
		l.decoder.Next() // passes over blanks
		element, _ := l.decoder.Raw()
		l.line = append(append(append(l.line[:0], l.kept[:from]...), element...), l.kept[to:]...)
		err = e.explode(l.line, depth+1)
	}
	return err
}

// keepMembers copies the wanted members of a line to l.kept, and returns where the value at a path is there.
func (e *exploder) keepMembers(l *level, line []byte, path string) (from, to int, err error) {
	end := bytes.IndexByte(line, '{') + 1
	l.kept = append(l.kept[:0], '{')
	err = readObject(&l.decoder, line, func() error {
		return l.decoder.ObjBytes(func(d *jx.Decoder, key []byte) error {
			rest, leads := cutKey(path, key)
			isWanted := e.wanted == nil || slices.ContainsFunc(e.wanted, func(path string) bool { _, leads := cutKey(path, key); return leads })
			d.Next()
			value, err := d.Raw()
			if err != nil {
				return err
			}
			start := end
			at, _ := memory.Within(line, value)
			end = at + len(value)
			if isWanted {
				l.kept = append(append(l.kept, bytes.TrimLeft(line[start:end], ", \t\r")...), ',')
			}
			if !leads {
				return nil
			}
			if found := valueAt(value, rest); found != nil {
				at, _ = memory.Within(line, found)
				from = len(l.kept) - 1 - (end - at)
				to = from + len(found)
			}
			return nil
		})
	})
	l.kept[len(l.kept)-1] = '}'
	return from, to, err
}
