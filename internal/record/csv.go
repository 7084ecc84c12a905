package record

import (
	"bytes"
	"encoding/binary"
	"slices"

	"mrtools/internal/memory"
)

// Replace changes every from in data into to.
func Replace(data []byte, from, to byte) {
	whole := replaceChunks(data, from, to)
	for i, c := range data[whole:] {
		if c == from {
			data[whole+i] = to
		}
	}
}

// replaceChunksPortable is Replace for as much as it returns.
func replaceChunksPortable(data []byte, from, to byte) (done int) {
	const ones = 0x0101010101010101
	for ; done+8 <= len(data); done += 8 {
		word := binary.LittleEndian.Uint64(data[done:])
		binary.LittleEndian.PutUint64(data[done:], word^zeroBytes(word^ones*uint64(from))>>7*uint64(from^to))
	}
	return done
}

// IsPlainCSV reports whether whole lines hold no quote, TAB or CR, and none starts with the separator or a byte
// up to a space, as a blank row does.
func IsPlainCSV(lines []byte, separator byte) bool {
	if len(lines) == 0 || lines[0] == separator || lines[0] <= ' ' {
		return len(lines) == 0
	}
	plain, done := plainChunks(lines, separator)
	return plain && isPlainPortable(lines[done:], separator)
}

// isPlainPortable is IsPlainCSV but for the start of the first line.
func isPlainPortable(data []byte, separator byte) bool {
	if bytes.IndexByte(data, '"') >= 0 || bytes.IndexByte(data, '\t') >= 0 || bytes.IndexByte(data, '\r') >= 0 {
		return false
	}
	for {
		next := bytes.IndexByte(data, '\n') + 1
		if next == 0 || next == len(data) {
			return true
		}
		if data = data[next:]; data[0] == separator || data[0] <= ' ' {
			return false
		}
	}
}

// AppendRegularCSV appends whole lines of CSV as TSV, in one pass, and returns their number. That is 0 unless the
// processor has the means and the lines are regular: each is a record that does not start as a blank row does, no value
// holds a TAB or a CR, and quotes stand only around values. Package format has the converter for all others.
func AppendRegularCSV(dst, csv []byte, separator byte) (tsv []byte, lines int) {
	dst = slices.Grow(dst, len(csv)+memory.Padding)
	size, lines := regularCSV(&dst[:len(dst)+1][len(dst)], -1, csv, separator)
	return dst[:len(dst)+size], lines
}

// IsRegularCSV reports whether AppendRegularCSV would convert some lines.
func IsRegularCSV(csv []byte, separator byte) bool {
	var scratch [memory.Padding]byte
	_, lines := regularCSV(&scratch[0], 0, csv, separator)
	return lines > 0
}

// LeavesQuoteOpen reports whether a value in quotes goes on after a stored line of CSV. continued says that one
// began before it. A quote in the middle of an unquoted field is text.
func (d *Dialect) LeavesQuoteOpen(line []byte, continued bool) bool {
	open, mayOpen := continued, !continued
	for _, c := range line {
		isQuote := c == '"' && (open || mayOpen)
		open = open != isQuote
		mayOpen = !open && (isQuote || c == d.Delimiter)
	}
	return open
}
