package mrmap

import (
	"slices"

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

func (s selection) newStage() record.Stage {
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
	for {
		n, done := copyFields(out[len(out):cap(out)], t, rows, fields, separator)
		if out, rows = out[:len(out)+n], rows[done:]; len(rows) == 0 {
			return out
		}
		out = slices.Grow(out, cap(out)+len(t.Line(int(rows[0])))+memory.Padding)
	}
}

// copyFields returns the size and number of the rows that fit. It copies by moves of a fixed size, and makes
// no call, which would cost more than a short field does.
func copyFields(out []byte, t *record.Table, rows []uint32, fields record.List, separator byte) (size, done int) {
	const move = 32
	for done, row := range rows {
		starts, n := t.Starts[t.Rows[row]:t.Rows[row+1]+1], size
		for _, r := range fields {
			from, end := int(starts[r.First]), int(starts[min(uint(r.End), uint(len(starts)-1))]) // Open is the largest uint
			next := n + end - from
			if next+move > len(out) {
				return size, done
			}
			for ; from < end; from, n = from+move, n+move {
				memory.Move32(out, n, t.Data, from)
			}
			out[next-1], n = separator, next
		}
		out[n-1], size = '\n', n
	}
	return size, len(rows)
}
