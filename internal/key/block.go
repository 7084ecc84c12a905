package key

import (
	"encoding/binary"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// fieldPart is a part that is one whole field, as text, a number or a time. Most are.
type fieldPart struct {
	column  int
	numeric bool
	time    bool
	flip    uint64 // all ones, to reverse
}

// fieldParts returns nil unless all parts are such.
func fieldParts(parts []Part, format record.Format) (fields []fieldPart) {
	for _, p := range parts {
		f := fieldPart{column: p.StartField, numeric: p.Numeric, time: p.Time}
		if p.Reverse {
			f.flip = ^f.flip
		}
		// A number ends with its field, wherever the part does.
		toEnd := p.Numeric && p.EndField == LineEnd && !isDigit(format.Separator) && format.Separator != '.'
		if p.Flags != (Flags{Numeric: p.Numeric, Time: p.Time, Reverse: p.Reverse}) || p.StartChar != 0 || p.EndChar != 0 ||
			p.EndField != p.StartField && !toEnd || format.Blanks {
			return nil
		}
		fields = append(fields, f)
	}
	return fields
}

// AppendAll appends the key of every row to dst, and where each ends to ends. A row that was skipped has an empty key.
func (e *Encoder) AppendAll(dst []byte, ends []uint32) (_ []byte, _ []uint32, err error) {
	first := len(ends)
	ends = slices.Grow(ends, e.table.Len())[:first+e.table.Len()]
	for row := 0; row < e.table.Len(); row++ {
		if e.fields != nil {
			if dst, row = e.appendFields(dst, ends[first:], row); row == e.table.Len() {
				break
			}
		}
		if dst, _, err = e.Append(dst, row); err != nil {
			return dst, ends[:first+row], err
		}
		ends[first+row] = uint32(len(dst))
	}
	return dst, ends, nil
}

// appendFields encodes rows a word at a time, and returns the first one that needs more care.
func (e *Encoder) appendFields(dst []byte, ends []uint32, row int) ([]byte, int) {
	data, rows, n := e.table.Data, e.table.Rows, len(dst)
	dst = dst[:cap(dst)]
	for ; row < len(ends); row++ {
		starts, rowStart := e.table.Starts[rows[row]:rows[row+1]+1], n
		for i, f := range e.fields {
			if f.column+1 >= len(starts) {
				return dst[:rowStart], row
			}
			at, end := int(starts[f.column]), int(starts[f.column+1])-1
			if room := end - at + 16; len(dst)-n < room {
				dst = slices.Grow(dst[:n], max(room, n))
				dst = dst[:cap(dst)]
			}
			if f.numeric {
				head, nibbles, size, used := encodeShort(data[at:end])
				if used != end-at || used == 0 {
					return dst[:rowStart], row
				}
				dst[n] = head ^ byte(f.flip)
				binary.BigEndian.PutUint64(dst[n+1:n+9], nibbles^f.flip)
				n += size
				continue
			}
			if f.time {
				t, err := e.times[i].ParseTime(data[at:end])
				if err != nil || e.block.Origin.Nulls.Texts != nil {
					return dst[:rowStart], row
				}
				encoded := AppendTime(dst[n:n], t)
				n += len(encoded)
				if f.flip != 0 {
					Invert(encoded)
				}
				continue
			}
			var escapes uint64
			for ; end-at >= 8; at, n = at+8, n+8 {
				word := memory.Word(data, at)
				escapes |= (word - 2*ones) &^ word
				binary.LittleEndian.PutUint64(dst[n:n+8], word^f.flip)
			}
			kept := uint64(1)<<(8*(end-at)&63) - 1
			word := memory.Word(data, at) & kept
			if (escapes|(word-2*ones)&^word&kept)&tops != 0 {
				return dst[:rowStart], row
			}
			binary.LittleEndian.PutUint64(dst[n:n+8], word^f.flip)
			n += end - at + 1
		}
		ends[row] = uint32(n)
	}
	return dst[:n], row
}
