package top

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/temp"
)

// longRowSize is the length from which Top keeps a row in a file. A rank is made of no more than this
// much of a value, which is enough to compare it with that of any shorter row.
const longRowSize = 16 * memory.KiB

// longRows holds the candidates of Top that could outgrow memory: a list may be of any length.
type longRows struct {
	dir         string
	file        *os.File // made on the first write
	start, size int64    // start is that of the row being written
}

// longRow is where a row and its first aggregate lie in the file.
type longRow struct{ start, end, valueStart, valueEnd int64 }

// encode returns what stands for the row among the candidates. Unlike a row, it does not end in LF.
func (r longRow) encode() []byte {
	return append(appendOffsets(nil, r.start, r.end, r.valueStart, r.valueEnd), 0)
}

func decodeLongRow(candidate []byte) (row longRow, ok bool) {
	if candidate[len(candidate)-1] == '\n' {
		return row, false
	}
	return longRow{offsetAt(candidate, 0), offsetAt(candidate, 1), offsetAt(candidate, 2), offsetAt(candidate, 3)}, true
}

func appendOffsets(dst []byte, offsets ...int64) []byte {
	for _, offset := range offsets {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(offset))
	}
	return dst
}

func offsetAt(encoded []byte, i int) int64 { return int64(binary.LittleEndian.Uint64(encoded[8*i:])) }

// hasCutRank reports whether the row's rank may stand for only the start of its first aggregate.
func (r longRow) hasCutRank() bool { return r.valueEnd-r.valueStart >= longRowSize }

func hasCutRank(candidate []byte) bool {
	row, ok := decodeLongRow(candidate)
	return ok && row.hasCutRank()
}

func (l *longRows) add(piece []byte) (err error) {
	if l.file == nil {
		if l.file, err = temp.File(l.dir); err != nil {
			return err
		}
	}
	_, err = l.file.Write(piece)
	l.size += int64(len(piece))
	return temp.Error(l.dir, err)
}

// endRow is given the first aggregate's place within the row.
func (l *longRows) endRow(valueStart, valueEnd int64) longRow {
	row := longRow{l.start, l.size, l.start + valueStart, l.start + valueEnd}
	l.start = l.size
	return row
}

// read returns the first longRowSize bytes between two offsets, or all if there are fewer.
func (l *longRows) read(buffer []byte, from, to int64) ([]byte, error) {
	size := int(min(to-from, longRowSize))
	buffer = slices.Grow(buffer[:0], size+memory.Padding)[:size]
	_, err := l.file.ReadAt(buffer, from)
	return buffer, temp.Error(l.dir, err)
}

func (l *longRows) valuePiece(buffer []byte, row longRow, offset int64) ([]byte, error) {
	return l.read(buffer, row.valueStart+offset, row.valueEnd)
}

func (l *longRows) eachPiece(row longRow, use func([]byte) error) (err error) {
	var piece []byte
	for at := row.start; at < row.end && err == nil; at += longRowSize {
		if piece, err = l.read(piece, at, row.end); err == nil {
			err = use(piece)
		}
	}
	return err
}

// sort puts the rows with the greatest first aggregates first, and is stable.
func (l *longRows) sort(rows []longRow) (err error) {
	var x, y []byte
	slices.SortStableFunc(rows, func(a, b longRow) int {
		for offset := int64(0); err == nil; offset += longRowSize {
			var xErr, yErr error
			x, xErr = l.valuePiece(x, a, offset)
			y, yErr = l.valuePiece(y, b, offset)
			err = cmp.Or(xErr, yErr)
			if order := bytes.Compare(y, x); order != 0 || len(x) < longRowSize {
				return order
			}
		}
		return 0
	})
	return err
}

func (l *longRows) close() {
	if l.file != nil {
		_ = l.file.Close() // nothing in it is wanted any more
	}
	*l = longRows{dir: l.dir}
}
