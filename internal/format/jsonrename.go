package format

import (
	"bytes"
	"slices"
	"strings"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// renameMembers returns an object, which has been checked, with its members renamed. It may be the same one.
func renameMembers(object []byte, renames []schema.Rename) []byte {
	for _, rename := range renames {
		object = bytes.TrimSpace(object)
		value := valueAt(object, rename.Old)
		if value == nil || valueAt(object, rename.New) != nil {
			continue
		}
		var placed bool
		moved := appendRenamed(nil, object, "", rename, &placed)
		if !placed { // it has left its object, and goes to the end of the record
			moved = moved[:len(moved)-1]
			if len(moved) > 1 {
				moved = append(moved, ',')
			}
			moved = append(appendMember(moved, rename.New, value), '}')
		}
		object = moved
	}
	return object
}

// appendRenamed takes an object whose members' paths start with prefix. The member keeps its place if its new path does.
func appendRenamed(out, object []byte, prefix string, rename schema.Rename, placed *bool) []byte {
	out = append(out, '{')
	for m := range members(object) {
		path := prefix + string(m.key)
		key, staysInside := strings.CutPrefix(rename.New, prefix)
		switch {
		case path == rename.Old && staysInside:
			out, *placed = appendMember(out, key, m.value), true
		case path == rename.Old:
			continue
		case m.value[0] == '{' && strings.HasPrefix(rename.Old, path+"."):
			out = appendRenamed(append(out, m.label...), m.value, path+".", rename, placed)
		default:
			out = append(append(out, m.label...), m.value...)
		}
		out = append(out, ',')
	}
	return append(bytes.TrimSuffix(out, []byte{','}), '}')
}

func appendMember(out []byte, key string, value []byte) []byte {
	return append(append(appendJSONString(out, record.AppendValue(nil, []byte(key))), ':'), value...)
}

// renamedJSON is the Reader of JSON under --rename. Its stage rewrites each record, and then reads it.
type renamedJSON struct {
	jsonSource
	renames []*keyedColumn // the old names, and whether any record had that or the new one
	pairs   []schema.Rename
}

// jsonSource is a Reader of JSON, which may explode arrays.
type jsonSource interface {
	Reader
	Keyed
	Documents
}

func withRenames(r jsonSource, renames []schema.Rename) jsonSource {
	if len(renames) == 0 {
		return r
	}
	renamed := &renamedJSON{jsonSource: r, pairs: renames}
	for _, rename := range renames {
		renamed.renames = append(renamed.renames, &keyedColumn{key: rename.Old})
	}
	return renamed
}

func (r *renamedJSON) appendRewritten(out, line []byte) []byte {
	return appendEachObject(out, line, r.appendObject)
}

func (r *renamedJSON) appendObject(out, object []byte) []byte {
	if !r.IsRecord(object) {
		return append(out, object...)
	}
	object = renameMembers(object, r.pairs)
	for i, rename := range r.pairs {
		if !r.renames[i].seen.Load() && valueAt(object, rename.New) != nil {
			r.renames[i].noteSeen()
		}
	}
	return append(out, object...)
}

func (r *renamedJSON) Settle(first *record.Origin) error {
	first.First = r.appendRewritten(nil, first.First)
	return r.jsonSource.Settle(first)
}

func (r *renamedJSON) Keys(line []byte, note func(key []byte, isEmpty bool)) {
	r.jsonSource.Keys(r.appendRewritten(nil, line), note)
}

func (r *renamedJSON) Unseen() (names []string, anyRead bool) {
	for _, rename := range r.renames {
		if !rename.seen.Load() {
			names = append(names, rename.key)
		}
	}
	unseen, anyRead := r.jsonSource.Unseen()
	return append(names, unseen...), anyRead
}

func (r *renamedJSON) NewStage() record.Stage {
	read := r.jsonSource.NewStage()
	var renamed []byte
	return func(in, out *record.Block) error {
		renamed = renamed[:0]
		for line := range bytes.Lines(in.Data) {
			renamed = append(r.appendRewritten(renamed, line[:len(line)-1]), '\n')
		}
		stored := in.Data
		defer func() { in.Data = stored }()
		renamed = slices.Grow(renamed, 2*memory.Padding)
		in.Data = renamed // line for line, so faults keep their places
		return read(in, out)
	}
}
