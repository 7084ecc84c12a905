package mrmap

import (
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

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
