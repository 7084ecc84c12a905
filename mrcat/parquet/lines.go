package parquet

import (
	"bytes"
	"errors"
	"slices"

	"mrtools/internal/record"
)

// blockSize is about how much TSV is written at a time.
const blockSize = 256 << 10

var errLongRow = errors.New("a row is longer than the limit of 256 MiB")

// appendLines appends lines until block is full or count are made, and returns how many that is. It takes
// no cells from the columns, each of which must have that many. width is the number of fields.
func appendLines(block []byte, columns []*column, count, width int) ([]byte, int, error) {
	start := len(block)
	block, count = interleave(block, columns, count)
	if len(block) > record.MaxLine+2*blockSize {
		return nil, 0, errLongRow
	}
	// Counting the separators afterwards costs far less than a look at each value.
	if lines := block[start:]; slices.ContainsFunc(columns, func(c *column) bool { return c.verbatim }) &&
		(bytes.Count(lines, []byte{'\n'}) != count || bytes.Count(lines, []byte{'\t'}) != count*(width-1) || bytes.IndexByte(lines, '\r') >= 0) {
		block = interleaveWithPictures(block[:start], columns, count)
	}
	return block, count, nil
}

func interleave(block []byte, columns []*column, count int) ([]byte, int) {
	end, out := len(block), block[:cap(block)]
	row := 0
	for ; row < count && end < blockSize; row++ {
		for _, c := range columns {
			s := c.spans[row]
			start, size := int(s.start), int(s.size)
			if end+size+padding >= len(out) {
				if end > record.MaxLine+2*blockSize {
					return out[:end], row
				}
				out = slices.Grow(out[:end], size+padding+1)
				out = out[:cap(out)]
			}
			if size <= padding {
				to, from := (*[padding]byte)(out[end:end+padding]), (*[padding]byte)(c.text[start:start+padding])
				*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:])
			} else {
				copy(out[end:], c.text[start:start+size])
			}
			end += size + 1
			out[end-1] = '\t'
		}
		out[end-1] = '\n'
	}
	return out[:end], row
}

func interleaveWithPictures(block []byte, columns []*column, count int) []byte {
	for row := range count {
		for _, c := range columns {
			if c.verbatim {
				block = record.AppendValue(block, c.at(row))
			} else {
				block = append(block, c.at(row)...)
			}
			block = append(block, '\t')
		}
		block[len(block)-1] = '\n'
	}
	return block
}

func breaksLine(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }
