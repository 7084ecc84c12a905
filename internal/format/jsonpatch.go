package format

import (
	"bytes"
	"strings"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// jsonPatcher writes a stored object with some members set or removed. All others stay as they are, with their
// types and their nesting, and a record need not have the members of the first. Each thread needs its own.
type jsonPatcher struct {
	*jsonEncoder
	patches []patch

	table  *record.Table
	row    int
	object []byte
}

type patch struct {
	path    string
	column  int
	removes bool
	applied bool // to the record at hand
}

func (e *jsonEncoder) newPatcher() *jsonPatcher {
	p := &jsonPatcher{jsonEncoder: e}
	for i, column := range e.columns {
		if column.Role == schema.Patch || column.Role == schema.Removal {
			p.patches = append(p.patches, patch{path: record.Value(column.Name), column: i, removes: column.Role == schema.Removal})
		}
	}
	return p
}

// need returns how many fields a line has. Removals have none.
func (p *jsonPatcher) need() int {
	need := p.whole + 1
	for _, patch := range p.patches {
		if !patch.removes {
			need = max(need, patch.column+1)
		}
	}
	return need
}

func (p *jsonPatcher) appendRecord(out []byte, t *record.Table, row int) ([]byte, error) {
	if p.patches == nil {
		return swapBlanks(append(out, t.Field(row, p.whole)...), len(out), hiddenBlanks, jsonBlanks), nil
	}
	p.table, p.row = t, row
	p.object = swapBlanks(append(p.object[:0], t.Field(row, p.whole)...), 0, hiddenBlanks, jsonBlanks)
	for i := range p.patches {
		p.patches[i].applied = false
	}
	return p.appendPatched(out, bytes.TrimSpace(p.object), ""), nil
}

// appendPatched takes an object or an array that has been checked. The paths of its members start with prefix.
func (p *jsonPatcher) appendPatched(out, container []byte, prefix string) []byte {
	out = append(out, container[0])
	for m := range members(container) {
		patch, leadsToPatch := p.find(prefix, m.key)
		switch {
		case patch != nil && patch.removes:
			continue
		case patch != nil:
			out = p.appendValue(append(out, m.label...), p.table, p.row, patch.column)
			patch.applied = true
		case leadsToPatch && (m.value[0] == '{' || m.value[0] == '['):
			out = p.appendPatched(append(out, m.label...), m.value, prefix+string(m.key)+".")
		default:
			out = append(append(out, m.label...), m.value...)
		}
		out = append(out, ',')
	}
	// A new member goes into the innermost object that its path leads to.
	for i := range p.patches {
		patch := &p.patches[i]
		if key, isInside := strings.CutPrefix(patch.path, prefix); isInside && container[0] == '{' && !patch.applied && !patch.removes {
			out = appendMember(out, key, nil)
			out, patch.applied = append(p.appendValue(out, p.table, p.row, patch.column), ','), true
		}
	}
	return append(bytes.TrimSuffix(out, []byte{','}), container[len(container)-1])
}

// find returns the patch of a member, if it has one, and whether another is inside it.
func (p *jsonPatcher) find(prefix string, key []byte) (found *patch, leadsToPatch bool) {
	for i := range p.patches {
		path, isInside := strings.CutPrefix(p.patches[i].path, prefix)
		rest, leads := cutKey(path, key)
		if isInside && leads && len(path) == len(key) {
			found = &p.patches[i]
		}
		leadsToPatch = leadsToPatch || isInside && leads && rest != ""
	}
	return found, leadsToPatch
}
