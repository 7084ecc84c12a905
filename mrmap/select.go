package mrmap

import (
	"bytes"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// selection is the records and fields to keep.
type selection struct {
	conditions []Condition
	fields     record.List // nil keeps whole lines
	usesAll    bool        // a later stage looks at every field
}

// selector applies a selection for one thread.
type selector struct {
	selection
	table record.Table
	need  int
}

func (s selection) newSelector() *selector {
	sel := &selector{selection: s, need: s.fields.Need()}
	sel.conditions = slices.Clone(s.conditions)
	for i := range sel.conditions {
		sel.conditions[i].prepare()
		sel.need = max(sel.need, sel.conditions[i].column+1)
	}
	return sel
}

func (s selection) newStage() stage {
	sel := s.newSelector()
	return func(in, out *record.Block) (err error) {
		if out.ParentRows, err = sel.filter(in, out.ParentRows); s.fields == nil {
			out.Data = appendLines(out.Data, &sel.table, out.ParentRows)
		} else {
			out.Data = appendFields(out.Data, &sel.table, out.ParentRows, s.fields, in.Origin.Format.Separator)
		}
		return err
	}
}

// filter scans a block, and appends the rows for which all conditions hold.
func (s *selector) filter(block *record.Block, rows []uint32) ([]uint32, error) {
	t := &s.table
	if s.usesAll {
		t.ScanAll(block, s.need)
	} else {
		t.Scan(block, s.need)
	}
	rows, err := t.AppendAccepted(rows)
	for i := range s.conditions {
		var earlier error
		if rows, earlier = s.conditions[i].filter(t, rows); earlier != nil {
			err = earlier
		}
	}
	return rows, err
}

// separatorStage changes the TABs between fields to another separator.
func separatorStage(separator byte) stage {
	return rowStage(needing(0), func(out []byte, t *record.Table, row int) ([]byte, error) {
		if bytes.IndexByte(t.Line(row), separator) >= 0 {
			return nil, hint.Errorf("leave out -t, or use --to csv", "a value holds the separator %q: %s", separator, record.Excerpt(t.Line(row)))
		}
		return record.List{{End: record.Open}}.Append(out, t, row, separator), nil
	})
}

// appendLines appends whole rows.
func appendLines(out []byte, t *record.Table, rows []uint32) []byte {
	for i := 0; i < len(rows); {
		first := rows[i]
		for i++; i < len(rows) && rows[i] == rows[i-1]+1; i++ { //nolint:revive // neighbours are copied together
		}
		out = append(out, t.Data[t.Starts[t.Rows[first]]:t.Starts[t.Rows[rows[i-1]+1]]]...)
	}
	return out
}

// appendFields appends the chosen fields of rows.
func appendFields(out []byte, t *record.Table, rows []uint32, fields record.List, separator byte) []byte {
	const move = 32 // most fields are copied by moves of a fixed size, which beat a call
	data, starts := t.Data[:len(t.Data)+memory.Padding], t.Starts
	n, out := len(out), out[:cap(out)]
	for _, row := range rows {
		first := int(t.Rows[row])
		for _, r := range fields {
			end := first + r.End
			if r.End == record.Open {
				end = int(t.Rows[row+1])
			}
			from := int(starts[first+r.First])
			size := int(starts[end]) - from
			if n+size+move > len(out) {
				out = slices.Grow(out[:n], n+size+move)
				out = out[:cap(out)]
			}
			if size <= move {
				to, field := (*[move]byte)(out[n:]), (*[move]byte)(data[from:])
				*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(field[:]), [16]byte(field[16:])
			} else {
				copy(out[n:], data[from:from+size])
			}
			n += size
			out[n-1] = separator
		}
		out[n-1] = '\n'
	}
	return out[:n]
}
